/* Estimates from the weighted samples of `vegas` and `rare`. base/weights.h describes the sums. */
#pragma once

#include "tally/estimate.h"

/* An error bar rests on at least this many effective samples, or there is none. */
enum { FEWEST_EFFECTIVE = 30 };

/* Completes an estimate that has its count, which is above 0. */
void weighted_read(Estimate *estimate, Reading reading, const Output *output);
