"""`rare` and `vegas`, against closed forms. methods_test.c has their calibration."""
import csv
import io
import math

import pytest

TAIL = "x ~ normal(10, 2); output y = x > 22"
PEAK = "u[2] ~ uniform(0, 1); output y = exp(-200 * sum((u - 0.5)^2)) * 200 / pi"


def beyond(score):
    return math.erfc(score / math.sqrt(2)) / 2


def density(score):
    return math.exp(-score * score / 2) / math.sqrt(2 * math.pi)


def run(ulam, method, model, *words, status=0, **keys):
    return ulam.result({"model": model, "method": method, "samples": 2**17, **keys}, *words, status=status)


def assert_near(output, truth, error=0.03):
    assert abs(output["mean"] - truth) <= 5 * output["stderr"]
    assert output["stderr"] <= error * abs(truth)


CASES = pytest.mark.parametrize("method, model, truth", [("rare", TAIL, beyond(6)), ("vegas", PEAK, 1)],
                                ids=["rare", "vegas"])


@CASES
@pytest.mark.parametrize("keys", [
    {"sampler": "philox"}, {"sampler": "mt19937"}, {"arithmetic": "f32"}, {"arithmetic": "f64"},
    {"sampler": "sobol"}, {"sampler": "sobol", "arithmetic": "mixed"},
], ids=str)
def test_any_sampler(ulam, method, model, truth, keys):
    result = run(ulam, method, model, **keys)
    assert_near(result["outputs"]["y"], truth)
    assert (result["method"], result["warnings"], result["samples"]) == (method, [], 2**17)


def test_a_grid_goes_through_the_map(ulam):
    output = run(ulam, "vegas", PEAK, sampler="grid", samples=256**2)["outputs"]["y"]
    assert (output["mean"], output["interval"]) == (pytest.approx(1, abs=5e-3), None)


@pytest.mark.parametrize("model, truth", [
    ("t ~ exponential(mean=1e6); output y = t < 1e-5", 1e-11),
    ("t ~ exponential(rate=1); output y = t > 25", math.exp(-25)),
    ("u ~ uniform(0, 1); output y = 5 * (u > 1 - 1e-9)", 5e-9),
    ("t ~ weibull(shape=2, scale=1); output y = t > 5", math.exp(-25)),
    ("k ~ poisson(2); output y = k >= 15",
     sum(math.exp(-2) * 2**k / math.factorial(k) for k in range(15, 60))),
    ("k ~ categorical([1, 1e-9, 1]); output y = k == 2", None),
    ("f[6] ~ bernoulli(1e-3); output y = sum(f) >= 3",
     sum(math.comb(6, k) * 1e-3**k * 0.999**(6 - k) for k in range(3, 7))),
    ("f[30] ~ bernoulli(1e-4); output y = (f[1] and f[30]) or (f[7] and f[8])", 2e-8),
    ("a ~ normal(0, 1); b ~ normal(0, 1); correlate(a, b, 0.5); output y = a + b > 6 * sqrt(3)", beyond(6)),
    ("x ~ normal(0, 1); if x > 0 { y = exp(x) > exp(6) } else { y = x < -6.1 }; output y = y",
     beyond(6) + beyond(6.1)),
    ("y = 0; for i in 1..20 { z ~ normal(0, 1); if z > 6 { y = 1; break } }; output y = y", 20 * beyond(6)),
    ("s = 0; for i in 1..64 { z ~ normal(0, 1); s += z }; output y = s > 48", beyond(6)),
    ("x[4] ~ normal(0, 1); output y = sum(x^2) > 40", 21 * math.exp(-20)),
], ids=lambda value: value if isinstance(value, str) else "")
def test_events_of_every_kind(ulam, model, truth):
    if truth is None:  # A sliver in the middle of a draw gives no hint, and must give no number either.
        assert "could not adapt" in run(ulam, "rare", model, status=1)["error"]
    else:
        assert_near(run(ulam, "rare", model)["outputs"]["y"], truth, error=0.05)


def test_a_draw_by_rejection_is_right_or_says_that_it_cannot_tell(ulam):
    model = "k ~ integer(2, 2); g ~ gamma(shape=k, scale=1); output y = g > 20"
    results = [run(ulam, "rare", model, seed=seed) for seed in range(1, 21)]
    declined = [result for result in results if result["outputs"]["y"]["stderr"] is None]
    assert len(declined) <= 6
    for result in results:
        if result in declined:
            assert "cannot be trusted" in result["warnings"][0]
        else:
            assert_near(result["outputs"]["y"], 21 * math.exp(-20), error=0.05)


def test_the_figures_are_the_models_own(ulam):
    model = [TAIL, "output safe = x < 21; output level = x; output fixed = 3"]
    outputs = run(ulam, "rare", model)["outputs"]
    assert outputs["y"]["sd"] == pytest.approx(math.sqrt(beyond(6)), rel=0.05)
    assert (outputs["y"]["min"], outputs["y"]["max"]) == (0, 1)
    assert 1000 < outputs["y"]["effective_samples"] < outputs["y"]["hits"]
    assert abs(1 - outputs["safe"]["mean"] - beyond(5.5)) < 5 * outputs["safe"]["stderr"] < 0.1 * beyond(5.5)
    assert_near(outputs["level"], 10)
    assert outputs["level"]["sd"] == pytest.approx(2, rel=0.05)
    assert (outputs["fixed"]["mean"], outputs["fixed"]["stderr"]) == (3, 0)


def test_the_failure_point_is_in_the_users_units(ulam):
    model = "r ~ normal(100, 3); s ~ normal(70, 4); idle ~ normal(5, 1); output y = s > r"
    point = run(ulam, "rare", model)["outputs"]["y"]["failure_point"]
    assert point == pytest.approx({"r": 89.2, "s": 89.2, "idle": 5}, abs=0.6)


def test_a_rare_condition(ulam):
    model = "x ~ exponential(rate=1); output y = x given x > 20; output far = x > 22 given x > 20"
    outputs = run(ulam, "rare", model, quantiles=[0.5, 0.9])["outputs"]
    assert_near(outputs["y"], 21)
    assert_near(outputs["far"], math.exp(-2))
    assert outputs["y"]["sd"] == pytest.approx(1, rel=0.05)
    assert outputs["y"]["failure_point"]["x"] == pytest.approx(20, abs=0.3)
    for level, (low, high) in outputs["y"]["quantile_intervals"].items():
        assert abs(outputs["y"]["quantiles"][level] - 20 + math.log(1 - float(level))) < high - low < 0.2


def test_a_quantile_far_in_the_tail(ulam):
    model = "x ~ exponential(rate=1); output x = x; output y = x > 20"
    output = run(ulam, "rare", model, quantiles=[0.5, 0.999999999])["outputs"]["x"]
    for level, (low, high) in output["quantile_intervals"].items():
        assert abs(output["quantiles"][level] + math.log(1 - float(level))) < high - low < 0.2
    assert output["tail_means"]["0.999999999"] == pytest.approx(1 + 9 * math.log(10), abs=0.1)


def test_vegas_with_conditions_quantiles_and_a_large_offset(ulam):
    model = "z ~ normal(0, 1); output big = 1e12 + z; output y = z given z > 3.5"
    outputs = run(ulam, "vegas", model, coverage=0.95)["outputs"]
    assert_near(outputs["big"], 1e12, error=1e-13)
    assert_near(outputs["y"], density(3.5) / beyond(3.5))
    assert [limit - 1e12 for limit in outputs["big"]["symmetric"]] == pytest.approx([-1.96, 1.96], abs=0.05)


def test_strata_beat_the_map_alone(ulam):
    output = run(ulam, "vegas", PEAK, samples=1e6)["outputs"]["y"]
    alone = math.sqrt(1 / output["effective_samples"] - 1e-6)
    assert_near(output, 1, error=alone / 2)


@pytest.mark.parametrize("method, model, truth", [
    ("rare", "x ~ normal(0, 1); w ~ normal(0, 1); output y = x + 0 * sqrt(w) > 6", beyond(6)),
    ("vegas", "u ~ uniform(-1, 1); output y = exp(-100 * sqrt(u)^2)", 0.01),
], ids=["rare", "vegas"])
def test_invalid_samples(ulam, method, model, truth):
    assert_near(run(ulam, method, model, on_invalid="skip")["outputs"]["y"], truth, error=0.05)
    error = run(ulam, method, model, status=1)["error"]
    job = {"model": model, "method": method}
    replay = ulam.json("replay", "-", "--sample", error.split()[1], job=job)
    assert replay["error"] and all(f"{name} = {value!r}" in error for name, value in replay["inputs"].items())


def test_each_point_of_a_sweep_adapts_by_itself(ulam):
    result = run(ulam, "rare", "x ~ normal(0, 1); output y = x > k", sweep={"k": [0, 4, 7]})
    for point in result["points"]:
        assert_near(point["outputs"]["y"], beyond(point["params"]["k"]))
        assert point["adaptation"]["rounds"] > 2


@CASES
def test_one_digest_any_way_and_after_an_extension(ulam, every_way, method, model, truth):
    keys = {"quantiles": [0.5]}
    digests = {run(ulam, method, model, *way, samples=30001, **keys)["digest"] for way in every_way}
    run(ulam, method, model, "--db", "kept.db", samples=5000, **keys)
    extended = run(ulam, method, model, "--db", "kept.db", samples=30001, **keys)
    assert digests == {extended["digest"]}
    assert extended["outputs"] == run(ulam, method, model, samples=30001, **keys)["outputs"]


@CASES
def test_one_digest_across_restarts_and_workers(ulam, cluster, method, model, truth):
    job = {"model": model, "method": method, "samples": 2e7}
    server = cluster.serve("--no-worker")
    slow = cluster.worker("slow", "--device", "interpreter", "--threads", 1)
    number = cluster.submit(job)
    for _ in "in the rounds", "after them":
        server.kill()
        server.wait()
        server = cluster.serve("--no-worker")
        cluster.wait_for_work(number, "slow")
        cluster.ask("pause", number)  # which saves it
        cluster.ask("resume", number)
    samples = cluster.call("GET", f"/v1/jobs/{number}/samples?first=5&count=1")
    assert samples["outputs"]["y"] == [ulam.json("replay", "-", "--sample", 5, job=job)["outputs"]["y"]]
    slow.kill()
    cluster.worker("fast")
    result, alone = cluster.result(number), ulam.result(job)
    assert (result["digest"], result["outputs"]) == (alone["digest"], alone["outputs"])


@pytest.mark.parametrize("method", ["rare", "vegas"])
def test_covariance(ulam, method):
    model = "a ~ normal(5, 1); b ~ normal(0, 1); output x = a; output y = a + b; output far = a > 7"
    covariance = run(ulam, method, model, covariance=True, samples=1e6)["covariance"]
    assert (covariance["x"]["y"], covariance["x"]["far"]) == pytest.approx((1, density(2)), rel=0.03)


CLOSE_EVENTS = "x ~ normal(0, 1); output y = x > k; output known = x > 6"


def test_a_control(ulam):
    result = run(ulam, "rare", CLOSE_EVENTS, params={"k": 6.01}, controls={"y": {"known": beyond(6)}})
    assert_near(result["outputs"]["y"], beyond(6.01))
    assert result["outputs"]["y"]["variance_reduction"] > 3


def test_a_derived_value_and_a_difference(ulam):
    result = run(ulam, "rare", CLOSE_EVENTS, params={"k": 6.01}, derived={"ratio": "y / known"})
    assert_near(result["derived"]["ratio"], beyond(6.01) / beyond(6))
    points = run(ulam, "rare", CLOSE_EVENTS, sweep={"k": [6, 6.2]})["points"]
    assert_near(points[1]["outputs"]["y"]["differences"]["k"], beyond(6.2) - beyond(6))


def test_a_derivative_and_a_budget(ulam):
    model = "z ~ normal(0, 1); y = max(z - k, 0); output slope = derivative(y, k); output sum = z + k"
    outputs = run(ulam, "vegas", model, params={"k": 3})["outputs"]
    assert_near(outputs["slope"], -beyond(3))
    model = "a ~ normal(1, 3); b ~ normal(1, 4); output y = a + b"
    output = run(ulam, "vegas", model, gum=True, samples=1e6)["outputs"]["y"]
    assert (output["gum"]["uncertainty"], output["sd"]) == pytest.approx((5, 5), rel=0.01)


@CASES
def test_a_tolerance(ulam, method, model, truth):
    result = run(ulam, method, model, samples=1e9, tolerance={"relative": 0.005})
    assert result["stopped_by"] == "tolerance"
    assert_near(result["outputs"]["y"], truth, error=0.003)


@pytest.mark.parametrize("method, model, message", [
    ("rare", "x ~ normal(0, 1); output y = x * x < -1", "no region was found in which `y` holds"),
    ("rare", "x ~ normal(0, 1); output y = x > 9.3", "further out than draws are right"),
    ("vegas", "u[4] ~ uniform(0, 1); output y = sum((u - 0.3)^2) < 1e-6", "too narrow to be found"),
    ("vegas", "x ~ cauchy(0, 1); output y = x^2", "a handful of points"),
    ("rare", "x ~ normal(0, 1); while x > -99 { }; output y = x > 6", "does not end"),
])
def test_a_failed_adaptation_gives_no_number(ulam, method, model, message):
    result = run(ulam, method, model, status=1, loop_limit=1000)
    assert message in result["error"] and result["outputs"] == {}


@pytest.mark.parametrize("method, model, samples", [
    ("rare", TAIL, 40), ("vegas", PEAK, 20)])
def test_uneven_weights_give_no_interval(ulam, method, model, samples):
    result = run(ulam, method, model, samples=samples)
    assert result["outputs"]["y"]["interval"] is None
    assert "a few samples carry most of the weight" in result["warnings"][0]


def test_tables_reports_and_csv(ulam):
    job = {"model": TAIL, "method": "rare", "samples": 1e4}
    printed = ulam("run", "-", "--report", "report.html", job=job).stdout
    for text in printed, (ulam.folder / "report.html").read_text():
        assert "effective samples" in text and "at the likeliest failure" in text
    row = next(csv.DictReader(io.StringIO(ulam("run", "-", "--csv", job=job).stdout)))
    assert int(row["effective_samples"]) > 100
    assert float(row["failure_point_x"]) == pytest.approx(22, abs=0.1)
    assert "yes/no output" in ulam("check", "-", job=job).stdout


@pytest.mark.parametrize("keys, message", [
    ({"model": "x ~ normal(0, 1); output y = x"}, "needs an event to seek"),
    ({"model": "output y = 1"}, "this makes none"),
    ({"model": "x[1001] ~ normal(0, 1); output y = sum(x) > 200"}, "from 1 to 1000 draws"),
    ({"model": "x[101] ~ normal(0, 1); output y = x > 5"}, "up to 100 outputs"),
    ({"arithmetic": "fixed"}, "orders of magnitude"),
    ({"sampler": "grid"}, "no one grid fits"),
    ({"sensitivity": True}, "swaps inputs"),
    ({"antithetic": True}, "choose the points themselves"),
    ({"histogram": {"y": {"min": 0, "max": 1, "bins": 2}}}, "counts samples"),
    ({"sweep": {"k": list(range(101))}}, "up to 100"),
])
def test_refusals(ulam, keys, message):
    assert message in ulam.refusal("run", "-", job={"model": TAIL, "method": "rare", **keys})
