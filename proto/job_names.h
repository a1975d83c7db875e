/* A model reads `µ` and `μ`, or `x₁` and `x1`, as one name. So must the rest of its job. */
#pragma once

#include "proto/value.h"

/* In Unicode's form NFKC. Newly allocated. */
char *name_normalized(const char *text);

/* Rewrites the names in a job's JSON, and none of its free text. Fails if two keys become one. */
bool job_normalize_names(json_t *job, GError **error);
