/* Numbers as users type them and as they are shown, whatever the locale. */
#pragma once

#include <stdint.h>

/* A whole number in decimal, exactly: "1000000", "1e6" or "2.5e6". */
bool number_parse_whole(const char *text, uint64_t *number);

/* A finite decimal number. A typeset minus sign counts as one. */
bool number_parse(const char *text, double *number);

/* The shortest text that reads back as the same double. Newly allocated. */
char *number_text(double number);

/* 1, 2 or 5 times a power of ten, for the edges of bins and the ticks of plots. */
typedef struct {
    int digit;
    int power;
} RoundStep;

/* The least that is no less than a positive, finite number. */
RoundStep round_step_from(double least);

/* The double nearest to a whole multiple of the step. */
double round_step_times(RoundStep step, double multiple);
