/* Reads a JSON object whose keys are known. Errors are as in value.h. */
#pragma once

#include "proto/value.h"

/* Exactly one of the pointers is set. What it points to is left alone if the key is absent. */
typedef struct {
    const char *key;
    double *number;
    double *positive;
    uint32_t *count; /* from 1 to `most` */
    bool *flag;
    char **text; /* newly allocated */
    const json_t **any;
    uint32_t most;
    bool required;
} Field;

/* `fields` ends with one that has no key. An unknown key is refused, with the nearest known. */
bool fields_read(const json_t *object, const char *what, const Field *fields, GError **error);
