/* The last round of `rare`, which looks for each event's likeliest point: its nearest to the
   origin, along the lines through its weightiest regions. */
#pragma once

#include "adapt/strategy.h"

/* `branches` is of Branch, for all the events. */
void failure_points_begin(Adaptation *adaptation, const GPtrArray *branches);
void failure_points_learn(Adaptation *adaptation, const double *results);
