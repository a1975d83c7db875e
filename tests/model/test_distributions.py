"""Distributions as users meet them: many samples through the whole program, and clear refusals."""
import math

import pytest

RAMP = list(range(1, 101))


def outputs(ulam, model, samples=1e6, **keys):
    return ulam.result({"model": model, "samples": samples, **keys})["outputs"]


def assert_mean(output, truth):
    assert abs(output["mean"] - truth) <= 5 * (output["stderr"] or 0) + 1e-12 * abs(truth)


# Each draw with its mean and variance. Those that start with a statement have random arguments.
MOMENTS = {
    "bounded": [
        ("triangular(0, 1, 4)", 5 / 3, 13 / 18),
        ("trapezoid(0, 1, 3, 4)", 2, 10 / 12),
        ("curvilinear_trapezoid(-1, 1, 0.5)", 0, 1 / 3 + 0.25 / 9),
        ("arcsine(-1, 1)", 0, 0.5),
        ("beta(2, 5)", 2 / 7, 10 / 392),
        ("beta(0.5, 0.5)", 0.5, 1 / 8),
        ("pert(0, 1, 4)", 4 / 3, 32 / 63),
    ],
    "tailed": [
        ("lognormal(mean=3, sd=1)", 3, 1),
        ("exponential(rate=2)", 0.5, 0.25),
        ("student_t(9, 1, 2)", 1, 36 / 7),
        ("gamma(shape=2.5, rate=2)", 1.25, 0.625),
        ("gamma(shape=0.3, scale=2)", 0.6, 1.2),
        ("chi_squared(4)", 4, 8),
        ("weibull(2, 1)", math.sqrt(math.pi) / 2, 1 - math.pi / 4),
        ("pareto(9, 8)", 9, 9 / 7),
        ("gumbel(mean=5, sd=2)", 5, 4),
        ("laplace(1, 2)", 1, 8),
        ("logistic(1, 2)", 1, 4 * math.pi**2 / 3),
    ],
    "counts": [
        ("bernoulli(0.3)", 0.3, 0.21),
        ("integer(1, 6)", 3.5, 35 / 12),
        ("binomial(100, 0.7)", 70, 21),
        ("poisson(10)", 10, 10),
        ("poisson(1e12)", 1e12, 1e12),
        ("geometric(0.2)", 5, 20),
        ("negative_binomial(mean=10, sd=5)", 10, 25),
        ("categorical([1, 0, 3])", 2.5, 0.75),
        ("categorical(ramp)", 67, 561),
        ("empirical(ramp * 2)", 101, 3333),
    ],
    "random arguments": [
        ("k ~ uniform(0.5, 3.5); X ~ gamma(shape=k, scale=1)", 2, 2.75),
        ("k ~ uniform(0, 30); X ~ poisson(k)", 15, 90),
        ("p ~ uniform(0, 1); X ~ binomial(60, p)", 30, 310),
        ("k ~ uniform(0, 50); t ~ gamma(shape=1, scale=1, lower=k); X = t - k", 1, 1),
        ("w[2] ~ uniform(0, 1); X ~ categorical(w)", 1.5, 0.25),
    ],
}


def moments_model(group):
    for i, (draw, mean, _) in enumerate(MOMENTS[group]):
        yield (draw if "~" in draw else "X ~ " + draw).replace("X", f"x{i}")
        yield f"output first{i} = x{i} - {mean}; output second{i} = (x{i} - {mean})^2"


@pytest.mark.parametrize("group", MOMENTS)
def test_means_and_variances(ulam, group):
    found = outputs(ulam, list(moments_model(group)), 2e7, params={"ramp": RAMP})
    for i, (_, _, variance) in enumerate(MOMENTS[group]):
        assert_mean(found[f"first{i}"], 0)
        assert_mean(found[f"second{i}"], variance)


@pytest.mark.parametrize("group", MOMENTS)
def test_every_device_draws_the_same(ulam, group):
    job = {"model": list(moments_model(group)), "params": {"ramp": RAMP}, "samples": 50000}
    assert len({ulam.result(job, "--device", name)["digest"] for name in ("cpu", "interpreter")}) == 1


@pytest.mark.parametrize("group", ["bounded", "tailed", "counts"])
def test_sobol_points_keep_their_advantage(ulam, group):
    samples = 2**17
    found = outputs(ulam, list(moments_model(group)), samples, params={"ramp": RAMP}, sampler="sobol")
    for i, (_, _, variance) in enumerate(MOMENTS[group]):
        assert_mean(found[f"first{i}"], 0)
        assert (found[f"first{i}"]["stderr"] or 0) < math.sqrt(variance / samples) / 5


@pytest.mark.parametrize("draw", ["beta(2, 5)", "poisson(3)", "normal(0, 1, lower=0)", "cauchy(0, 1)"])
def test_fixed_refuses_what_it_cannot_draw(ulam, draw):
    job = {"model": f"x ~ {draw}; output x", "arithmetic": "fixed"}
    assert "not available under `fixed`" in ulam.refusal("run", "-", job=job)


def test_truncated_normals_far_out(ulam):
    found = outputs(ulam, [
        "a ~ normal(0, 1, lower=9); b ~ normal(0, 1, lower=100, upper=101)",
        "c ~ normal(0, 1, upper=-9); d ~ normal(0, 1, lower=-101, upper=-100)",
        "output a; output b; output c; output d"])
    for name, truth in {"a": 9.108523, "b": 100.009998, "c": -9.108523, "d": -100.009998}.items():
        assert_mean(found[name], truth)


def test_exponential_tails_beyond_underflow(ulam):
    found = outputs(ulam, [
        "a ~ laplace(0, 1, lower=1000); b ~ logistic(0, 1, upper=-1000)",
        "c ~ gumbel(loc=0, scale=1, lower=1000); d ~ gumbel(loc=0, scale=1, upper=-1000)",
        "output a; output b; output c; output d"], 1e5)
    for name, truth in {"a": 1001, "b": -1001, "c": 1001, "d": -1000}.items():
        assert_mean(found[name], truth)


def test_distributions_with_no_spread_are_constants(ulam):
    draws = ["normal(5, 0)", "normal(5, 0, lower=0)", "lognormal(mean=5, sd=0)", "uniform(5, 5)",
             "triangular(5, 5, 5)", "pert(5, 5, 5)", "student_t(3, 5, 0)", "binomial(5, 1)",
             "integer(5, 5)", "empirical([5])", "categorical([0, 0, 0, 0, 1, 0])"]
    model = [f"x{i} ~ {draw}; output x{i}" for i, draw in enumerate(draws)]
    model.append("a ~ poisson(0); b ~ geometric(1); c ~ binomial(0, 0.5); output y = a + 5 * b + c")
    for output in outputs(ulam, model, 1e4).values():
        assert (output["min"], output["max"]) == (5, 5)


def test_a_weight_of_zero_is_never_drawn(ulam):
    weights = [i % 3 * i for i in range(300)]
    model = "k ~ categorical(w); output barred = w[k] == 0; output k"
    found = outputs(ulam, model, 1e7, params={"w": weights})
    assert found["barred"]["mean"] == 0
    assert_mean(found["k"], sum((i + 1) * w for i, w in enumerate(weights)) / sum(weights))


def test_wide_integers_use_their_last_bits(ulam):
    found = outputs(ulam, "k ~ integer(0, 2^53 - 1); output odd = k % 2; output third = k % 3 == 0")
    assert_mean(found["odd"], 1 / 2)
    assert_mean(found["third"], 1 / 3)


@pytest.mark.parametrize("times", [[2], [0, 0.5, 0.5, 2, 3], [(i / 10) ** 2 for i in range(1, 38)]])
def test_brownian_increments_are_independent_normals(ulam, times):
    model = ["w ~ brownian(t); before = 0; steps = zeros(len(t))",
             "for i in 1..len(t) { steps[i] = w[i] - before; before = w[i] }",
             "output square = steps^2; output with_end = steps * before"]
    found = outputs(ulam, model, params={"t": times})
    for i, (start, end) in enumerate(zip([0] + times, times), 1):
        assert_mean(found[f"square[{i}]"], end - start)
        assert_mean(found[f"with_end[{i}]"], end - start)


def test_percentiles_error_factors_and_readings_mean_what_they_say(ulam):
    half_width = 2.7764451052 * math.sqrt(2.5 / 5)  # Student's 97.5% point for 4 degrees of freedom
    found = outputs(ulam, [
        "a ~ normal(p10=-1, p90=7); b ~ lognormal(p90=50, p10=2)",
        "c ~ lognormal(median=1e-3, error_factor=10)",
        "d ~ readings(1e9 + [5, 1, 3, 2, 4]); cut ~ readings([5, 1, 3, 2, 4], lower=3)",
        "output below = [a < -1, a < 7, b < 2, b < 50, c < 1e-4, c < 1e-3, c < 1e-2,",
        f"                d < 1e9 + 3 - {half_width}, d < 1e9 + 3, cut < 3 + {half_width}]"])
    for i, share in enumerate([0.1, 0.9, 0.1, 0.9, 0.05, 0.5, 0.95, 0.025, 0.5, 0.95], 1):
        assert_mean(found[f"below[{i}]"], share)


@pytest.mark.parametrize("draw, message", [
    ("normal(5, -1)", "`sd` of 0 or more"),
    ("lognormal(100, 1)", "`lognormal(mean=, sd=)` or `lognormal(mu=, sigma=)`"),
    ("gamma(2, 3)", "`gamma(shape=, scale=)` or `gamma(shape=, rate=)`"),
    ("weibull(2, 1, lowr=1)", "did you mean `lower`"),
    ("normal(0, 1, 2)", "one argument too many"),
    ("normal(0, 1, lower=2, upper=1)", "`lower` must be below `upper`"),
    ("uniform(0, 1, lower=2)", "some probability between"),
    ("weibull(2, 1, upper=-1)", "some probability between"),
    ("beta(2, 2, lower=1)", "some probability between"),
    ("poisson(3, lower=1)", "has no argument `lower`"),
    ("triangular(0, 5, 4)", "min <= mode <= max"),
    ("binomial(2.5, 0.5)", "a whole number"),
    ("negative_binomial(mean=9, sd=3)", "use `poisson`"),
    ("categorical([1, -1, 2])", "weights of 0 or more"),
    ("categorical([0, 0])", "sum above 0"),
    ("categorical(3)", "takes a vector"),
    ("brownian([1, 3, 2])", "never go back"),
    ("normal(men=1)", "did you mean `mean`"),
    ("normal(p10=1)", "needs its argument `p90`"),
    ("normal(mean=1, p90=3)", "`normal(p10, p90)` has no argument `mean`"),
    ("normal(p10=3, p90=1)", "p10 <= p90"),
    ("lognormal(p10=0, p90=1)", "0 < p10"),
    ("lognormal(median=1, error_factor=0.5)", "`error_factor` of 1 or more"),
    ("lognormal(100)", "`lognormal(median=, error_factor=)`"),
    ("readings([1])", "at least two values"),
    ("normal(0, 1, score=1)", "has no argument `score`"),
])
def test_bad_arguments_are_refused(ulam, draw, message):
    refusal = ulam.refusal("run", "-", job={"model": ["y = 1", f"x ~ {draw}", "output x"]})
    assert message in refusal and "line 2" in refusal


def test_a_random_argument_out_of_range_fails_the_job(ulam):
    job = {"model": ["k ~ normal(1, 1)", "x ~ gamma(shape=k, scale=1)", "output x"]}
    assert "`shape` above 0" in ulam.result(job, status=1)["error"]
