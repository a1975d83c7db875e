/* What a job learns from its pilot. It all enters the program, so nothing here depends on the
   host's maths library.

   A pivot and a scale are what a stream takes from an output, and divides it by, before it sums.
   With them a mean of 1e9 keeps a spread of 1e-3, and squares of 1e-200 do not vanish. */
#pragma once

#include "base/outputs.h"
#include "tally/tally.h"

/* An output's values in the pilot's valid samples, ascending. */
typedef struct {
    double *values;
    size_t count;
} Glimpse;

/* From `samples` cells that start at `first_cell`. `pilot` may be NULL if there are none. */
Glimpse glimpse_read(const Tally *pilot, uint32_t first_cell, uint32_t samples);
void glimpse_clear(Glimpse *glimpse);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Glimpse, glimpse_clear)

/* Fills in the pivot and the scale of an output that is not yes/no. */
void pivot_choose(Output *output, const Glimpse *glimpse);

/* How far from its pivot the output was seen to go, or else a guess. Finite, and above zero. */
double pivot_usual_reach(const Output *output, const Glimpse *glimpse);
