"""Sums that other Monte Carlo tools get wrong, and error bars that must stay honest."""
import math
import subprocess
import sys

import pytest

DRAWS = ["u ~ uniform(0, 1)", "z ~ normal(0, 1)"]


def run(ulam, expression, samples=1e6, draws=DRAWS, **options):
    result = ulam.result({"model": [*draws, f"output y = {expression}"], "samples": samples}, **options)
    assert result["samples"] == samples
    return result["outputs"]["y"], [warning for warning in result["warnings"] if warning.startswith("y: ")]


def assert_estimates(output, mean, sd, samples=1e6):
    assert abs(output["mean"] - mean) <= 5 * output["stderr"]
    assert output["sd"] == pytest.approx(sd, rel=0.01, abs=0)
    assert output["stderr"] == pytest.approx(sd / math.sqrt(samples), rel=0.01, abs=0)


@pytest.mark.parametrize("group", ["plain", "statistics", "sensitivity", "rare"])
def test_published_problems(ulam, root, group):
    check = subprocess.run([sys.executable, root / "tests/problems/check", "--ulam", ulam.path, group],
                           capture_output=True, text=True)
    assert check.returncode == 0, check.stdout + check.stderr


def test_a_large_mean_keeps_its_spread(ulam):
    output, _ = run(ulam, "1e12 + z")
    assert_estimates(output, 1e12, 1)


def test_a_constant_is_exact(ulam):
    output, warnings = run(ulam, "0.2345", draws=[])
    assert (output["mean"], output["sd"], output["stderr"]) == (0.2345, 0, 0)
    assert output["interval"] == [0.2345, 0.2345] and not warnings


def test_outputs_of_any_size_share_a_job(ulam):
    lines = ["output one = 1", "output huge = 1e60 * u", "output zero = 0 * u", "output tiny = 1e-200 * u",
             "output vast = 1e300 * u"]
    outputs = ulam.result({"model": DRAWS + lines})["outputs"]
    assert (outputs["one"]["mean"], outputs["one"]["sd"]) == (1, 0)
    assert (outputs["zero"]["mean"], outputs["zero"]["sd"]) == (0, 0)
    for name, size in {"huge": 1e60, "tiny": 1e-200, "vast": 1e300}.items():
        assert_estimates(outputs[name], size / 2, size / math.sqrt(12))


def test_counts_pass_32_bits(ulam):
    output, _ = run(ulam, "cos(0.1 * u)", 2**32 + 1, draws=DRAWS[:1])
    mean = math.sin(0.1) / 0.1
    assert_estimates(output, mean, math.sqrt(0.5 + math.sin(0.2) / 0.4 - mean**2), 2**32 + 1)


def test_one_sample_has_no_error_bar(ulam):
    output, warnings = run(ulam, "z", 1)
    assert output["mean"] == output["min"] == output["max"]
    assert (output["sd"], output["stderr"], output["interval"]) == (None, None, None) and warnings


def test_seven_samples_are_the_seven_that_replay_shows(ulam):
    job = {"model": ["z ~ normal(0, 1)", "output y = exp(z)"], "samples": 7}
    values = [ulam.json("replay", "-", "--sample", i, job=job)["outputs"]["y"] for i in range(7)]
    mean = math.fsum(values) / 7
    sd = math.sqrt(math.fsum((value - mean)**2 for value in values) / 6)
    output = ulam.result(job)["outputs"]["y"]
    assert (output["min"], output["max"]) == (min(values), max(values))
    assert (output["mean"], output["sd"]) == pytest.approx((mean, sd), rel=1e-13)
    assert output["interval"][1] - mean == pytest.approx(2.446912 * sd / math.sqrt(7), rel=1e-6)


def test_no_hits_has_a_binomial_interval(ulam):
    output, _ = run(ulam, "z > 6")
    assert (output["mean"], output["hits"]) == (0, 0)
    assert output["interval"] == pytest.approx([0, 3.68887e-6], rel=1e-5)


def test_no_misses_has_an_interval_below_one(ulam):
    output, _ = run(ulam, "z < 5000")
    assert output["mean"] == 1
    assert output["interval"] == pytest.approx([1 - 3.68887e-6, 1], abs=1e-10)


def test_a_negative_multiple_of_a_comparison_is_counted(ulam):
    output, _ = run(ulam, "-3 * (u < 0.25)")
    assert output["mean"] == pytest.approx(-3e-6 * output["hits"])
    assert output["interval"][0] < output["mean"] < output["interval"][1]
    assert_estimates(output, -0.75, 3 * math.sqrt(0.25 * 0.75))


@pytest.mark.parametrize("threshold", [6, 50])
def test_an_unseen_tail_is_not_zero_plus_or_minus_zero(ulam, threshold):
    output, warnings = run(ulam, f"max(z - {threshold}, 0)")
    assert (output["mean"], output["stderr"], output["interval"]) == (0, None, None) and warnings


def test_a_barely_seen_tail_is_flagged(ulam):
    output, warnings = run(ulam, "1e-250 * max(z - 4.2, 0)")
    assert 0 < output["stderr"] < output["mean"] and "cannot be trusted" in warnings[0]


@pytest.mark.parametrize("samples", [1e9, pytest.param(1e10, marks=pytest.mark.long)])
def test_draws_do_not_tie(ulam, samples):
    output, _ = run(ulam, "log(abs(x - z))", samples, ["x ~ normal(0, 1)", DRAWS[1]], timeout=600)
    assert_estimates(output, -0.28860783245, math.pi / math.sqrt(8), samples)


@pytest.mark.long
def test_the_tail_is_not_cut_short(ulam):
    output, _ = run(ulam, "z > 5.5", 1e11, DRAWS[1:], timeout=1800)
    assert abs(output["mean"] - 1.8989562e-8) <= 5 * output["stderr"]


def test_one_name_is_one_draw_and_a_loop_draws_afresh(ulam):
    outputs = ulam.result({"model": [
        "x ~ normal(0, 1)", "y ~ normal(0, 1)", "total = 0",
        "for i in 1..9 { z ~ normal(0, 1); total = total + z }",
        "output square = x * x", "output product = x * y", "output walk = total"]})["outputs"]
    assert_estimates(outputs["square"], 1, math.sqrt(2))
    assert_estimates(outputs["product"], 0, 1)
    assert_estimates(outputs["walk"], 0, 3)


def test_intervals_hold_the_truth_as_often_as_they_say(ulam):
    """400 independent outputs of each kind stand in for 400 seeds: 90% of them is 360, with an sd of 6."""
    outputs = ulam.result({"samples": 4000, "confidence": 0.9, "model": [
        "u[400] ~ uniform(0, 1)", "v[400] ~ uniform(0, 1)",
        "output smooth = u^2", "output hit = v < 0.3"]})["outputs"]
    for name, truth in {"smooth": 1 / 3, "hit": 0.3}.items():
        intervals = [outputs[f"{name}[{i}]"]["interval"] for i in range(1, 401)]
        assert 340 <= sum(low <= truth <= high for low, high in intervals) <= 380
