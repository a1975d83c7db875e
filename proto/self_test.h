/* The job on which a device must give the interpreter's bits before it is trusted. */
#pragma once

#include "proto/plan.h"

Job *self_test_job(void);

/* A far smaller one, in integers alone, for a board. */
Job *small_self_test_job(void);

/* Slow. A ready plan of that job. */
Plan *self_test_plan(const Job *job, GError **error);
