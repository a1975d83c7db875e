/* The true distributions, from GSL or from their definitions. */
#pragma once

typedef struct {
    const char *name;
    const char *parameters[4];
    /* P(X <= x) for side -1, and P(X > x) for side 1. */
    double (*tail)(double x, const double *arguments, int side);
    bool is_whole;
} Reference;

extern const Reference UNIFORM, NORMAL, FAR_NORMAL, LOGNORMAL_BY_MOMENTS, LOGNORMAL,
    EXPONENTIAL_BY_RATE, EXPONENTIAL, TRIANGULAR, TRAPEZOID, CURVILINEAR, ARCSINE, STUDENT, GAMMA,
    GAMMA_BY_RATE, CHI_SQUARED, BETA, PERT, WEIBULL, PARETO, GUMBEL, GUMBEL_BY_MOMENTS, CAUCHY,
    LAPLACE, LOGISTIC, BERNOULLI, BINOMIAL, POISSON, GEOMETRIC, NEGATIVE_BINOMIAL, INTEGER;
