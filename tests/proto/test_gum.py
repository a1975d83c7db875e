"""`"gum"`: the linear budgets of JCGM 101's examples, and the verdicts on them."""
import csv
import json
import math

import pytest


def problem(root, name, **keys):
    return {**json.loads((root / f"tests/problems/jcgm101-{name}.json").read_text())["job"],
            "gum": True, "samples": 1e6, **keys}


def budget(ulam, model, **keys):
    return ulam.result({"model": model, "gum": True, "samples": 1e4, **keys})["outputs"]["y"]["gum"]


def column(gum, key):
    return [row[key] for row in gum["inputs"]]


def test_the_mass_calibration_is_rejected_wherever_it_is_shown(ulam, root):
    job = problem(root, "mass-calibration")
    found = ulam.result(job)["outputs"]["dm"]
    gum = found["gum"]
    assert gum["uncertainty"] == pytest.approx(math.hypot(0.05, 0.02), rel=1e-12)
    assert gum["interval"] == pytest.approx([1.1285, 1.3395], abs=5e-5)
    assert found["sd"] == pytest.approx(0.0755, abs=3e-4)
    assert column(gum, "sensitivity") == pytest.approx([1, 1, 0, 0, 0], abs=1e-15)
    assert gum["verdict"] == "rejected"
    printed = ulam("run", "-", "--report", "report.html", job=job).stdout
    for text in printed, (ulam.folder / "report.html").read_text():
        assert all(word in text for word in ("0.0539", "rho_w", "86.2%", "rejected"))
    row, = csv.DictReader(ulam("run", "-", "--csv", job=job).stdout.splitlines())
    assert (row["gum_verdict"], float(row["gum_contribution_dm_r"])) == ("rejected", 0.02)


def test_a_linear_model_is_validated_once_there_are_samples_enough(ulam, root):
    for samples, verdict in (1e6, "validated"), (2e3, "undecided"):
        found, = ulam.result(problem(root, "additive-normal", samples=samples))["outputs"].values()
        assert (found["gum"]["uncertainty"], found["gum"]["tolerance"]) == (2, 0.05)
        assert found["gum"]["verdict"] == verdict


def test_the_gauge_block_has_sixteen_degrees_of_freedom(ulam, root):
    gum = ulam.result(problem(root, "gauge-block", coverage=0.99))["outputs"]["dl"]["gum"]
    assert (round(gum["estimate"]), round(gum["uncertainty"])) == (838, 32)
    assert math.floor(gum["degrees_of_freedom"]) == 16
    assert gum["coverage_factor"] == pytest.approx(2.9208, abs=1e-4)


def test_correlations_enter_the_budget(ulam):
    gum = budget(ulam, "c ~ normal(0, 1); x ~ uniform([0, 0], [12^0.5, 48^0.5]); correlate(x, -0.5)\n"
                       "output y = x[1] + 3 * x[2] + c")
    assert column(gum, "name") == ["c", "x[1]", "x[2]"]
    assert gum["uncertainty"]**2 == pytest.approx(1 + 1 + 36 - 6)
    assert gum["correlation_share"] == pytest.approx(-6 / 32)
    job = {"model": "x[2] ~ normal(0, 1); correlate(x, 0.25); output y = sum(x)", "gum": True, "samples": 100}
    assert ["y", "(correlations)", "20.0%"] in map(str.split, ulam("run", "-", job=job).stdout.splitlines())


def test_each_turn_of_a_loop_is_an_input(ulam):
    gum = budget(ulam, "y = 0; for i in 1..100 { x ~ normal(1, 2); y += i * x }; output y")
    assert column(gum, "sensitivity") == list(range(1, 101))
    assert gum["estimate"] == 5050


@pytest.mark.parametrize("law, mean, sd", [
    ("readings([1, 2, 3, 4, 5])", 3, 0.5**0.5), ("triangular(0, 1, 5)", 2, (21 / 18)**0.5),
    ("gamma(shape=3, scale=2)", 6, 12**0.5), ("normal(0, 1, lower=0)", 0.79788456, 0.60281027),
    ("empirical([1, 2, 6])", 3, (14 / 3)**0.5), ("integer(1, 6)", 3.5, (35 / 12)**0.5),
    ("binomial(10, 0.2)", 2, 1.6**0.5), ("lognormal(mu=0, sigma=0.5)", 1.13314845, 0.60390053)])
def test_an_input_has_its_estimate_and_uncertainty(ulam, law, mean, sd):
    gum = budget(ulam, f"y ~ {law}; output y")
    assert (gum["estimate"], gum["uncertainty"]) == pytest.approx((mean, sd), rel=1e-5)


def test_a_sweeps_budgets_outlast_the_process(ulam):
    job = {"model": "x ~ normal(a, 0.1); output y = abs(complex(x, 4))", "sweep": {"a": [0, 3]},
           "gum": {"digits": 1}, "arithmetic": "f32", "samples": 1e4}
    ulam.result(job, "--db", "kept.db")
    points = ulam.result(job, "--db", "kept.db", "--samples", 1e5)["points"]
    budgets = [point["outputs"]["y"]["gum"] for point in points]
    assert [gum["uncertainty"] for gum in budgets] == pytest.approx([0, 0.06])
    assert [gum["verdict"] for gum in budgets] == ["rejected", "validated"]


@pytest.mark.parametrize("model, cause", [
    ("y ~ cauchy(0, 1); output y", "too heavy"),
    ("x ~ normal(0, 1); output y = 1 / x", "NaN or infinite"),
    ("x[201] ~ normal(0, 1); output y = sum(x)", "limit of 200 inputs"),
    ("x[2] ~ normal(0, 1); correlate(x, rank=0.5); output x", "Pearson"),
    ("y ~ brownian([1, 2]); output y", "no fixed mean"),
    ("x ~ normal(0, 1); output y = x given x > 0", "has a condition")])
def test_a_model_with_no_linear_budget_is_refused(ulam, model, cause):
    refusal = ulam.refusal("run", "-", job={"model": model, "gum": True})
    assert '"gum"' in refusal and cause in refusal
