#include "model/fit/quantiles.h"

#include <math.h>

#include "model/fit/chebyshev.h"

enum {
    STEEPEST_PANEL = 3, /* how far the log-density may fall within one */
    DEEPEST_FALL = 85,  /* beyond it lies 1e-14 of the tail at SCORE_REACH */
    MOST_TRIES = 5000,
};

/* A stretch on which a polynomial gives the density to its last bits. */
typedef struct {
    double low;
    double high;
    Chebyshev density; /* per unit of the polynomial's variable */
    Chebyshev mass;
    double total;
} Panel;

struct Quantiles {
    Density density;
    double peak;
    double log_height; /* at the peak */
    GArray *panels;    /* from low to high */
    double total;
};

static double fall_at(const Quantiles *quantiles, double y) {
    return quantiles->log_height - curve_at(quantiles->density.log_density, y);
}

static double height_at(const void *context, double y) {
    const Quantiles *quantiles = context;
    return curve_at(quantiles->density.exp, -fall_at(quantiles, y));
}

/* Returns false if the stretch from `near` the peak to `far` is too long for one panel. */
static bool make_panel(const Quantiles *quantiles, double near, double far, Panel *panel) {
    double width = fabs(far - near);
    bool is_shortest = width <= 0x1p-48 * fabs(near);
    double fall = fall_at(quantiles, far) - fall_at(quantiles, near);
    if (!(fall <= STEEPEST_PANEL) && !is_shortest) {
        return false;
    }
    *panel = (Panel){.low = fmin(near, far), .high = fmax(near, far)};
    panel->density = chebyshev_through((Curve){height_at, quantiles}, panel->low, panel->high);

    /* The rounding of y shows in the density as far as its logarithm is steep. */
    double *terms = panel->density.terms;
    double noise = 0x1p-49 * (1 + fabs(fall * far) / width) * terms[0];
    if (fabs(terms[CHEBYSHEV_DEGREE - 1]) + fabs(terms[CHEBYSHEV_DEGREE]) > noise && !is_shortest) {
        return false;
    }
    for (int k = 0; k <= CHEBYSHEV_DEGREE; k++) {
        terms[k] *= width / 2;
    }
    panel->mass = chebyshev_integral(&panel->density);
    panel->total = chebyshev_at(&panel->mass, 1);
    return true;
}

/* Lays panels from the peak to that end, or until nothing is left of the density. */
static bool cover_side(Quantiles *quantiles, double end) {
    double near = quantiles->peak;
    double step = copysign(1, end - near);
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        if (near == end || fall_at(quantiles, near) > DEEPEST_FALL) {
            return true;
        }
        double far = step > 0 ? fmin(near + step, end) : fmax(near + step, end);
        Panel panel;
        if (!make_panel(quantiles, near, far, &panel)) {
            step = (far - near) / 2;
            continue;
        }
        g_array_insert_val(quantiles->panels, step > 0 ? quantiles->panels->len : 0, panel);
        quantiles->total += panel.total;
        near = far;
        step *= 1.25;
    }
    return false;
}

Quantiles *quantiles_new(const Density *density) {
    Quantiles *quantiles = g_new0(Quantiles, 1);
    quantiles->density = *density;
    quantiles->peak = CLAMP(0, density->low, density->high);
    quantiles->log_height = curve_at(density->log_density, quantiles->peak);
    quantiles->panels = g_array_new(false, false, sizeof(Panel));
    bool is_covered = isfinite(quantiles->log_height) && cover_side(quantiles, density->low) &&
                      cover_side(quantiles, density->high) && isfinite(quantiles->total);
    if (!is_covered) {
        g_clear_pointer(&quantiles, quantiles_free);
    }
    return quantiles;
}

void quantiles_free(Quantiles *quantiles) {
    g_array_unref(quantiles->panels);
    g_free(quantiles);
}

/* The density is monotonic here, so Newton's method cannot fail from the end where it is higher. */
static double point_above(const Panel *panel, double mass) {
    double t = panel->density.terms[1] > 0 ? 1 : -1;
    double step = 1;
    for (int turn = 0; turn < 20 && fabs(step) > 0x1p-30; turn++) {
        step = (mass - chebyshev_at(&panel->mass, t)) / chebyshev_at(&panel->density, t);
        t = fmax(-1, fmin(t + step, 1));
    }
    return fma(t, (panel->high - panel->low) / 2, (panel->low + panel->high) / 2);
}

double quantile_of_tail(const Quantiles *quantiles, double share, int side) {
    const GArray *panels = quantiles->panels;
    double mass = share * quantiles->total;
    for (guint i = 0; i < panels->len; i++) {
        const Panel *panel = &g_array_index(panels, Panel, side < 0 ? i : panels->len - 1 - i);
        if (mass < panel->total) {
            return point_above(panel, side < 0 ? mass : panel->total - mass);
        }
        mass -= panel->total;
    }
    return quantiles->peak; /* the bounds are as one */
}
