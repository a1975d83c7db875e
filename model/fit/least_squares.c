/* Weighted least squares by Forsythe's method: add one polynomial at a time, each orthogonal on
   the points to those before it. */
#include "model/fit/least_squares.h"

#include <math.h>

/* A polynomial, and its values at the points in units of the error allowed there. */
typedef struct {
    double powers[MOST_FIT_TERMS + 1];
    double values[FIT_POINTS];
} Polynomial;

static double inner_product(const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < FIT_POINTS; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

/* Sets `to` to keep times itself, plus add times the other. */
static void mix(Polynomial *to, double keep, const Polynomial *other, double add) {
    for (int k = 0; k <= MOST_FIT_TERMS; k++) {
        to->powers[k] = keep * to->powers[k] + add * other->powers[k];
    }
    for (int i = 0; i < FIT_POINTS; i++) {
        to->values[i] = keep * to->values[i] + add * other->values[i];
    }
}

static void normalise(Polynomial *p) {
    mix(p, 1 / sqrt(inner_product(p->values, p->values)), p, 0);
}

static Polynomial next_basis(const FitPoint *points, const Polynomial *last,
                             const Polynomial *before) {
    Polynomial next = {};
    for (int k = 0; k < MOST_FIT_TERMS; k++) {
        next.powers[k + 1] = last->powers[k];
    }
    for (int i = 0; i < FIT_POINTS; i++) {
        next.values[i] = points[i].x * last->values[i];
    }
    mix(&next, 1, before, -inner_product(next.values, before->values));
    mix(&next, 1, last, -inner_product(next.values, last->values));
    normalise(&next);
    return next;
}

/* As a program will compute it. Returns whether every miss is within what is allowed. */
static bool measure_misses(const FitPoint *points, const double *powers, int count,
                           double *misses) {
    bool fits = true;
    for (int i = 0; i < FIT_POINTS; i++) {
        double value = 0;
        for (int k = count - 1; k >= 0; k--) {
            value = fma(value, points[i].x, powers[k]);
        }
        misses[i] = (points[i].y - value) / points[i].allowed;
        fits &= fabs(misses[i]) <= 1;
    }
    return fits;
}

int shortest_polynomial(const FitPoint points[FIT_POINTS], double powers[MOST_FIT_TERMS]) {
    Polynomial before = {};
    Polynomial basis = {.powers = {1}};
    for (int i = 0; i < FIT_POINTS; i++) {
        basis.values[i] = 1 / points[i].allowed;
    }
    normalise(&basis);

    double misses[FIT_POINTS];
    measure_misses(points, powers, 0, misses);
    for (int count = 1; count <= MOST_FIT_TERMS; count++) {
        double amount = inner_product(misses, basis.values);
        powers[count - 1] = 0;
        for (int k = 0; k < count; k++) {
            powers[k] += amount * basis.powers[k];
        }
        if (measure_misses(points, powers, count, misses)) {
            return count;
        }
        Polynomial next = next_basis(points, &basis, &before);
        before = basis;
        basis = next;
    }
    return 0;
}
