"""A model that is at fault is refused, or fails with the sample, its inputs and the line."""
import math
import re

import pytest


def model(*lines, **keys):
    return {"model": ["z ~ normal(0, 1)", *lines], **keys}


def failure(ulam, job, *words):
    result = ulam.result(job, *words, status=1)
    assert (result["state"], result["outputs"], result["digest"]) == ("failed", {}, None)
    return result["error"]


@pytest.mark.parametrize("expression", ["log(z + 1)", "sqrt(z + 1) > 1"])
def test_the_first_invalid_sample_fails_the_job(ulam, expression):
    job = model(f"output y = {expression}")
    error = failure(ulam, job)
    first = int(re.match(r"sample (\d+) is invalid: line 2,", error)[1])
    replays = [ulam.json("replay", "-", "--sample", i, job=job) for i in range(first + 1)]
    assert [replay["inputs"]["z"] < -1 for replay in replays] == [False] * first + [True]
    assert error.startswith(replays[first]["error"])
    assert float(re.search(r"\n  z = (\S+)", error)[1]) == replays[first]["inputs"]["z"]


def test_a_rare_invalid_sample_is_the_same_one_on_any_device(ulam, every_way):
    job = model("output y = log(z + 4.5)", samples=1e7)
    errors = {failure(ulam, job, *words) for words in every_way}
    assert len(errors) == 1
    first = int(re.match(r"sample (\d+)", errors.pop())[1])
    assert ulam.result(job, "--samples", first)["state"] == "done"
    assert failure(ulam, job, "--samples", first + 1).startswith(f"sample {first} ")


@pytest.mark.parametrize("expression, mean", [
    ("log(z)", -0.6351814227),
    ("sqrt(z) > 1", math.erfc(0.5**0.5)),
])
def test_skipped_samples_are_counted_and_left_out(ulam, expression, mean):
    result = ulam.result(model(f"output y = {expression}", on_invalid="skip"))
    assert result["samples"] == 1e6 and abs(result["invalid"] - 5e5) < 2500
    output = result["outputs"]["y"]
    assert abs(output["mean"] - mean) < 5 * output["stderr"]
    assert output["stderr"] == pytest.approx(output["sd"] / math.sqrt(1e6 - result["invalid"]))


def test_with_every_sample_skipped_there_is_no_estimate(ulam):
    result = ulam.result(model("u ~ uniform(0, 1)", "output y = log(u * z^2 - z^2)", on_invalid="skip"))
    assert result["invalid"] == result["samples"] and result["outputs"]["y"]["mean"] is None
    assert any("every sample was invalid" in warning for warning in result["warnings"])


def test_the_side_not_taken_spoils_nothing(ulam):
    result = ulam.result(model("output y = z > 0 ? log(z) : 0"))
    output = result["outputs"]["y"]
    assert result["invalid"] == 0 and abs(output["mean"] + 0.6351814227 / 2) < 5 * output["stderr"]


def test_a_normal_with_no_spread_is_its_mean(ulam):
    output = ulam.result({"model": ["x ~ normal(5, 0)", "output y = x"]})["outputs"]["y"]
    assert (output["mean"], output["sd"]) == (5, 0)


@pytest.mark.parametrize("lines, line, parts", [
    (["x ~ normal(5, -1)", "output y = x"], 2, ["sd"]),
    (["x ~ lognormal(100, 1)", "output y = x"], 2, ["mean=", "sd=", "mu=", "sigma="]),
    (["if z > 0 { x = 1 }", "output y = x"], 3, ["x"]),
])
def test_faults_are_refused_with_their_place(ulam, lines, line, parts):
    job = model(*lines)
    headline, excerpt, caret = ulam.refusal("run", "-", job=job).splitlines()
    assert f"line {line}, column" in headline and all(part in headline for part in parts)
    assert excerpt.endswith(job["model"][line - 1]) and "^" in caret


@pytest.mark.parametrize("on_invalid", ["fail", "skip"])
@pytest.mark.parametrize("output", ["z", "z > 0"])
def test_an_endless_loop_is_named(ulam, on_invalid, output):
    error = failure(ulam, model("while 1 > 0 { }", f"output y = {output}", on_invalid=on_invalid))
    assert "line 2," in error and "while 1 > 0" in error and "loop_limit" in error


def test_the_loop_limit_can_be_set(ulam):
    lines = ["n = 0", "while n < 500 + z { n = n + 1 }", "output y = n"]
    assert ulam.result(model(*lines, loop_limit=600, samples=100))["state"] == "done"
    assert "does not end" in failure(ulam, model(*lines, loop_limit=400, samples=100))
