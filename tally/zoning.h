/* Fits an output's bins to what the pilot saw of it. */
#pragma once

#include "tally/pivot.h"

/* The output has its pivot. The more outputs of a job have bins, the coarser each one's are. */
Binning *zoning_choose(const Output *output, const Glimpse *glimpse, size_t binned_outputs);
