/* Tells when an output's tail is too heavy for its error bar to be trusted. */
#pragma once

#include "tally/estimate.h"

/* DOUBT_GROWING, DOUBT_DOMINATED or DOUBT_NONE, for an output that is not yes/no and varies. */
Doubt tail_doubt(const Estimate *estimate, Reading reading, const Output *output, bool *unsettled);

/* Of the variance. A sample that carries more puts the error bar in doubt. */
#define DOMINANT_SHARE 0.1
