/* A bell is a normal density with independent coordinates, fitted to weighted points.

   One that is narrower than the standard normal would give far points unbounded weight. So it
   stands for a mixture of itself and a broad twin, whose sds are at least 1. */
#pragma once

#include <glib.h>

#include "adapt/numbers.h"

typedef struct {
    const double *at;
    double weight;
    double log_weight; /* before it was tempered */
} Point;

/* Some points, which it does not own. */
typedef struct {
    Point *points;
    size_t count;
    uint32_t dimensions;
} Cloud;

double cloud_weight(Cloud cloud);
double cloud_effective_count(Cloud cloud);

/* Sets the weights from their logarithms, as `temper` does. Returns whether that changed them. */
bool cloud_temper(Cloud cloud, double wanted);

/* The weighted mean and variance of each coordinate. */
void cloud_moments(Cloud cloud, double *means, double *variances);

#define TWIN_SHARE 0.4

typedef struct {
    uint32_t dimensions;
    double *means;
    double *sds;
    double *broad_sds;
    bool has_twin;
    double log_heights[2]; /* of itself and of its twin, at their middle */
} Bell;

/* Around the origin. */
Bell bell_round(uint32_t dimensions, double sd);

/* Keeps the standard normal's 0 and 1 wherever the points do not show otherwise, as the noise of a
   hundred estimates would spoil the weights. */
Bell bell_fit(Cloud cloud);

/* For points drawn `spread` times as widely as the standard normal: a bell of unit sds, at the side
   of the cloud that faces the origin. */
Bell bell_fit_near_side(Cloud cloud, double spread);

Bell bell_widened(const Bell *bell, double factor);
void bell_clear(Bell *bell);

void bell_draw(const Bell *bell, Random *random, double *point);

/* Its density over that of the standard normal. */
double bell_ratio(const Bell *bell, const double *point);
