/* Sobol indices: the shares of an output's variance that are due to each factor. */
#pragma once

#include "base/terms.h"
#include "tally/estimate.h"

/* Fills `mean`, `standard_error`, `degrees` and `skewness`, for estimate_interval and
   estimate_reach. The mean may stray outside 0 to 1, and is NaN if the output never varied. */
Estimate sensitivity_index(Reading reading, uint32_t output, const Estimate *moments,
                           uint32_t factor, IndexKind kind);

/* Whether so few samples carry the variance that the indices' errors cannot be trusted. */
bool sensitivity_is_in_doubt(Reading reading, uint32_t output);
