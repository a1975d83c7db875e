/* The quantiles of a log-concave density, by numerical integration. Each tail is added up from its
   own end, so that small probabilities keep their precision. */
#pragma once

#include <glib.h>

#include "model/fit/curve.h"

typedef struct {
    Curve log_density; /* up to a constant; concave, and greatest at 0 */
    Curve exp;
    double low; /* the density is cut off at these two, which may be infinite */
    double high;
} Density;

typedef struct Quantiles Quantiles;

/* Returns NULL if the density is too extreme for f64. */
Quantiles *quantiles_new(const Density *density);
void quantiles_free(Quantiles *quantiles);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Quantiles, quantiles_free)

/* The point that has this share of the probability below it (side -1) or above it (side 1). */
double quantile_of_tail(const Quantiles *quantiles, double share, int side);
