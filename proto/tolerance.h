/* How well a job wants to know its figures. stopping.h holds a tally against it. */
#pragma once

#include "base/outputs.h"
#include "proto/value.h"

typedef enum {
    FIGURE_MEAN,
    FIGURE_SD,
    FIGURE_QUANTILES,
    FIGURE_COVERAGE,
    FIGURE_SENSITIVITY,
    FIGURE_COUNT
} Figure;

/* Start it as zeros, which is none, and clear it whether or not it is read. */
typedef struct {
    double absolute; /* each of these is 0 if not given; any that is given will do */
    double relative;
    uint32_t digits;
    bool judges[FIGURE_COUNT];
    bool narrowed;  /* the job named the figures */
    char **outputs; /* NULL for all */
} Tolerance;

bool tolerance_read(Tolerance *tolerance, const json_t *value, const char *what, GError **error);
void tolerance_clear(Tolerance *tolerance);

bool tolerance_is_given(const Tolerance *tolerance);
bool tolerance_covers(const Tolerance *tolerance, const Output *output);

/* The half-width allowed for a figure of this value, of an output with this sd. */
double tolerance_allowed(const Tolerance *tolerance, double value, double sd);
