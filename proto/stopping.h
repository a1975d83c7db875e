/* Whether a tally meets a job's tolerance. The answer is the same on every host. */
#pragma once

#include "proto/plan.h"

/* The greatest ratio of a half-width to what the tolerance allows it. It is infinite while any
   error bar that is judged cannot be trusted. */
double stopping_shortfall(const Job *job, const Plan *plan, const Tally *tally);

/* For the complete prefix at each checkpoint, in order. False if the job has no tolerance. */
bool stopping_is_due(const Job *job, const Plan *plan, const Tally *prefix);
