"""Tolerances and time limits: where a job stops, what it says, and that its count repeats it."""
import json
import math
import signal
import subprocess

import pytest


def job_of(expression, **keys):
    return {"model": ["z ~ normal(0, 1)", "u ~ uniform(0, 1)", f"output y = {expression}"], **keys}


def half_width(interval):
    return (interval[1] - interval[0]) / 2


def without_stops(job, samples):
    kept = {key: value for key, value in job.items() if key not in ("tolerance", "seconds")}
    return {**kept, "samples": samples}


def test_a_tolerance_stops_at_one_count_however_it_is_run(ulam):
    job = job_of("exp(z)", tolerance={"relative": 1e-3})
    first, *others = [ulam.result(job, "--threads", threads) for threads in (1, 3, 7)]
    output = first["outputs"]["y"]
    assert (first["stopped_by"], first["tolerance_met"], first["budget"]) == ("tolerance", True, None)
    assert 0.92e-3 < half_width(output["interval"]) / output["mean"] <= 1e-3
    assert abs(output["mean"] - 1.648721) < 5 * output["stderr"]
    for other in [*others, ulam.result(without_stops(job, first["samples"]))]:
        assert (other["samples"], other["digest"]) == (first["samples"], first["digest"])


@pytest.mark.parametrize("tolerance, allowed", [
    ({"absolute": 2e-4}, 2e-4),
    ({"absolute": 2e-4, "relative": 1e-9}, 2e-4),
    ({"absolute": 1e-9, "relative": 1e-3}, 2.5e-4),
])
def test_either_bound_will_do(ulam, tolerance, allowed):
    output = ulam.result(job_of("u < 0.25", tolerance=tolerance))["outputs"]["y"]
    assert 0.92 < half_width(output["interval"]) / allowed < 1.001


def test_digits_are_those_of_the_sd(ulam):
    """An sd of 0.0754 to three digits allows 5e-5, for the coverage limits too (JCGM 101, 7.9)."""
    output = ulam.result(job_of("1.234 + 0.0754 * z", tolerance={"digits": 3}, coverage=0.95))["outputs"]["y"]
    assert 4e-5 < max(map(half_width, output["symmetric_intervals"])) <= 5e-5
    assert output["sd"] == pytest.approx(0.0754, abs=5e-5)


def test_outputs_and_of_narrow_what_is_judged(ulam):
    model = ["z[2] ~ normal(0, 1)", "output near = z", "output wide = 3 * z[1]"]

    def samples(**narrowing):
        job = {"model": model, "quantiles": [0.999], "tolerance": {"absolute": 0.01, **narrowing}}
        return ulam.result(job)["samples"]

    assert samples(of="mean") < samples(outputs="near") < samples()
    assert samples(of=["quantiles"], outputs=["wide"]) == samples()
    assert samples(outputs=["near[2]"], of="mean") < samples(of="mean")
    assert 'did you mean "wide"?' in ulam.refusal(
        "run", "-", job={"model": model, "tolerance": {"absolute": 1, "outputs": "wid"}})


def test_every_point_of_a_sweep_must_meet_it(ulam):
    result = ulam.result(job_of("k * z", sweep={"k": [1, 10, 2]}, tolerance={"absolute": 0.02}))
    assert 0.018 < max(half_width(point["outputs"]["y"]["interval"]) for point in result["points"]) <= 0.02


@pytest.mark.parametrize("expression, tolerance", [
    ("z > 6", {"relative": 0.1}),
    ("z > 6", {"absolute": 0.1}),
    ("max(z - 4.2, 0)", {"absolute": 0.1}),
    ("tan(pi * (u - 0.5))", {"absolute": 1e6}),
    ("z", {"absolute": 1e-6}),
])
def test_an_error_bar_that_is_wide_or_in_doubt_never_meets_it(ulam, expression, tolerance):
    process = ulam("run", "-", "--json", job=job_of(expression, tolerance=tolerance, samples=1e6))
    result = json.loads(process.stdout)
    assert (process.returncode, result["stopped_by"], result["tolerance_met"]) == (3, "samples", False)
    assert result["samples"] == 1e6 and "tolerance was not met" in process.stderr


@pytest.mark.parametrize("seed", range(1, 9))
def test_an_infinite_variance_does_not_slip_through_at_one_checkpoint(ulam, seed):
    job = job_of("u^-0.5", tolerance={"relative": 0.1}, samples=2e7, seed=seed)
    assert ulam.result(job, status=3)["stopped_by"] == "samples"


def test_a_budget_that_ends_within_the_tolerance_is_no_miss(ulam):
    result = ulam.result(job_of("z", tolerance={"absolute": 0.1}, samples=1001))
    assert (result["stopped_by"], result["tolerance_met"]) == ("samples", True)


def test_a_mean_near_zero_is_pointed_out_while_the_job_runs(ulam):
    (ulam.folder / "job.json").write_text(json.dumps(job_of("z", tolerance={"relative": 1e-3})))
    with subprocess.Popen(ulam.command("run", "job.json", "--threads", 1), cwd=ulam.folder, text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        warning = process.stderr.readline()
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert "may be zero" in warning and '"absolute"' in warning and process.returncode == 130


@pytest.mark.parametrize("keys, status", [({}, 0), ({"tolerance": {"absolute": 1e-9}}, 3)])
def test_a_time_limit_ends_at_a_count_that_repeats_it(ulam, keys, status):
    job = job_of("exp(z)", seconds=0.2, **keys)
    result = ulam.result(job, status=status)
    assert (result["state"], result["stopped_by"]) == ("done", "seconds")
    assert ulam.result(without_stops(job, result["samples"]))["digest"] == result["digest"]


def test_the_first_stop_reached_ends_it(ulam):
    assert ulam.result(job_of("z", seconds=100, samples=1000))["stopped_by"] == "samples"


def test_a_cauchy_mean_is_in_doubt_but_its_quantiles_are_right(ulam):
    job = job_of("tan(pi * (u - 0.5))", quantiles=[0.25, 0.975],
                 tolerance={"relative": 5e-3, "of": "quantiles"})
    result = ulam.result(job)
    assert result["stopped_by"] == "tolerance" and "cannot be trusted" in result["warnings"][0]
    assert result["outputs"]["y"]["quantiles"] == pytest.approx(
        {"0.25": -1, "0.975": math.tan(0.475 * math.pi)}, rel=0.013)


def warnings_among(ulam, expression, samples, copies=20):
    """How many of so many independent copies of an output are in doubt, by cause."""
    model = [f"z[{copies}] ~ normal(0, 1)", f"u[{copies}] ~ uniform(0, 1)", f"output y = {expression}"]
    counts = {}
    for warning in ulam.result({"model": model, "samples": samples})["warnings"]:
        names, cause = warning.split(": ", 1)
        counts[cause] = names.count("y[") + (int(names.split()[-2]) if names.endswith("more") else 0)
    return counts


@pytest.mark.parametrize("expression", ["u^-0.5", "u^-0.7", "1 / z"])
def test_an_infinite_variance_is_found_out(ulam, expression):
    counts = warnings_among(ulam, expression, 3e6)
    assert sum(count for cause, count in counts.items() if "keeps growing" in cause) >= 19


@pytest.mark.parametrize("expression", ["z", "u", "exp(z)", "z^4", "max(z - 3, 0)", "u^-0.2"])
def test_a_sound_error_bar_is_left_alone(ulam, expression):
    assert warnings_among(ulam, expression, 1e6) == {}


def test_one_sample_with_much_of_the_variance_is_pointed_out(ulam):
    assert sum(warnings_among(ulam, "exp(4 * z)", 3000).values()) == 20
