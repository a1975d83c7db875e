/* A result as people read it, in a terminal or a report: rounded to what its errors support. */
#pragma once

#include <jansson.h>

#include "report/table.h"

/* "pi: 1,000,000 samples in 0.01 s". Newly allocated, and safe for a terminal. */
char *result_headline(const json_t *result);

/* Of Table: the means, and then whatever else the job asked for. */
GPtrArray *result_tables(const json_t *result);
