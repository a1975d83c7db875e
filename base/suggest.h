/* "Did you mean": finds the known name that is nearest to a mistyped one. */
#pragma once

#include <stddef.h>

/* Start with {.typed = word}, offer every candidate, then read `nearest`. It stays NULL when no
   candidate is near enough to be a likely slip. */
typedef struct {
    const char *typed;
    const char *nearest;
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *candidate);
