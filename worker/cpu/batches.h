/* Runs compiled code over a range of streams, on every thread of a team. */
#pragma once

#include "worker/cpu/layout.h"

typedef struct {
    const Program *program;
    const Layout *layout;
    BatchFunction *run_batch;
} Compiled;

bool run_batches(Team *team, Compiled compiled, Work work, Tally *tally, const atomic_bool *cancel,
                 GError **error);
