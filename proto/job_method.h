/* What `vegas` and `rare` do not go with. */
#pragma once

#include "proto/job.h"

/* The reason, or NULL if the job's method suits its other keys. */
const char *job_clash_with_method(const Job *job);
