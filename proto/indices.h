/* An output's Sobol indices, as fields of a result. */
#pragma once

#include "proto/value.h"
#include "tally/sensitivity.h"

/* Adds `first_order` and `total`, each by input, and their `_intervals`. */
void indices_add_fields(json_t *fields, Reading reading, uint32_t output, const Estimate *moments,
                        double confidence);
