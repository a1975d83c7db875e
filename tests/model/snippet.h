/* Runs one sample of a model that may use all that the prelude may. The model needs no output. */
#pragma once

#include "model/model.h"

/* The `count` numbers of its variable `results`. The sample must be valid. The caller frees them.
 */
double *results_of(ModelSpec spec, uint64_t seed, size_t count);

/* Why the model is refused or its sample is invalid; NULL if neither. The caller frees it. */
char *objection_to(const char *source);
