/* A param as JSON: a number, an array of numbers, or an array of rows of equal length. */
#pragma once

#include "model/model.h"
#include "proto/value.h"

/* For all of a job's params together. */
enum { MOST_PARAM_VALUES = 1000000 };

/* Takes the values that it reads from `room`. Clear the param whether or not this succeeds. */
bool param_read(Param *param, const char *name, const json_t *value, size_t *room, GError **error);
void param_clear(Param *param);

json_t *param_to_json(const Param *param);

/* That JSON as a person would write it: "0.1" or "[1, 2]". Newly allocated. */
char *param_value_text(const json_t *value);
