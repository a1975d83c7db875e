#include "model/fit/score_fit.h"

#include <math.h>

#include "model/fit/chebyshev.h"

enum { MOST_PIECES = 1000 };

typedef struct {
    const FitSpec *spec;
    const Quantiles *quantiles;
    double spread; /* of y, from z = -1 to 1 */
} Target;

static double y_at(const void *context, double z) {
    const Target *target = context;
    double share = curve_at(target->spec->normal_cdf, -fabs(z));
    return quantile_of_tail(target->quantiles, share, z < 0 ? -1 : 1);
}

/* An error in z matters less where the normal density is low. But y is the logarithm of what is
   drawn, so it must be right even where it moves fast. */
static double allowed_in_y(const Target *target, double z, double y, double slope) {
    double easing = 1 + fmin(z * z, CENTRE_REACH * CENTRE_REACH) / 8;
    double in_z = target->spec->tolerance * (easing * easing) * (easing * easing);
    return in_z * fmin(fabs(slope), 1) + 0x1p-48 * (fabs(y) + target->spread);
}

/* They crowd towards the ends, where a polynomial is most likely to stray. */
static void place_points(const Target *target, FitPoint *points) {
    for (int i = 0; i < FIT_POINTS; i++) {
        double t = 2.0 * i / (FIT_POINTS - 1) - 1;
        double z = CENTRE_REACH * t * (3 - t * t) / 2;
        points[i] = (FitPoint){z, y_at(target, z), 0};
    }
    for (int i = 0; i < FIT_POINTS; i++) {
        const FitPoint *other = &points[i > 0 ? i - 1 : 1];
        double slope = (points[i].y - other->y) / (points[i].x - other->x);
        points[i].allowed = allowed_in_y(target, points[i].x, points[i].y, slope);
    }
}

static void fit_centres(ScoreFit *fit, const Target *target) {
    FitPoint points[FIT_POINTS];
    place_points(target, points);
    fit->of_y.count = shortest_polynomial(points, fit->of_y.powers);
    for (FitPoint *point = points; point < points + FIT_POINTS; point++) {
        double value = curve_at(target->spec->value, point->y);
        double moved = curve_at(target->spec->value, point->y + point->allowed);
        *point = (FitPoint){point->x, value, moved - value + 0x1p-51 * fabs(value)};
    }
    fit->of_value.count = shortest_polynomial(points, fit->of_value.powers);
}

static bool fit_pieces(ScoreFit *fit, const Target *target, double low, double high) {
    Chebyshev series = chebyshev_through((Curve){y_at, target}, low, high);
    double size = fabs(series.terms[0]) + fabs(series.terms[1]);
    double slope = 2 * series.terms[1] / (high - low);
    chebyshev_shorten(&series, allowed_in_y(target, 0, size, slope / 8));
    if (series.count > PIECE_TERMS && high - low > target->spec->tolerance) {
        double middle = (low + high) / 2;
        return fit_pieces(fit, target, low, middle) && fit_pieces(fit, target, middle, high);
    }
    series.count = MIN(series.count, PIECE_TERMS);
    double row[PIECE_COLUMNS] = {low, 2 / (high - low)};
    chebyshev_to_powers(&series, row + 2);
    g_array_append_vals(fit->pieces, row, 1);
    return fit->pieces->len <= MOST_PIECES;
}

bool score_fit_init(ScoreFit *fit, const FitSpec *spec) {
    *fit = (ScoreFit){.pieces = g_array_new(false, false, PIECE_COLUMNS * sizeof(double))};
    g_autoptr(Quantiles) quantiles = quantiles_new(&spec->density);
    if (!quantiles) {
        return false;
    }
    Target target = {spec, quantiles, 0};
    target.spread = y_at(&target, 1) - y_at(&target, -1);
    fit_centres(fit, &target);
    return fit_pieces(fit, &target, -SCORE_REACH, SCORE_REACH);
}
