/* Figures that are made of several means: functions of them, by the delta method, and differences
   between two points of a sweep. Each estimate has what its interval and its reach need. */
#pragma once

#include "tally/blend.h"

/* A figure, and how it moves with the plain means, to first order. */
typedef struct {
    const Output *output;
    Estimate estimate;
    Blend blend; /* empty unless its error is above zero */
} Tangent;

/* An array that clears the Tangents that it holds. */
GArray *tangents_new(void);

void tangents_add_output(GArray *tangents, Reading reading, const Output *output);

typedef struct {
    /* `means` is by output. A value that does not exist is NaN. */
    void (*evaluate)(void *context, const double *means, double *values);
    void *context;
    const uint32_t *inputs; /* the outputs whose means it reads */
    size_t input_count;
    const Output *values; /* only to name them */
    size_t value_count;
} MeanFunction;

/* Adds one for each value. */
void tangents_add_function(GArray *tangents, Reading reading, const MeanFunction *function);

/* Of the later figure less the earlier, from another point of the same tally. */
Estimate delta_between(const Tangent *earlier, const Tangent *later);
