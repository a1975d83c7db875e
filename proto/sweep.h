/* A sweep: params that each take several values. Its points are all their combinations, with the
   last param changing fastest. A job with no sweep has one point. */
#pragma once

#include "proto/param.h"

enum { MOST_POINTS = 1000 };

typedef struct {
    Param *values; /* all of one name */
    size_t count;
} Swept;

/* Start it as zeros, and clear it whether or not it is read. */
typedef struct {
    Swept *params;
    size_t param_count;
} Sweep;

bool sweep_read(Sweep *sweep, const json_t *value, const char *what, GError **error);
void sweep_clear(Sweep *sweep);

size_t sweep_points(const Sweep *sweep);

/* The value that a swept param has at a point. */
const Param *sweep_value(const Sweep *sweep, size_t param, size_t point);

/* The point at which only that param differs, by having its value before. False if none does. */
bool sweep_point_before(const Sweep *sweep, size_t param, size_t point, size_t *before);

/* Of Param, which point into their sources: the swept ones, and those of `fixed` that are not. */
GArray *sweep_params(const Sweep *sweep, size_t point, const Param *fixed, size_t fixed_count);

/* The swept params at a point, as an object and as "K = 90, T = 1". */
json_t *sweep_point_json(const Sweep *sweep, size_t point);
char *sweep_point_text(const json_t *params);
