/* Keys of a job that are each sound, but do not go together. */
#pragma once

#include "proto/job.h"

/* The reason, or NULL if they all do. */
const char *job_clash(const Job *job);
