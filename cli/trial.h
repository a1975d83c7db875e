/* Small runs straight on a device, to test it or to look at a model. They are no job's result. */
#pragma once

#include "proto/plan.h"
#include "worker/device.h"

Tally *trial_run(Device *device, const Plan *plan, Stage stage, Work work, GError **error);

/* A ready plan, whose pilots have run on the device. */
Plan *trial_plan(Device *device, const Job *job, GError **error);

/* An object of the job's inputs by name, each with its `mean`, `sd` and `stderr` from up to a
   million samples. In a sweep it is of the first point. */
json_t *trial_inputs(const Job *job, GError **error);
