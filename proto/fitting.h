/* Fits a job to its model at one point: checks the names that the job uses, and makes the layout
   that keeps what it asks for. */
#pragma once

#include "proto/job.h"
#include "tally/tally.h"

/* All of the layout that needs no pilot. Clear it whether or not this succeeds. */
bool fitting_begin(Layout *layout, const Job *job, Model *model, GError **error);

/* The rest. `pilot` may be NULL if it had no samples. */
void fitting_finish(Layout *layout, const Job *job, const Tally *pilot, uint32_t pilot_samples);
