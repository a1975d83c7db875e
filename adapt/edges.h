/* Moves the edges of one coordinate's bins, under `vegas`. */
#pragma once

#include "base/proposal.h"

/* Each new bin gets an equal part of the old ones' masses, which come to 1. But next to a narrow
   bin they widen only by degrees: a wide one could hide a sliver of a peak, which so few samples
   would hit that the error bar would not show it. */
void move_edges(double edges[MAP_BINS + 1], const double masses[MAP_BINS]);
