/* An output's `histogram` in a result: its `edges`, the `counts` between them, and the counts
   `below` and `above` them all. */
#pragma once

#include "proto/value.h"
#include "tally/distribution.h"

/* In the bins that the job chose. The counts are exact. */
json_t *histogram_chosen(Reading reading, const Output *output);

/* In round bins that show the bulk of it. The counts are interpolated, but add up exactly. */
json_t *histogram_automatic(const Distribution *distribution, const Output *output,
                            const Estimate *estimate);

/* Adds the counts' `stderr`, `below_stderr` and `above_stderr`. The histogram may be NULL. */
void histogram_add_errors(json_t *histogram, const Layout *layout, const Output *output,
                          const Estimate *estimate);
