/* What a result says about the outputs at one point. */
#pragma once

#include "proto/warnings.h"

/* Adds `mean`, `stderr` and `interval`. */
void figures_add_estimate(json_t *fields, const Estimate *estimate, const Output *output,
                          double confidence);

/* Adds `outputs` to the object, and `derived`, `covariance`, `correlation` and `image` if the job
 * asks. */
void figures_add(json_t *object, const Job *job, Reading reading, size_t point, Warnings *warnings);
