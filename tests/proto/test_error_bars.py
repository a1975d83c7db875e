"""The errors of an sd, a tail mean and a histogram's bins. calibration_test.c counts how often they hold."""
import csv
import math

import pytest

from tests.proto.test_given import NORMAL, Z, tail


def half_width(interval):
    return (interval[1] - interval[0]) / 2


@pytest.mark.parametrize("offset, scale", [(0, 1), (1e9, 1), (0, 1e-200), (0, 1e200)])
def test_the_intervals_of_a_normal(ulam, offset, scale):
    y = ulam.result({"model": Z + f"output y = {offset} + {scale} * z",
                     "quantiles": [0.01, 0.99]})["outputs"]["y"]
    assert half_width(y["sd_interval"]) / scale == pytest.approx(1.96 / math.sqrt(2e6), rel=0.02)
    q = NORMAL.inv_cdf(0.99)
    mean, square = NORMAL.pdf(q) - q * 0.01, (1 + q * q) * 0.01 - q * NORMAL.pdf(q)
    for level, (low, high) in y["tail_mean_intervals"].items():
        assert low < y["tail_means"][level] < high
        assert (high - low) / 2 / scale == pytest.approx(1.96 * math.sqrt((square - mean**2) / 1e6) / 0.01,
                                                         rel=0.08)


def test_where_there_is_no_interval_or_no_error(ulam):
    model = Z + "c ~ cauchy(0, 1)\noutput c\noutput z\noutput floored = max(z, 0)\noutput two = 2"
    c, z, floored, two = ulam.result({"model": model, "quantiles": [0.1, 0.99999],
                                      "samples": 2e6})["outputs"].values()
    assert c["sd_interval"] is c["tail_mean_intervals"]["0.1"] is z["tail_mean_intervals"]["0.99999"] is None
    assert floored["tail_mean_intervals"]["0.1"] == two["sd_interval"] == [0, 0]
    assert two["tail_mean_intervals"]["0.1"] == [2, 2]
    grid = ulam.result({"model": Z + "output z", "quantiles": [0.9], "sampler": "grid"})["outputs"]["z"]
    assert grid["sd_interval"] is grid["tail_mean_intervals"]["0.9"] is grid["histogram"]["stderr"][0] is None


def test_the_tail_mean_of_a_rare_event(ulam):
    job = {"model": Z + "output y = z given z > 6", "method": "rare", "quantiles": [0.9],
           "confidence": 0.9999}
    low, high = ulam.result(job)["outputs"]["y"]["tail_mean_intervals"]["0.9"]
    assert low < NORMAL.pdf(NORMAL.inv_cdf(tail(6) / 10)) / (tail(6) / 10) < high < low + 0.02


@pytest.mark.parametrize("antithetic", [False, True])
def test_each_bin_has_an_error(ulam, antithetic):
    job = {"model": "u ~ uniform(0, 1)\noutput u", "histogram": {"u": {"min": 0.2, "max": 1.4, "bins": 3}},
           "antithetic": antithetic}
    bins = ulam.result(job)["outputs"]["u"]["histogram"]
    errors = [math.sqrt((1 + antithetic) * variance) for variance in (160000, 240000, 240000, 1, 1)]
    assert [bins["below_stderr"], *bins["stderr"], bins["above_stderr"]] == pytest.approx(errors, rel=0.01)
    row, = csv.DictReader(ulam("run", "-", "--csv", job=job).stdout.splitlines())
    assert [float(row[f"bin_2{end}"]) for end in ("_from", "_to", "", "_stderr")] == [
        0.6, 1, bins["counts"][1], bins["stderr"][1]]
