/* GSL's VEGAS on the two-peak or the corner-peak integral, until its relative standard error is
   below a goal: gsl-vegas two-peaks|corner-peak GOAL SEED CALLS. CALLS is those of one iteration. */
#include <gsl/gsl_monte_vegas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gsl_xoshiro.h"

enum { MOST_DIMENSIONS = 10, WARM_UP_CALLS = 2000 };

static double two_peaks(double *x, size_t dimensions, void *unused [[maybe_unused]]) {
    double near = 0;
    double far = 0;
    for (size_t i = 0; i < dimensions; i++) {
        near += (x[i] - 1. / 3) * (x[i] - 1. / 3);
        far += (x[i] - 2. / 3) * (x[i] - 2. / 3);
    }
    return 1013.2167575422922 / 2 * (exp(-100 * near) + exp(-100 * far));
}

static double corner_peak(double *x, size_t dimensions, void *unused [[maybe_unused]]) {
    double sum = 1;
    for (size_t i = 0; i < dimensions; i++) {
        sum += 0.1 * (double)(i + 1) * x[i];
    }
    return __builtin_powi(sum, -11);
}

int main(int argc, char **argv) {
    if (argc != 5) {
        return 2;
    }
    gsl_monte_function f = strcmp(argv[1], "two-peaks") == 0
                               ? (gsl_monte_function){two_peaks, 4, nullptr}
                               : (gsl_monte_function){corner_peak, MOST_DIMENSIONS, nullptr};
    double goal = strtod(argv[2], nullptr);
    size_t calls = strtoul(argv[4], nullptr, 10);
    double low[MOST_DIMENSIONS] = {};
    double high[MOST_DIMENSIONS] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    gsl_rng *rng = gsl_rng_alloc(&xoshiro);
    gsl_rng_set(rng, strtoul(argv[3], nullptr, 10));
    gsl_monte_vegas_state *state = gsl_monte_vegas_alloc(f.dim);

    double mean = 0;
    double error = 0;
    gsl_monte_vegas_integrate(&f, low, high, f.dim, WARM_UP_CALLS, rng, state, &mean, &error);
    state->iterations = 1;
    for (state->stage = 1;; state->stage = 3) {
        gsl_monte_vegas_integrate(&f, low, high, f.dim, calls, rng, state, &mean, &error);
        if (error <= goal * mean) {
            printf("{\"mean\": %.17g, \"stderr\": %.17g}\n", mean, error);
            return 0;
        }
    }
}
