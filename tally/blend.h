/* The error of a weighted sum of a job's means, which are correlated: a controlled mean, a function
   of means, or the difference between two points of a sweep. Within a point it comes from the units
   of base/units.h; between points, and under `sobol`, from the replicates. All of it is the same on
   every host. */
#pragma once

#include "tally/estimate.h"

/* So many samples, each off by a whole sd, may be missing from any job by chance. */
enum { UNSEEN_SAMPLES = 2 };

/* Start it as zeros. */
typedef struct {
    GArray *parts;
} Blend;

/* Adds a multiple of an output's plain mean. Its estimate has an error bar. */
void blend_add(Blend *blend, Reading reading, const Output *output, const Estimate *estimate,
               double weight);
void blend_add_blend(Blend *blend, const Blend *other, double weight);
void blend_clear(Blend *blend);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Blend, blend_clear)

typedef struct {
    double standard_error; /* NaN, with no degrees, if nothing shows it */
    double skewness;       /* of the sum, where there are replicates to show it */
    uint64_t degrees;
} Spread;

/* Just what the samples show, which is 0 if the parts cancel in all of them. */
Spread blend_seen_spread(const Blend *blend);

/* The same, allowing for rare samples in which they do not cancel, and for rounding. */
Spread blend_spread(const Blend *blend);

/* What each of the layout's replicates adds to the blend's error. Newly allocated. */
double *blend_residuals(const Blend *blend, uint32_t replicates);

/* Gives the estimate that error bar. */
void estimate_take_spread(Estimate *estimate, Spread spread);

/* Writes cholesky()'s factor of the correlations among blends of one point's means. One that does
   not vary counts as independent. False if rounding has spoiled them. */
bool blend_factor(const Blend *blends, size_t count, double *factor);

/* The root of the sum of squares, with none of them out of range. NaN if any is not finite. */
double norm_of(const double *values, size_t count);
