"""`output ... given ...`: only the samples that meet the condition count."""
import csv
import math
from statistics import NormalDist

import pytest

NORMAL = NormalDist()
Z = "z ~ normal(0, 1)\n"


def assert_near(output, truth):
    assert abs(output["mean"] - truth) <= 4.5 * output["stderr"]


def tail(x):
    return NORMAL.cdf(-x)


@pytest.mark.parametrize("keys", [{}, {"arithmetic": "f32"}, {"sampler": "sobol"}, {"on_invalid": "skip"},
                                  {"arithmetic": "fixed", "fraction_bits": 24}], ids=str)
def test_a_conditional_mean(ulam, keys):
    model = Z + ("output far = z > 2\noutput y = z given z > 2\n"
                 "output further = z > 2.5\n  given far\noutput z")
    result = ulam.result({"model": model, "samples": 2**20, **keys})
    far, y, further, z = result["outputs"].values()
    assert y["count"] == further["count"] == far["hits"] and "count" not in z
    assert_near(y, NORMAL.pdf(2) / tail(2))
    assert_near(further, tail(2.5) / tail(2))
    assert_near(z, 0)
    assert y["min"] > 2 and result["warnings"] == []


def test_quantiles_and_bins_are_of_the_samples_that_count(ulam):
    job = {"model": Z + "output y = 1e9 + z given z > 3", "samples": 2e7, "quantiles": [0.1, 0.9],
           "histogram": {"y": {"min": 1e9, "max": 1e9 + 4, "bins": 4}}, "confidence": 0.9999}
    y = ulam.result(job)["outputs"]["y"]
    for level, (low, high) in y["quantile_intervals"].items():
        assert low <= 1e9 - NORMAL.inv_cdf(tail(3) * (1 - float(level))) <= high < low + 0.06
    assert y["histogram"]["counts"][:3] == [0, 0, 0] and y["histogram"]["below"] == 0
    assert y["histogram"]["counts"][3] + y["histogram"]["above"] == y["count"]


@pytest.mark.parametrize("length", [3, 20])
def test_arrays_take_one_condition_or_one_for_each_element(ulam, length):
    model = (f"x[{length}] ~ normal(0, 1)\noutput each = log(x) given x > 0\noutput up = x > 0\n"
             "output all = x given x[2] > 0")
    outputs = ulam.result({"model": model, "samples": 1e5})["outputs"]
    for i in range(1, length + 1):
        assert outputs[f"each[{i}]"]["count"] == outputs[f"up[{i}]"]["hits"]
        assert outputs[f"all[{i}]"]["count"] == outputs["up[2]"]["hits"]
        assert_near(outputs[f"each[{i}]"], -(0.5772156649 + math.log(2)) / 2)
        assert_near(outputs[f"all[{i}]"], math.sqrt(2 / math.pi) * (i == 2))


def test_the_same_bits_on_any_device(ulam, every_way):
    model = Z + ("x[20] ~ uniform(0, 1)\nn = 0\nwhile n < 50 * x[1] { n += 1 }\n"
                 "output y = log(z) + n given z > k\n"
                 "output w = x given x > 0.9\noutput hit = x[1] < 0.5 given z < k")
    job = {"model": model, "samples": 20001, "quantiles": [0.5], "sweep": {"k": [0, 1, 2]}}
    first, *others = [ulam.result(job, *way) for way in every_way]
    assert all((other["digest"], other["points"]) == (first["digest"], first["points"]) for other in others)


def test_a_condition_that_is_never_met(ulam):
    job = {"model": Z + "output y = z given z > k", "sweep": {"k": [0, 8]}, "samples": 1e5, "coverage": 0.9,
           "tolerance": {"absolute": 1}}
    result = ulam.result(job, status=3)
    never = result["points"][1]["outputs"]["y"]
    assert (never["count"], never["mean"], never["interval"]) == (0, None, None)
    assert result["warnings"] == [
        "y (at k = 8): no sample met the condition after `given`, so there is no estimate"]


def test_a_covariance_needs_one_condition(ulam):
    model = Z + "output a = z given z > 0\noutput b = -2 * z given z > 0\noutput z"
    result = ulam.result({"model": model, "covariance": True})
    assert result["covariance"]["a"]["b"] == pytest.approx(-2 * (1 - 2 / math.pi), rel=0.01)
    assert result["covariance"]["a"]["z"] is None


def test_the_variable_cannot_be_used_where_the_condition_fails(ulam):
    model = Z + "output y = 2 * z given z > 0\noutput big = y > 1"
    assert "line 3" in ulam.result({"model": model}, status=1)["error"]
    assert_near(ulam.result({"model": model + " given z > 0"})["outputs"]["big"], 2 * tail(0.5))
    assert ulam.result({"model": Z + "output z given z > 0\noutput y = z"})["outputs"]["y"]["min"] < 0


def test_given_is_still_a_name(ulam):
    model = Z + "output y = z\ngiven = 3\noutput given"
    assert ulam.result({"model": model, "samples": 10})["outputs"]["given"]["mean"] == 3


@pytest.mark.parametrize("job, message", [
    ({"model": Z + "y = z given z > 0"}, "`given` follows an output"),
    ({"model": Z + "output y = [z, z] given [z, z, z] > 0"}, "cannot be paired"),
    ({"model": Z + "output y = z given z > 0", "sensitivity": True}, "a condition ties them"),
])
def test_refusals(ulam, job, message):
    assert message in ulam.refusal("run", "-", job=job)


def test_the_count_is_shown_and_survives_a_restart(ulam):
    job = {"model": Z + "output y = z given z > count", "sweep": {"count": [1]}}
    whole = ulam.result(job, "--samples", 3e5)
    ulam.result(job, "--samples", 1e5, "--db", "kept.db")
    assert ulam.result(job, "--samples", 3e5, "--db", "kept.db")["points"] == whole["points"]
    count = whole["points"][0]["outputs"]["y"]["count"]
    assert f"{count:,}" in ulam("run", "-", "--samples", 3e5, job=job).stdout
    row, = csv.DictReader(ulam("run", "-", "--samples", 3e5, "--csv", job=job).stdout.splitlines())
    assert (int(row["count"]), float(row["param_count"])) == (count, 1)
