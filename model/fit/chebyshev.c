#include "model/fit/chebyshev.h"

#include <math.h>
#include <string.h>

enum { DEGREE = CHEBYSHEV_DEGREE, TURN = 2 * DEGREE };

/* Of each step in a whole turn, by halving angles. */
static void fill_cosines(double cosines[TURN]) {
    cosines[0] = 1;
    cosines[DEGREE / 2] = 0;
    cosines[DEGREE] = -1;
    for (int step = DEGREE / 4; step > 0; step /= 2) {
        double twice_cosine = sqrt(2 + 2 * cosines[step + step]);
        for (int j = step; j < DEGREE; j += 2 * step) {
            cosines[j] = (cosines[j - step] + cosines[j + step]) / twice_cosine;
        }
    }
    for (int j = 1; j < DEGREE; j++) {
        cosines[DEGREE + j] = -cosines[j];
    }
}

Chebyshev chebyshev_through(Curve curve, double low, double high) {
    double cosines[TURN] = {};
    fill_cosines(cosines);

    /* Taking off the middle value keeps its rounding errors out of the other terms. */
    double middle = curve_at(curve, (low + high) / 2);
    Chebyshev series = {.count = DEGREE + 1};
    for (int j = 0; j <= DEGREE; j++) {
        double x = fma(cosines[j], (high - low) / 2, (low + high) / 2);
        double weight = (j == 0 || j == DEGREE ? 1.0 : 2.0) / DEGREE;
        double value = weight * (curve_at(curve, x) - middle);
        for (int k = 0; k <= DEGREE; k++) {
            series.terms[k] += value * cosines[j * k % TURN];
        }
    }
    series.terms[0] = series.terms[0] / 2 + middle;
    series.terms[DEGREE] /= 2;
    return series;
}

double chebyshev_at(const Chebyshev *series, double t) {
    double next = 0;
    double after = 0;
    for (int k = series->count - 1; k > 0; k--) {
        double current = 2 * t * next - after + series->terms[k];
        after = next;
        next = current;
    }
    return t * next - after + series->terms[0];
}

Chebyshev chebyshev_integral(const Chebyshev *series) {
    Chebyshev integral = {.count = series->count + 1};
    for (int k = series->count; k > 0; k--) {
        double below = series->terms[k - 1] * (k == 1 ? 2 : 1);
        double above = k + 1 < series->count ? series->terms[k + 1] : 0;
        integral.terms[k] = (below - above) / (2 * k);
    }
    integral.terms[0] = -chebyshev_at(&integral, -1);
    return integral;
}

void chebyshev_shorten(Chebyshev *series, double tolerance) {
    double dropped = 0;
    while (series->count > 1) {
        dropped += fabs(series->terms[series->count - 1]);
        if (!(dropped <= tolerance)) {
            return;
        }
        series->count--;
    }
}

/* The recurrence of chebyshev_at(), on polynomials in place of numbers. */
void chebyshev_to_powers(const Chebyshev *series, double *powers) {
    double next[DEGREE + 2] = {};
    double after[DEGREE + 2] = {};
    size_t size = series->count * sizeof(double);
    for (int k = series->count - 1; k >= 0; k--) {
        powers[0] = series->terms[k] - after[0];
        for (int i = 1; i < series->count; i++) {
            powers[i] = (k > 0 ? 2 : 1) * next[i - 1] - after[i];
        }
        memcpy(after, next, size);
        memcpy(next, powers, size);
    }
}
