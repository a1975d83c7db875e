/* `ulam replay --first N`: a row for each of a job's first samples, with its inputs and outputs. */
#pragma once

#include "cli/print.h"
#include "model/model.h"

/* Prints as it goes under FORMAT_CSV, and so takes any count. */
bool replay_samples(Model *model, uint64_t seed, uint64_t count, Format format, GError **error);
