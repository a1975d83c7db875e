/* The shortest polynomial that passes near a set of points. */
#pragma once

enum { FIT_POINTS = 129, MOST_FIT_TERMS = 48 };

typedef struct {
    double x;
    double y;
    double allowed; /* how far from y the polynomial may be, rounding included */
} FitPoint;

/* Writes the coefficients of 1, x, x^2 and so on. Returns their number, or 0 if none will do. */
int shortest_polynomial(const FitPoint points[FIT_POINTS], double powers[MOST_FIT_TERMS]);
