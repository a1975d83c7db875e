/* From an output's bins to slabs: runs of samples, in order, each with a shape. */
#pragma once

#include "tally/estimate.h"

/* An atom has no width. Across any other slab the density is a straight line. */
typedef struct {
    double low;
    double high;
    double count; /* or, under `vegas` and `rare`, the samples' weight */
    double worth; /* how many equal samples that rests on */
    double tilt;  /* how much the density rises from end to end, over its mean: from -2 to 2 */
    double blur;  /* how far off a value may be, where the neighbours deny that line */
    bool whole;   /* it stands for the whole numbers in it, each spread over half a unit each way */
    double before; /* samples in earlier slabs */
} Slab;

/* Of Slab, ascending. */
GArray *slabs_read(Reading reading, const Output *output, const Estimate *estimate);

/* The share of a slab's samples that lie below a value within it, and the reverse. */
double slab_share_below(const Slab *slab, double value);
double slab_value_at(const Slab *slab, double share);
