/* What `ulam bench` measures. Each figure comes from `ulam run` as a process of its own, so it is
   what a user gets. Each function gives an array of flat rows. What cannot run has no row, and a
   notice says why. */
#pragma once

#include "proto/job.h"

typedef struct {
    const char *program; /* this one */
    const Job *job;
    const char *device; /* NULL for all that are present */
    unsigned threads;   /* the most */
    double seconds;     /* of one measurement */
} Bench;

/* Sets the error if the device that was asked for is absent. */
json_t *bench_devices(const Bench *bench, GError **error);

/* Over threads, MPI ranks and mailbox cores. */
json_t *bench_scaling(const Bench *bench);

/* Of the job's first output, for each sampler and growing budgets. */
json_t *bench_errors(const Bench *bench);
