/* What a result says about the outputs at one point. */
#pragma once

#include "proto/warnings.h"

/* Adds `outputs` to the object, and `covariance`, `correlation` and `image` if the job asks. */
void figures_add(json_t *object, const Job *job, Reading reading, size_t point, Warnings *warnings);
