"""Quantiles, coverage intervals, histograms, covariances and sweeps, as a job asks for them."""
import bisect
import csv
import math
import os
import subprocess
from statistics import NormalDist, covariance

import pytest

NORMAL = NormalDist()
DRAWS = ["z ~ normal(0, 1)", "u ~ uniform(0, 1)"]


def output_of(ulam, expression, **keys):
    return ulam.result({"model": [*DRAWS, f"output y = {expression}"], **keys})["outputs"]["y"]


def replayed(ulam, job):
    return [ulam.json("replay", "-", "--sample", i, job=job)["outputs"] for i in range(job["samples"])]


def assert_quantile(output, level, truth):
    low, high = output["quantile_intervals"][level]
    assert low <= output["quantiles"][level] <= high
    assert abs(output["quantiles"][level] - truth) <= 1.25 * (high - low)


@pytest.mark.parametrize("expression, quantile", [
    ("z", NORMAL.inv_cdf),
    ("1e9 + z", lambda level: 1e9 + NORMAL.inv_cdf(level)),
    ("z^2", lambda level: NORMAL.inv_cdf((1 + level) / 2)**2),
    ("exp(8 * z)", lambda level: math.exp(8 * NORMAL.inv_cdf(level))),
    ("1 - u^4", lambda level: 1 - (1 - level)**4),
    ("z + 1e5 * (u < 0.2)", lambda level: NORMAL.inv_cdf(level / 0.8) if level < 0.8 else
        1e5 + NORMAL.inv_cdf((level - 0.8) / 0.2)),
])
def test_quantiles_are_right_to_their_sampling_error(ulam, expression, quantile):
    levels, samples = [0.001, 0.025, 0.5, 0.9, 0.999], 1e8
    output = output_of(ulam, expression, quantiles=levels, samples=samples)
    for level in levels:
        assert_quantile(output, str(level), quantile(level))
        reach = 1.96 * math.sqrt(level * (1 - level) / samples)
        low, high = output["quantile_intervals"][str(level)]
        assert high - low == pytest.approx(quantile(level + reach) - quantile(level - reach), rel=0.2, abs=0)


def test_levels_are_keyed_as_written(ulam):
    output = output_of(ulam, "u", quantiles=[0.025, "0.50", 1e-5])
    assert list(output["quantiles"]) == ["0.025", "0.50", "1e-05"]


@pytest.mark.parametrize("expression, quantiles, upper_tail_mean", [
    ("floor(10 * u)", [0, 4, 9], 9),
    ("0.1 * floor(10 * u)", [0, 0.4, 0.9], 0.9),
    ("-2 * (u < 0.3)", [-2, 0, 0], 0),
    ("max(min(z, 1), 0)", [0, 0, 1], 1),
    ("7", [7, 7, 7], 7),
])
def test_quantiles_on_atoms_are_exact(ulam, expression, quantiles, upper_tail_mean):
    output = output_of(ulam, expression, quantiles=[0.05, 0.45, 0.95])
    assert list(output["quantiles"].values()) == quantiles
    assert list(output["quantile_intervals"].values()) == [[value, value] for value in quantiles]
    assert output["tail_means"]["0.95"] == upper_tail_mean


def test_tail_means_are_on_the_outer_side(ulam):
    tail_means = output_of(ulam, "z", quantiles=[0.01, 0.5], samples=1e7)["tail_means"]
    assert tail_means == pytest.approx({"0.01": -2.665214, "0.5": 0.797885}, abs=0.007)


def test_coverage_intervals_of_a_skewed_output(ulam):
    job = {"model": ["x[3] ~ normal(0, 1)", "output y = sum(x^2)"], "coverage": 0.95, "samples": 3e7}
    output = ulam.result(job)["outputs"]["y"]
    widths = [output[kind][1] - output[kind][0] for kind in ("symmetric", "shortest")]
    assert widths == pytest.approx([9.1326, 7.8137], abs=0.012)


def test_a_quantile_with_too_few_samples_beyond_it_has_no_interval(ulam):
    result = ulam.result({"model": [*DRAWS, "output y = z"], "quantiles": [0.5, 0.9999], "samples": 1000})
    intervals = result["outputs"]["y"]["quantile_intervals"]
    assert intervals["0.5"] and intervals["0.9999"] is None and "too few samples" in result["warnings"][0]


@pytest.mark.parametrize("expression", [
    "z", "1e12 + z", "floor(6 * u)", "u < 0.5", "5", "1 / z", "1e300 * z"])
@pytest.mark.parametrize("samples", [1, 1e5])
def test_a_histogram_holds_every_sample(ulam, expression, samples):
    histogram = output_of(ulam, expression, quantiles=[0.5], samples=samples)["histogram"]
    edges, counts = histogram["edges"], histogram["counts"]
    assert len(edges) == len(counts) + 1 and all(low < high for low, high in zip(edges, edges[1:]))
    assert histogram["below"] + sum(counts) + histogram["above"] == samples and sum(counts) > 0.95 * samples


def test_a_histogram_follows_the_density(ulam):
    histogram = output_of(ulam, "z", coverage=0.9)["histogram"]
    for low, high, count in zip(histogram["edges"], histogram["edges"][1:], histogram["counts"]):
        expected = 1e6 * (NORMAL.cdf(high) - NORMAL.cdf(low))
        assert abs(count - expected) < 5 * math.sqrt(expected)
    assert output_of(ulam, "1 + floor(6 * u)", coverage=0.9)["histogram"]["edges"] == [1, 2, 3, 4, 5, 6, 7]


def test_chosen_bins_and_covariances_are_those_of_the_samples(ulam):
    job = {"samples": 40, "covariance": True, "on_invalid": "skip", "model": [
        "z[20] ~ normal(0, 1)", "output v = exp(z)", "output hit = -3 * (z[1] > 0)",
        "output far = 1e9 + z[1] + sqrt(z[2] + 1)", "output fixed = 2"], "histogram": {
        "v": {"min": 0.1, "max": 10, "bins": 4, "log": True}, "v[3]": {"min": 0, "max": 0.9, "bins": 3},
        "hit": {"min": -3, "max": 0, "bins": 2}}}
    result = ulam.result(job)
    samples = [{**{f"v[{i + 1}]": value for i, value in enumerate(sample.pop("v"))}, **sample}
               for sample in replayed(ulam, job) if sample["far"] is not None]
    columns = {name: [sample[name] for sample in samples] for name in result["outputs"]}
    assert result["outputs"]["v[1]"]["histogram"]["edges"][::2] == [0.1, 1, 10]
    assert result["outputs"]["v[3]"]["histogram"]["edges"] == [0, 0.3, 0.6, 0.9]
    for name in ("v[1]", "v[3]", "v[20]", "hit"):
        histogram = result["outputs"][name]["histogram"]
        edges = histogram["edges"]
        places = [bisect.bisect_right(edges, value) - (value == edges[-1]) for value in columns[name]]
        assert [histogram["below"], *histogram["counts"], histogram["above"]] == [
            places.count(place) for place in range(len(edges) + 1)]
    for one, row in result["covariance"].items():
        expected = {other: covariance(columns[one], columns[other]) for other in columns}
        assert row == pytest.approx(expected, abs=1e-9)
    assert result["correlation"]["hit"]["hit"] == 1 and result["correlation"]["hit"]["fixed"] is None


def test_correlation_is_free_of_scale(ulam):
    model = [*DRAWS, "w ~ normal(0, 1)", "output a = 1e-200 * z", "output b = 1e200 * (w - z)"]
    correlation = ulam.result({"model": model, "covariance": True})["correlation"]
    assert correlation["b"]["a"] == pytest.approx(-0.7071, abs=3e-3)


EVERYTHING = {"samples": 30001, "quantiles": [0.1, 0.9], "coverage": 0.9, "covariance": True,
              "on_invalid": "skip", "histogram": {"path": {"min": -1, "max": 1}}, "params": {"k": 0, "n": 2},
              "model": ["z[20] ~ normal(0, 1)", "t = zeros(3)", "for i in 1..n { t[2] += z[i] }",
                        "while t[3] < 1 + k { w ~ uniform(0, 1); t[3] += w }", "output wait = t[3]",
                        "output path = max(z, k)", "output steps = floor(t[2])",
                        "output hit = log(z[1] + 2) > k"]}


def test_every_summary_has_one_digest_on_any_device(ulam, every_way):
    first, *others = [ulam.result({**EVERYTHING, "sweep": {"k": [0, 0.5, 0.7]}}, *way) for way in every_way]
    assert all((other["digest"], other["points"]) == (first["digest"], first["points"]) for other in others)


def test_each_point_of_a_sweep_is_the_job_with_those_params(ulam):
    job = {**EVERYTHING, "sweep": {"k": [0, 0.5, 0.7], "n": [2, 3]}}
    points = ulam.result(job)["points"]
    assert [point["params"] for point in points] == [{"k": k, "n": n} for k in (0, 0.5, 0.7) for n in (2, 3)]
    for point in points:
        alone = ulam.result({**EVERYTHING, "params": point["params"]})
        assert point["invalid"] == alone["invalid"] > 0
        for name, output in alone["outputs"].items():
            for key in ("mean", "sd", "min", "max"):
                assert point["outputs"][name][key] == pytest.approx(output[key], rel=1e-12)
            assert point["outputs"][name]["quantiles"] == pytest.approx(output["quantiles"], abs=0.01)


def test_a_long_sweep_has_common_random_numbers(ulam):
    job = {"model": ["z ~ normal(0, s)", "output y = z + k"], "samples": 1e4,
           "sweep": {"s": list(range(10)), "k": list(range(100))}}
    points = ulam.result(job)["points"]
    unit = points[100]["outputs"]["y"]["mean"]
    assert len(points) == 1000
    for point in points:
        params = point["params"]
        assert point["outputs"]["y"]["mean"] == pytest.approx(params["k"] + params["s"] * unit)
    job["sweep"]["t"] = [1, 2]
    assert "limit of 1000 points" in ulam.refusal("check", "-", job=job)


def test_a_sweep_may_change_shapes(ulam):
    job = {"model": ["x[len(w)] ~ uniform(0, 1)", "output y = w * x"], "sweep": {"w": [[2], [2, 4, 6]]}}
    means = [[output["mean"] for output in point["outputs"].values()] for point in ulam.result(job)["points"]]
    assert means == [pytest.approx([1], rel=0.01), pytest.approx([1, 2, 3], rel=0.01)]


def test_a_fault_names_its_point_and_can_be_replayed_there(ulam):
    job = {"model": ["z ~ normal(0, k)", "output y = log(z + 20)"], "sweep": {"k": [1, 10]}}
    error = ulam.result(job, status=1)["error"]
    assert "(at k = 10)" in error.splitlines()[0]
    replay = ["replay", "-", "--sample", error.split()[1]]
    assert ulam.json(*replay, "--point", 2, job=job)["inputs"]["z"] < -20
    assert "--point" in ulam.refusal(*replay, job=job)
    assert "(at k = -1)" in ulam.refusal("run", "-", job={**job, "sweep": {"k": [1, -1]}})


def test_a_sweep_prints_a_row_for_each_point(ulam):
    job = {"model": ["z ~ normal(k, sd)", "output y = z"], "sweep": {"k": [5, 6], "sd": [1, 3]},
           "quantiles": 0.5}
    rows = list(csv.DictReader(ulam("run", "-", "--csv", job=job).stdout.splitlines()))
    assert [[round(float(row[key])) for key in ("k", "param_sd", "sd", "quantile_0.5")] for row in rows] == [
        [5, 1, 1, 5], [5, 3, 3, 5], [6, 1, 1, 6], [6, 3, 3, 6]]
    table = ulam("run", "-", job=job).stdout
    assert ["6", "3", "y", "0.5"] in [line.split()[:4] for line in table.splitlines()]
    assert [point["params"] for point in ulam.result(job, "--set", "sd=2")["points"]] == [{"k": 5}, {"k": 6}]


@pytest.mark.parametrize("keys, message", [
    ({"histogram": {"x": {"min": 0, "max": 1}}}, '"x", which is no output'),
    ({"covariance": True}, "up to 100 outputs"),
    ({"image": {"value": "y[1]", "x": "x", "y": "x"}}, "not a single number"),
])
def test_a_summary_that_does_not_fit_the_model_is_refused(ulam, keys, message):
    job = {"model": ["x[101] ~ uniform(0, 1)", "output y = x"], **keys}
    assert message in ulam.refusal("run", "-", job=job)


@pytest.mark.parametrize("outputs, samples, megabytes", [
    (500, 2e5, 20), (1, 3e8, 4), pytest.param(1, 1e10, 6, marks=pytest.mark.long)])
def test_memory_and_database_stay_small(ulam, outputs, samples, megabytes):
    (ulam.folder / "job.json").write_text(
        f'{{"model": "z[{outputs}] ~ normal(0, 1); output y = z", "quantiles": [0.5], "samples": {samples}}}')
    process = subprocess.Popen(ulam.command("run", "job.json", "--db", "job.db", "--threads", 2),
                               cwd=ulam.folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0 and usage.ru_maxrss < 150 * 1024
    assert sum(path.stat().st_size for path in ulam.folder.glob("job.db*")) < megabytes * 1e6
