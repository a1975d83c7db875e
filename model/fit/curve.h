/* The code in this folder works out numbers that enter programs, so it must give the same bits on
   every host. It uses only operations that IEEE 754 fixes, and takes any other function as a curve,
   which the prelude computes. */
#pragma once

typedef struct {
    double (*at)(const void *context, double x);
    const void *context;
} Curve;

static inline double curve_at(Curve curve, double x) {
    return curve.at(curve.context, x);
}

/* A standard normal draw lies beyond this once in 1e23 times. */
enum { SCORE_REACH = 10 };
