/* The proposal of `rare`: a mixture of the bells of all regions, and a few broader ones. */
#pragma once

#include "adapt/regions.h"

/* The probability of an event, as far as its regions know. `branches` is of Branch. */
double event_mass(const GPtrArray *branches, uint32_t output);

/* Each event has some mass, and gets an equal part of the samples. */
void mix_regions(Proposal *proposal, const Problem *problem, const GPtrArray *branches);
