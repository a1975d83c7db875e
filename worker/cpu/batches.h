/* Runs compiled code over a range of streams, on every thread of a team. */
#pragma once

#include "worker/cpu/mapping.h"

typedef struct {
    const Program *program;
    const Mapping *mapping;
    BatchFunction *run_batch;
} Compiled;

bool run_batches(Team *team, Compiled compiled, Work work, Tally *tally, const atomic_bool *cancel,
                 GError **error);
