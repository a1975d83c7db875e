/* An interpreter that takes each instruction through up to 64 streams at once. It is some ten times
   slower than compiled code, but starts at once, so it is the first to finish a small job. */
#pragma once

#include <string.h>

#include "worker/cpu/lockstep/seating.h"
#include "worker/team.h"

/* On x86-64 it is built for AVX2. */
static inline bool lockstep_suits(const Isa *isa) {
    return strcmp(isa->name, "sse2") != 0;
}

double lockstep_guess_seconds(const Team *team, const Seating *seating, uint64_t samples);

/* Runs as a device does, and takes from `seconds` the processor time of its busiest thread. When
   they run out it stops, with ERROR_CANCELLED and `tally` as it was. */
bool lockstep_run(Team *team, const Seating *seating, Work work, double *seconds, Tally *tally,
                  const atomic_bool *cancel, GError **error);
