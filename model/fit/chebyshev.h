/* Polynomials on [-1, 1], as series of Chebyshev polynomials. */
#pragma once

#include "model/fit/curve.h"

enum { CHEBYSHEV_DEGREE = 16 };

typedef struct {
    int count;
    double terms[CHEBYSHEV_DEGREE + 2];
} Chebyshev;

/* Agrees with the curve at CHEBYSHEV_DEGREE + 1 points from low to high, which stand for -1 and 1.
 */
Chebyshev chebyshev_through(Curve curve, double low, double high);

double chebyshev_at(const Chebyshev *series, double t);

/* From -1. */
Chebyshev chebyshev_integral(const Chebyshev *series);

/* Drops as many of the last terms as change no value by more than the tolerance. */
void chebyshev_shorten(Chebyshev *series, double tolerance);

/* Writes the `count` coefficients of 1, t, t^2 and so on. */
void chebyshev_to_powers(const Chebyshev *series, double *powers);
