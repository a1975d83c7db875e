/* GSL's distributions, for ../../distributions: draws, added up with their squares. */
#include <gsl/gsl_randist.h>

#include "gsl_xoshiro.h"

#define DRAWS(name, value)                                                    \
    static Sums name##_draws(int64_t n, uint64_t seed) {                      \
        gsl_rng *r = gsl_rng_alloc(&xoshiro);                                 \
        gsl_rng_set(r, seed);                                                 \
        gsl_ran_discrete_t *table = gsl_ran_discrete_preproc(100, ramp);      \
        double sum = 0, squares = 0;                                          \
        for (int64_t i = 0; i < n; i++) {                                     \
            double f = value;                                                 \
            sum += f, squares += f * f;                                       \
        }                                                                     \
        gsl_ran_discrete_free(table);                                         \
        gsl_rng_free(r);                                                      \
        return sums(n, sum, squares);                                         \
    }

static double ramp[100];

#define ALL(X)                                                                \
    X(uniform, gsl_rng_uniform(r))                                            \
    X(normal, gsl_ran_gaussian_ziggurat(r, 1))                                \
    X(normal_truncated, gsl_ran_ugaussian_tail(r, 2))                         \
    X(lognormal, exp(gsl_ran_gaussian_ziggurat(r, 0.5)))                      \
    X(exponential, gsl_ran_exponential(r, 1))                                 \
    X(student_t, gsl_ran_tdist(r, 5))                                         \
    X(gamma, gsl_ran_gamma(r, 2.5, 1))                                        \
    X(gamma_small, gsl_ran_gamma(r, 0.3, 1))                                  \
    X(gamma_random, gsl_ran_gamma(r, gsl_ran_flat(r, 1, 4), 1))               \
    X(chi_squared, gsl_ran_chisq(r, 4))                                       \
    X(beta, gsl_ran_beta(r, 2, 5))                                            \
    X(pert, 4 * gsl_ran_beta(r, 2, 4))                                        \
    X(weibull, gsl_ran_weibull(r, 1, 1.5))                                    \
    X(pareto, gsl_ran_pareto(r, 5, 1))                                        \
    X(gumbel, gsl_ran_gumbel1(r, 1, 1))                                       \
    X(cauchy, gsl_ran_cauchy(r, 1))                                           \
    X(laplace, gsl_ran_laplace(r, 1))                                         \
    X(logistic, gsl_ran_logistic(r, 1))                                       \
    X(bernoulli, gsl_ran_bernoulli(r, 0.3))                                   \
    X(binomial, gsl_ran_binomial(r, 0.3, 100))                                \
    X(poisson, gsl_ran_poisson(r, 10))                                        \
    X(poisson_large, gsl_ran_poisson(r, 1e6))                                 \
    X(poisson_random, gsl_ran_poisson(r, gsl_ran_flat(r, 10, 30)))            \
    X(geometric, gsl_ran_geometric(r, 0.1))                                   \
    X(negative_binomial, gsl_ran_negative_binomial(r, 0.5, 10))               \
    X(integer, gsl_rng_uniform_int(r, 365) + 1)                               \
    X(categorical, gsl_ran_discrete(r, table) + 1)                            \
    X(empirical, ramp[gsl_rng_uniform_int(r, 100)])

ALL(DRAWS)

#define ENTRY(name, ...) {#name, name##_draws},
int main(int argc, char **argv) {
    for (int i = 0; i < 100; i++) ramp[i] = i + 1;
    return serve((Workload[]){ALL(ENTRY){0}}, argv[1]);
}
