"""`correlate`: the correlation asked for, with the distributions unchanged."""
import math

import pytest

from test_distributions import assert_mean, outputs


def equal_correlations(size, correlation):
    return [[1 if i == j else correlation for j in range(size)] for i in range(size)]


# Each with its mean and sd.
DRAWS = {
    "normal": ("normal(3, 2)", 3, 2),
    "uniform": ("uniform(0, 1)", 0.5, math.sqrt(1 / 12)),
    "lognormal": ("lognormal(mean=2, sd=1.5)", 2, 1.5),
    "gumbel": ("gumbel(mean=5, sd=2)", 5, 2),
    "gamma": ("gamma(shape=0.25, scale=2)", 0.5, 1),
    "half normal": ("normal(0, 1, lower=0)", math.sqrt(2 / math.pi), math.sqrt(1 - 2 / math.pi)),
    "bernoulli": ("bernoulli(0.2)", 0.2, 0.4),
    "poisson": ("poisson(4)", 4, 2),
    "binomial": ("binomial(25, 0.8)", 20, 2),
    "empirical": ("empirical([7, 1, 7, 1])", 4, 3),
}


@pytest.mark.parametrize("first, second, correlation", [
    ("normal", "normal", -0.9), ("uniform", "uniform", 0.5), ("lognormal", "gumbel", 0.8),
    ("gamma", "half normal", -0.3), ("bernoulli", "bernoulli", 0.9), ("poisson", "binomial", -0.7),
    ("empirical", "normal", 0.6),
])
def test_the_pearson_correlation_is_the_one_given(ulam, first, second, correlation):
    (a, a_mean, a_sd), (b, b_mean, b_sd) = DRAWS[first], DRAWS[second]
    found = outputs(ulam, [
        f"a ~ {a}; b ~ {b}; correlate(a, b, {correlation})",
        f"s = [(a - {a_mean}) / {a_sd}, (b - {b_mean}) / {b_sd}]",
        "output s; output square = s^2; output product = prod(s)"], 2e7)
    assert_mean(found["product"], correlation)
    for i in (1, 2):
        assert_mean(found[f"s[{i}]"], 0)
        assert_mean(found[f"square[{i}]"], 1)


def test_the_rank_correlation_is_the_one_given(ulam):
    found = outputs(ulam, [
        "k ~ uniform(1, 2); a ~ cauchy(0, 1); b ~ exponential(rate=k); c ~ bernoulli(0.5)",
        "correlate(a, b, rank=0.6); correlate(a, c, rank=-0.4)",
        "u = atan(a) / pi * sqrt(12); v = (0.5 - exp(-k * b)) * sqrt(12)",
        "output ab = u * v; output ac = u * (2 * c - 1); output bc = v * c"], 1e7)
    for name, truth in {"ab": 0.6, "ac": -0.4, "bc": 0}.items():
        assert_mean(found[name], truth)


def test_a_correlation_of_one_makes_draws_equal(ulam):
    found = outputs(ulam, [
        "a ~ normal(0, 1); b ~ normal(0, 1); correlate(a, b, 1); output normals = a - b",
        "g[2] ~ gamma(shape=2, scale=1); correlate(g, 1); output gammas = g[1] - g[2]"])
    assert all(output["min"] == output["max"] == 0 for output in found.values())


@pytest.mark.parametrize("joining", [
    "correlate([a, b, c], [[1, 0.9, 0.8], [0.9, 1, 0.7], [0.8, 0.7, 1]])",
    "correlate(a, b, 0.9); correlate(a, c, 0.8); correlate(c, b, 0.7)",
    "correlate(a, b, 0.9); other = 1; correlate([a, b], [c, c], [0.8, 0.7])",
])
def test_a_matrix_and_its_pairs_are_the_same(ulam, joining):
    found = outputs(ulam, ["a ~ normal(0, 1); b ~ normal(0, 1); c ~ normal(0, 1)", joining,
                           "output p = [a * b, a * c, b * c]"])
    for i, truth in enumerate([0.9, 0.8, 0.7], 1):
        assert_mean(found[f"p[{i}]"], truth)


@pytest.mark.parametrize("size", [3, 20, 100])
def test_an_array_takes_a_matrix(ulam, size):
    model = ["u[len(m)] ~ uniform(-sqrt(3), sqrt(3)); correlate(u, m); output total = sum(u)^2"]
    found = outputs(ulam, model, 2e5, params={"m": equal_correlations(size, 0.3)})
    assert_mean(found["total"], size + size * (size - 1) * 0.3)


def test_each_turn_of_a_loop_is_joined_afresh(ulam):
    found = outputs(ulam, [
        "x = 0; y = 0; n ~ poisson(30)",
        "for i in 1..n { a ~ normal(0, i^0); b ~ normal(0, 1); correlate(a, b, -0.5); x += a; y += b }",
        "output product = x * y"])
    assert_mean(found["product"], -15)


def test_the_correlation_of_a_pair_may_vary(ulam):
    found = outputs(ulam, [
        "total = 0",
        "for i in 1..50 { z[2] ~ normal(0, 1); correlate(z, rho[i]); total += prod(z) }",
        "r ~ uniform(0, 1); u ~ uniform(-1, 1); v ~ uniform(-1, 1); correlate(u, v, rank=r)",
        "output total; output ranks = 3 * u * v"], params={"rho": [i / 50 for i in range(50)]})
    assert_mean(found["total"], 24.5)
    assert_mean(found["ranks"], 0.5)


def test_arrays_and_paths_pair_element_by_element(ulam):
    found = outputs(ulam, [
        "a[40] ~ normal(0, 1); b[40] ~ normal(0, 1); correlate(a, b, 0.5)",
        "v ~ brownian([1, 2, 4]); w ~ brownian([1, 2, 4]); correlate(v, w, -0.5)",
        "output sums = sum(a) * sum(b); output paths = v * w[2]"], 3e5)
    for name, truth in {"sums": 20, "paths[1]": -0.5, "paths[2]": -1, "paths[3]": -1}.items():
        assert_mean(found[name], truth)


@pytest.mark.parametrize("model, message", [
    ("u[5] ~ normal(0, 1); correlate(u, five)", "impossible: its smallest eigenvalue is -1"),
    ("u[3] ~ uniform(0, 1); correlate(u, -0.5)", "impossible for a Gaussian copula"),
    ("c ~ normal(0, 1); correlate(a, b, 0.9); correlate(b, c, 0.9)", "has correlation 0"),
    ("u[2] ~ exponential(rate=1); correlate(u, -0.7)", "allow from -0.6449 to 1"),
    ("c ~ cauchy(0, 1); correlate(a, c, 0.5)", "use `rank=`"),
    ("k ~ uniform(1, 2); c ~ exponential(rate=k); correlate(a, c, 0.5)", "only with `rank=`"),
    ("correlate(a, b, 1.5)", "between -1 and 1"),
    ("correlate(a, a, 0.5)", "with itself"),
    ("correlate(a, b, 0.5); correlate(b, a, 0.2)", "given twice"),
    ("c = 2 * a; correlate(a, b, 0.5)", "`a` is used here"),
    ("c = 2; correlate(a, c, 0.5)", "`c` is not one"),
    ("correlate(a, d, 0.5)", "`d` is not defined"),
    ("r ~ uniform(0, 1); c ~ uniform(0, 1); correlate(a, c, r)", "it needs `rank=`"),
    ("r ~ uniform(0, 1); correlate([a, b], [[1, r], [r, 1]])", "the same for every sample"),
    ("r ~ uniform(0, 1); if r < 0.5 { correlate(a, b, 0.5) }", "in the same block"),
    ("correlate([a, b], [[1, 0.5], [0.4, 1]])", "symmetric"),
    ("correlate([a, b], [[4, 0.5], [0.5, 1]])", "1 on its diagonal"),
    ("correlate([a, b], five)", "need a 2 by 2 matrix"),
    ("w ~ brownian([1]); correlate(w, a, 0.5)", "only with another"),
    ("c = correlate(a, b, 0.5)", "on a line of its own"),
])
def test_what_cannot_be_joined_is_refused(ulam, model, message):
    job = {"model": ["a ~ normal(0, 1); b ~ normal(0, 1)", model, "output y = a + b"],
           "params": {"five": equal_correlations(5, -0.5)}}
    refusal = ulam.refusal("run", "-", job=job)
    assert message in refusal and "line 2" in refusal
