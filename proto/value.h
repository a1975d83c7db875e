/* Reads the JSON values that users write. A number may be given as a string. Each error is
   ERROR_BAD_INPUT: it starts with `what`, says what is wanted, and shows what was found. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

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

/* The words that a key may take, in any case. Only the first `available` work in this version. */
typedef struct {
    const char *const *words; /* ends with NULL */
    int available;
} Choices;

bool value_read_choice(const json_t *value, const char *what, const Choices *choices, int *choice,
                       GError **error);

/* A number up to 2^53; past that a string, which JavaScript cannot round. */
json_t *value_of_whole(uint64_t number);

/* null for what is not finite, which JSON cannot hold. */
json_t *value_of_number(double number);

/* Takes any bytes, and gives null for NULL. */
json_t *value_of_text(const char *text);
