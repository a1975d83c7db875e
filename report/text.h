/* Text and numbers as people read them. Every result is newly allocated. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

/* Takes any bytes, and spells out those that a terminal would act on. The first keeps newlines
   and tabs. */
char *text_safe(const char *text);
char *text_safe_line(const char *text);

/* Likewise, for an HTML page. */
char *text_html(const char *text);

/* A JSON string made safe for one line, or `otherwise` for any other value. */
char *text_of_json(const json_t *value, const char *otherwise);

/* The columns that safe text takes in a terminal. */
size_t text_width(const char *text);

/* "134,217,728" */
char *text_count(uint64_t count);

/* "0.11 s", "3 min 20 s", "2 h 5 min" */
char *text_duration(double seconds);

/* "3.1416 +/- 0.0032": an output of a result, with half the width of its interval. */
char *text_estimate(const json_t *output);

/* The value down to the second significant digit of `error`, or in full if that is not above 0. */
char *text_rounded(double value, double error);
