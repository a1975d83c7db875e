/* The correlation that two distributions have under a Gaussian copula.

   Each is a rising function of its normal score, and so a series of Hermite polynomials. By
   Mehler's formula, scores with correlation r give a1 b1 r + a2 b2 r^2 + ... */
#pragma once

#include <glib.h>

#include "model/fit/curve.h"

typedef struct {
    Curve value; /* of the score */
    Curve exp;
    Curve normal_cdf;
    bool by_rank; /* values count only by their order, and equal ones share the middle rank */
} MarginalSpec;

typedef struct Marginal Marginal;

Marginal *marginal_of_normal(void);

/* Returns NULL if the tails are so heavy that the variance is out of reach. */
Marginal *marginal_new(const MarginalSpec *spec);
void marginal_free(Marginal *marginal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Marginal, marginal_free)

typedef struct {
    double mean;
    double sd;
} Moments;

const Moments *marginal_moments(const Marginal *marginal);

/* The least (side -1) or greatest (side 1) correlation that score_correlation() can match. */
double correlation_limit(const Marginal *a, const Marginal *b, int side);

/* The correlation of scores that gives the one wanted, within 2e-5; or NaN if there is none. */
double score_correlation(const Marginal *a, const Marginal *b, double wanted);
