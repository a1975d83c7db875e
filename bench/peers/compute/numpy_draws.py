"""NumPy's distributions, for ../../distributions: SFC64, its fastest generator, in cache-sized chunks."""
import sys

import numpy as np

from harness import serve

N = 16384
RAMP = np.arange(1.0, 101)
DRAWS = {
    "uniform": lambda r: r.random(N),
    "normal": lambda r: r.standard_normal(N),
    "lognormal": lambda r: np.exp(r.normal(0, 0.5, N)),
    "exponential": lambda r: r.standard_exponential(N),
    "triangular": lambda r: r.triangular(0, 1, 4, N),
    "trapezoid": lambda r: r.uniform(0, 1, N) + r.uniform(0, 3, N),
    "curvilinear_trapezoid": lambda r: r.uniform(0.9, 1.1, N) * r.uniform(-1, 1, N),
    "arcsine": lambda r: np.sin(r.uniform(-np.pi / 2, np.pi / 2, N)),
    "student_t": lambda r: r.standard_t(5, N),
    "gamma": lambda r: r.standard_gamma(2.5, N),
    "gamma_small": lambda r: r.standard_gamma(0.3, N),
    "gamma_random": lambda r: r.standard_gamma(r.uniform(1, 4, N)),
    "chi_squared": lambda r: r.chisquare(4, N),
    "beta": lambda r: r.beta(2, 5, N),
    "pert": lambda r: 4 * r.beta(2, 4, N),
    "weibull": lambda r: r.standard_exponential(N) ** (1 / 1.5),
    "pareto": lambda r: np.exp(r.exponential(1 / 5, N)),
    "gumbel": lambda r: -np.log(r.standard_exponential(N)),
    "cauchy": lambda r: np.tan(r.uniform(-np.pi / 2, np.pi / 2, N)),
    "laplace": lambda r: r.standard_exponential(N) - r.standard_exponential(N),
    "logistic": lambda r: np.log(1 / r.random(N) - 1),
    "bernoulli": lambda r: r.random(N) < 0.3,
    "binomial": lambda r: r.binomial(100, 0.3, N),
    "poisson": lambda r: r.poisson(10, N),
    "poisson_large": lambda r: r.poisson(1e6, N),
    "poisson_random": lambda r: r.poisson(r.uniform(10, 30, N)),
    "geometric": lambda r: r.geometric(0.1, N),
    "negative_binomial": lambda r: r.negative_binomial(10, 0.5, N),
    "integer": lambda r: r.integers(1, 366, N, np.int32),
    "categorical": lambda r: r.choice(RAMP, N, p=RAMP / RAMP.sum()),
    "empirical": lambda r: r.choice(RAMP, N),
    "brownian": lambda r: r.normal(0, 0.25, (16, N)).cumsum(axis=0).max(axis=0),
}


def draws(n, seed):
    rng, total, squares = np.random.Generator(np.random.SFC64(seed)), 0, 0
    for _ in range(n // N):
        f = draw(rng).astype(float, copy=False)
        total, squares = total + f.sum(), squares + f @ f
    return n, total, squares


if sys.argv[1] not in DRAWS:
    sys.exit("unknown workload")
draw, sys.argv[1] = DRAWS[sys.argv[1]], "draws"
serve(draws)
