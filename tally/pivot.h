/* Pivots and scales: what a stream takes from an output, and divides it by, before it sums. With
   them a mean of 1e9 keeps a spread of 1e-3, and squares of 1e-200 do not vanish. They enter the
   program, so nothing here depends on the host's maths library. */
#pragma once

#include "base/outputs.h"
#include "tally/tally.h"

/* Fills in the pivot and the scale. `pilot` may be NULL if it had no samples. */
void pivot_choose(Output *output, const Tally *pilot, uint32_t pilot_samples);
