/* Reads the JSON values that users write. A number may be given as a string. Each error is
   ERROR_BAD_INPUT: it starts with `what`, says what is wanted, and shows what was found. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

#define NO_COMMA_HINT "; a number has no comma: write 0.5 for a half, and 1000 for a thousand"

/* Sets "WHAT must be WANTED, not VALUE" and returns false. */
bool value_refuse(const json_t *value, const char *what, const char *wanted, GError **error);

/* Valid UTF-8, in quotes, cut short if it is long. Newly allocated. */
char *value_quote(const char *text);

/* The end of a message: `; did you mean "NEAREST"?`, or nothing for NULL. Newly allocated. */
char *value_hint(const char *nearest);

bool value_as_whole(const json_t *value, uint64_t *number);
bool value_as_number(const json_t *value, double *number);

bool value_read_whole(const json_t *value, const char *what, uint64_t least, uint64_t most,
                      uint64_t *number, GError **error);

bool value_read_count(const json_t *value, const char *what, uint32_t most, uint32_t *count,
                      GError **error);
bool value_read_positive(const json_t *value, const char *what, double *number, GError **error);
bool value_read_flag(const json_t *value, const char *what, bool *flag, GError **error);

/* Above 0 and below 1. */
bool value_read_level(const json_t *value, const char *what, double *level, GError **error);

/* An object with no more than `most` entries. */
bool value_check_entries(const json_t *value, const char *what, size_t most, GError **error);

/* A new reference to an array, or a new array of any other value. */
json_t *value_as_list(const json_t *value);

/* `choices` ends with NULL. They may be written in any case. */
bool value_read_choice(const json_t *value, const char *what, const char *const *choices,
                       int *choice, GError **error);

/* A number up to 2^53; past that a string, which JavaScript cannot round. */
json_t *value_of_whole(uint64_t number);

/* Always a number. */
json_t *value_of_count(uint64_t count);

/* null for what is not finite, which JSON cannot hold. */
json_t *value_of_number(double number);

/* Takes any bytes, and gives null for NULL. */
json_t *value_of_text(const char *text);

/* As compact JSON. */
void value_append(GString *text, const json_t *value);
