"""What Sobol replicates and grids make of budgets, stops, error bars and summaries."""
import json
import math

import pytest
from PIL import Image


def sobol(expression, **keys):
    return {"model": ["u ~ uniform(0, 1)", "v ~ uniform(0, 1)", f"output y = {expression}"],
            "sampler": "sobol", **keys}


def is_whole_budget(samples, replicates):
    return samples % replicates == 0 and (samples // replicates).bit_count() == 1


@pytest.mark.parametrize("samples, replicates, taken", [
    (1e6, 32, 2**19), (100, 32, 64), (70000, 17, 17 * 4096)])
def test_the_budget_is_a_power_of_two_for_each_replicate(ulam, samples, replicates, taken):
    result = ulam.result(sobol("exp(u * v)", samples=samples, replicates=replicates))
    output = result["outputs"]["y"]
    assert result["samples"] == result["budget"] == taken
    assert abs(output["mean"] - 1.3179021514544) < 6 * output["stderr"]


def test_a_budget_below_one_point_each_is_refused(ulam):
    assert "number of replicates" in ulam.refusal("run", "-", job=sobol("u", samples=31))


def test_replicates_that_agree_exactly_still_have_an_error_bar(ulam):
    output = ulam.result(sobol("u < 0.5", samples=32 * 1024))["outputs"]["y"]
    assert (output["mean"], output["stderr"]) == (0.5, 1 / (32 * 1024))


def test_two_seeds_give_two_estimates_each_with_an_error(ulam):
    first, second = (ulam.result(sobol("exp(u)", seed=seed))["outputs"]["y"] for seed in (1, 2))
    assert first["mean"] != second["mean"]
    for output in first, second:
        assert 0 < abs(output["mean"] - (math.e - 1)) < 6 * output["stderr"]


@pytest.mark.long
def test_a_replicate_goes_past_32_bits(ulam):
    result = ulam.result(sobol("u", samples=2**33, replicates=1))
    output = result["outputs"]["y"]
    assert result["samples"] == 2**33 and output["mean"] == pytest.approx(0.5, abs=1e-14)
    assert 0 < output["min"] < 2**-33 and 1 - 2**-33 < output["max"] < 1


def test_one_replicate_has_no_error_bar(ulam):
    result = ulam.result(sobol("u", replicates=1))
    assert result["outputs"]["y"]["interval"] is None and "one replicate" in result["warnings"][0]


def test_mixed_draws_add_their_bias(ulam):
    exact, mixed = (ulam.result(sobol("u", samples=2**24, arithmetic=arithmetic))["outputs"]["y"]
                    for arithmetic in ("f64", "mixed"))
    assert exact["stderr"] < 3e-8 * mixed["sd"] <= mixed["stderr"]


@pytest.mark.parametrize("stop", [{"tolerance": {"absolute": 3e-6}}, {"seconds": 0.2}])
def test_any_stop_ends_at_a_whole_budget_that_repeats_it(ulam, stop):
    result = ulam.result(sobol("u^2 + v^2 < 1", replicates=19, **stop))
    assert result["stopped_by"] in stop and is_whole_budget(result["samples"], 19)
    again = ulam.result(sobol("u^2 + v^2 < 1", replicates=19, samples=result["samples"]))
    assert again["digest"] == result["digest"]


def test_a_stored_job_grows_to_the_digest_of_a_fresh_one(ulam):
    for samples in (2**8, 2**12, 2**19, 2**20):
        job = sobol("exp(u * v)", samples=samples)
        assert ulam.result(job, "--db", "job.db")["digest"] == ulam.result(job)["digest"]


def test_every_point_of_a_sweep_has_its_replicates(ulam):
    job = sobol("sqrt(u - k)", sweep={"k": [0, 0.19]}, on_invalid="skip", quantiles=[0.25])
    for point, top in zip(ulam.result(job)["points"], (1, 0.9), strict=True):
        output = point["outputs"]["y"]
        assert abs(output["mean"] - 2 / 3 * top) < 6 * output["stderr"] < 1e-4
        assert output["quantiles"]["0.25"] == pytest.approx(top / 2, abs=1e-4)


def test_a_grid_has_figures_but_no_intervals(ulam):
    job = sobol("u + 1e3 * v", sampler="grid", grid=[1000, 1000], quantiles=[0.3], coverage=0.5)
    result = ulam.result(job)
    output = result["outputs"]["y"]
    assert (output["stderr"], output["interval"], output["quantile_intervals"]) == (None, None, {"0.3": None})
    assert (output["mean"], output["sd"]) == pytest.approx((500.5, 1e3 / math.sqrt(12)), rel=1e-6)
    assert output["quantiles"]["0.3"] == pytest.approx(300.5, abs=0.01) and result["warnings"] == []
    assert "tolerance" in ulam.refusal("run", "-", job={**job, "tolerance": {"absolute": 1}})


def test_a_grid_of_the_image_size_fills_every_pixel(ulam, root):
    job = json.loads((root / "examples/mandelbrot.json").read_text())
    job["image"].update(width=90, height=70)
    ulam.result({**job, "sampler": "grid", "grid": [90, 70]}, "--png", "set.png")
    with Image.open(ulam.folder / "set.png") as image:
        assert image.getchannel("A").getextrema() == (255, 255)


def test_a_grid_counts_what_a_double_loop_over_its_midpoints_does(ulam):
    midpoints = [(i + 0.5) / 800 for i in range(800)]
    inside = sum(u * u + v * v < 1 for u in midpoints for v in midpoints)
    for arithmetic in "f64", "mixed", "fixed":
        job = sobol("u * u + v * v < 1", sampler="grid", grid=[800, 800], arithmetic=arithmetic)
        result = ulam.result(job)
        assert (result["samples"], result["outputs"]["y"]["hits"]) == (800 * 800, inside)
