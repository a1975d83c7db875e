/* A job's image as a PNG file. */
#pragma once

#include "proto/plan.h"
#include "tally/interval.h"

/* Each pixel shows the mean of its samples, from dark at the least to light at the greatest, and
   is transparent if it has none. The greatest y is at the top. `range`, which may be NULL, gets
   those two means. `plan` and `tally` are as for result_json. */
GBytes *image_png(const Plan *plan, const Tally *tally, Interval *range, GError **error);

/* The colour for a share of the way from the least mean to the greatest, as 0xRRGGBB. */
uint32_t image_colour(double share);
