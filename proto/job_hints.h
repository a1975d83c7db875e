/* jansson says what it expected. This says what the writer probably did. */
#pragma once

#include <jansson.h>

/* The end of a message about the fault in the text, or "". */
const char *job_hint_for(const json_error_t *fault, const char *text);
