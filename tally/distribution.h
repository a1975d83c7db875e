/* An output's distribution, read from its bins: quantiles, tail means and coverage intervals. It
   is exact on atoms, and the same on every host. */
#pragma once

#include "tally/slabs.h"

typedef struct Distribution Distribution;

/* The output is yes/no or has a Binning. NULL if it has no valid sample. */
Distribution *distribution_read(Reading reading, const Output *output, const Estimate *estimate);
void distribution_free(Distribution *distribution);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Distribution, distribution_free)

/* Ascending; there is at least one. */
const Slab *distribution_slabs(const Distribution *distribution, size_t *count);

/* The least value that a share `level` of the samples do not exceed. */
double distribution_quantile(const Distribution *distribution, double level);

/* The interval for that between two order statistics, widened by what the bins may blur. It is NaN
   if too few samples lie beyond the level. `critical` is interval_critical_value()'s. */
Interval distribution_quantile_interval(const Distribution *distribution, double level,
                                        double critical);

/* The mean of the samples above a level of 0.5 or more, and else of those below it. */
double distribution_tail_mean(const Distribution *distribution, double level);

/* The shortest interval that holds a share `coverage` of the samples. It starts at `level`. */
Interval distribution_shortest(const Distribution *distribution, double coverage, double *level);

/* How many samples are less than `value`. */
double distribution_count_below(const Distribution *distribution, double value);
