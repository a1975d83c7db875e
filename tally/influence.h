/* Intervals for an sd and for a tail mean. To first order each is the mean of a function of the
   samples, whose spread and skewness the bins give. An interval is NaN if they cannot. */
#pragma once

#include "tally/distribution.h"

/* One output, as it has been read. */
typedef struct {
    const Layout *layout;
    const Output *output;
    const Estimate *estimate;
    const Distribution *distribution;
} Sampled;

Interval influence_sd_interval(Sampled sampled, double confidence);

/* For distribution_tail_mean(). */
Interval influence_tail_interval(Sampled sampled, double level, double confidence);
