/* The keys of a job, each by itself: how it is read from JSON, and written back by job_to_json. */
#pragma once

#include "proto/job.h"

bool job_read_key(Job *job, const char *name, const json_t *value, GError **error);
