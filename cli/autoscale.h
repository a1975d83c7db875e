/* Keeps Slurm allocations coming while jobs wait. Workers leave by themselves once idle. */
#pragma once

#include "cli/client.h"

typedef struct {
    Client *client;
    const char *opening; /* as for slurm_submit */
    char **sbatch_options;
    unsigned most;
} AutoscaleSpec;

/* Until SIGINT or SIGTERM, or until it is plain that no worker will come of it. Then it withdraws
   the allocations that have not started. */
bool autoscale(const AutoscaleSpec *spec, GError **error);
