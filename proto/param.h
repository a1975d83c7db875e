/* A param as JSON: a number, an array of numbers, or an array of rows of equal length. An array may
   also be packed, as {"shape": [rows, columns], "float64": its little-endian bytes in base64}. */
#pragma once

#include "model/model.h"
#include "proto/value.h"

/* For all of a job's params together. */
enum { MOST_PARAM_VALUES = 1000000 };

/* Takes the values that it reads from `room`. Clear the param whether or not this succeeds. */
bool param_read(Param *param, const char *name, const json_t *value, size_t *room, GError **error);
Param param_copy(const Param *param);
void param_clear(Param *param);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Param, param_clear)

json_t *param_to_json(const Param *param);

/* Packed if it is too long for a person to read, since decimals are slow to write and to read. */
json_t *param_to_brief_json(const Param *param);

/* Its name and that JSON, as a member of an object. */
void param_append_member(GString *text, const Param *param);

/* That JSON as a person would write it: "0.1", "[1, 2]" or, if packed, "(20000 values)". Newly
 * allocated. */
char *param_value_text(const json_t *value);
