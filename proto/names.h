/* Checks the outputs that a job's keys name. Each error suggests the nearest name. */
#pragma once

#include "proto/job.h"

/* A single output. `key` is that of the job which names it. */
bool names_find_output(const Layout *layout, const char *key, const char *name, uint32_t *place,
                       GError **error);

/* An output, or an array of them. */
bool names_check_covers(const Layout *layout, const char *key, const char *name, GError **error);

/* Those of `reference`, `tolerance` and `histogram`. The first two may name derived values. */
bool names_check(const Layout *layout, const Job *job, GError **error);
