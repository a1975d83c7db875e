/* Paired differences between neighbouring points of a sweep. Their errors come from dealing the
   streams into replicates, which every point deals alike. */
#pragma once

#include "proto/plan.h"

/* How many replicates a sweep on random draws has, if its points keep so many sums in each. */
uint32_t differences_replicates(size_t sums);

/* Gives each figure in a result's `points` its differences from the points before. */
void differences_add(json_t *points, const Job *job, const Plan *plan, const Tally *tally);
