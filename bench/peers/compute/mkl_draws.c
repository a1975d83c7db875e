/* MKL's distributions, for ../../distributions: blocks of draws, added up with their squares.
   A name that ends in _2 is a second method. */
#include "mkl_streams.h"

#define DRAWS(name, type, fill, value)                                        \
    static Sums name##_draws(int64_t n, uint64_t seed) {                      \
        VSLStreamStatePtr s = seeded(seed);                                   \
        _Alignas(64) type x[BLOCK];                                           \
        _Alignas(64) double rates[BLOCK];                                     \
        double sum = 0, squares = 0;                                          \
        for (int64_t done = 0; done < n; done += BLOCK) {                     \
            if ((fill) != VSL_STATUS_OK) abort();                             \
            EACH(i, BLOCK) {                                                  \
                double f = value;                                             \
                sum += f, squares += f * f;                                   \
            }                                                                 \
        }                                                                     \
        return finish(s, n, sum, squares);                                    \
    }
#define REAL(function, method, ...) vdRng##function(VSL_RNG_METHOD_##method, s, BLOCK, x, __VA_ARGS__)
#define WHOLE(function, method, ...) viRng##function(VSL_RNG_METHOD_##method, s, BLOCK, x, __VA_ARGS__)
#define RATES vdRngUniform(VSL_RNG_METHOD_UNIFORM_STD, s, BLOCK, rates, 10, 30)

#define ALL(X)                                                                \
    X(uniform, double, REAL(Uniform, UNIFORM_STD, 0, 1), x[i])                \
    X(normal, double, REAL(Gaussian, GAUSSIAN_ICDF, 0, 1), x[i])              \
    X(lognormal, double, REAL(Lognormal, LOGNORMAL_ICDF, 0, 0.5, 0, 1), x[i]) \
    X(exponential, double, REAL(Exponential, EXPONENTIAL_ICDF, 0, 1), x[i])   \
    X(gamma, double, REAL(Gamma, GAMMA_GNORM, 2.5, 0, 1), x[i])               \
    X(gamma_small, double, REAL(Gamma, GAMMA_GNORM, 0.3, 0, 1), x[i])         \
    X(chi_squared, double, REAL(ChiSquare, CHISQUARE_CHI2GAMMA, 4), x[i])     \
    X(beta, double, REAL(Beta, BETA_CJA, 2, 5, 0, 1), x[i])                   \
    X(pert, double, REAL(Beta, BETA_CJA, 2, 4, 0, 4), x[i])                   \
    X(weibull, double, REAL(Weibull, WEIBULL_ICDF, 1.5, 0, 1), x[i])          \
    X(gumbel, double, REAL(Gumbel, GUMBEL_ICDF, 0, 1), -x[i])                 \
    X(cauchy, double, REAL(Cauchy, CAUCHY_ICDF, 0, 1), x[i])                  \
    X(laplace, double, REAL(Laplace, LAPLACE_ICDF, 0, 1), x[i])               \
    X(bernoulli, int, WHOLE(Bernoulli, BERNOULLI_ICDF, 0.3), x[i])            \
    X(binomial, int, WHOLE(Binomial, BINOMIAL_BTPE, 100, 0.3), x[i])          \
    X(poisson, int, WHOLE(Poisson, POISSON_PTPE, 10), x[i])                   \
    X(poisson_2, int, WHOLE(Poisson, POISSON_POISNORM, 10), x[i])             \
    X(poisson_large, int, WHOLE(Poisson, POISSON_PTPE, 1e6), x[i])            \
    X(poisson_large_2, int, WHOLE(Poisson, POISSON_POISNORM, 1e6), x[i])      \
    X(poisson_random, int, RATES + WHOLE(PoissonV, POISSONV_POISNORM, rates), x[i]) \
    X(geometric, int, WHOLE(Geometric, GEOMETRIC_ICDF, 0.1), x[i] + 1)        \
    X(negative_binomial, int, WHOLE(NegBinomial, NEGBINOMIAL_NBAR, 10, 0.5), x[i]) \
    X(integer, int, WHOLE(Uniform, UNIFORM_STD, 1, 366), x[i])

ALL(DRAWS)

#define ENTRY(name, ...) {#name, name##_draws},
int main(int argc, char **argv) { return serve((Workload[]){ALL(ENTRY){0}}, argv[1]); }
