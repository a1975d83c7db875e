/* The keys of a job that concern its externs. */
#pragma once

#include "model/extern_versions.h"
#include "proto/value.h"

/* Reads `{"solver": "0123456789abcdef"}`. */
bool job_externs_read(ExternVersions *pinned, const json_t *value, const char *what,
                      GError **error);

/* Makes `externs`, which holds those that were pinned, the list of all that the model declares. */
bool job_externs_complete(ExternVersions *externs, const char *source, GError **error);

/* Those that have a version, as job_externs_read takes them. NULL if there are none. */
json_t *job_externs_json(const ExternVersions *externs);
