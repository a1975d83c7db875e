"""Sobol indices, against models whose variance can be split by hand."""
import csv
import io
import math

import pytest

LINEAR = "a ~ normal(0, 1); b ~ uniform(0, sqrt(12)); output y = 2 * a + b"


def study(ulam, model, *words, **keys):
    return ulam.result({"model": model, "sensitivity": True, "samples": 2**17, **keys}, *words)


def assert_indices(output, first_order, total=None, widest=0.05):
    for kind, truths in ("first_order", first_order), ("total", total or first_order):
        assert output[kind].keys() == truths.keys()
        for name, truth in truths.items():
            low, high = output[f"{kind}_intervals"][name]
            assert low <= output[kind][name] <= high < low + widest
            assert abs(output[kind][name] - truth) <= 1.25 * (high - low) + 1e-12, (kind, name)


def shares(**variances):
    return {name: variance / sum(variances.values()) for name, variance in variances.items()}


@pytest.mark.parametrize("keys", [
    {}, {"sampler": "philox"}, {"sampler": "mt19937"}, {"arithmetic": "f32"}, {"arithmetic": "f64"},
    {"sampler": "sobol"}, {"sampler": "sobol", "arithmetic": "mixed"},
], ids=str)
def test_any_sampler(ulam, keys):
    assert_indices(study(ulam, LINEAR, **keys)["outputs"]["y"], shares(a=4, b=1))


def test_a_grid_has_indices_and_no_intervals(ulam):
    model = "a ~ uniform(0, 1); b ~ uniform(0, 1); output y = 2 * a + b"
    output = study(ulam, model, sampler="grid", samples=10**4)["outputs"]["y"]
    assert output["first_order"] == pytest.approx(shares(a=4, b=1))
    assert output["total_intervals"] == {"a": None, "b": None}


def test_an_interaction_counts_only_in_the_totals(ulam):
    model = "a ~ normal(0, 1); b ~ normal(0, 1); c ~ normal(0, 1); output y = a * b + c"
    output = study(ulam, model)["outputs"]["y"]
    assert_indices(output, {"a": 0, "b": 0, "c": 0.5}, {"a": 0.5, "b": 0.5, "c": 0.5})


@pytest.mark.parametrize("size", [3, 40])
def test_each_element_of_a_short_array_is_an_input(ulam, size):
    weights = list(range(1, size + 1))
    model = f"u[{size}] ~ normal(0, 1); output y = dot(u, w)"
    output = study(ulam, model, params={"w": weights})["outputs"]["y"]
    assert_indices(output, shares(**{f"u[{weight}]": weight**2 for weight in weights}))


@pytest.mark.parametrize("sampler", ["xoshiro", "sobol"])
def test_long_arrays_paths_loops_and_functions_are_one_input_each(ulam, sampler):
    model = ["fn noise() { n ~ normal(0, 5); return n }",
             "long[60] ~ normal(0, 1); w ~ brownian([10, 20, 30]); s = 0",
             "for i in 1..100 { z ~ normal(0, 1); s += z }",
             "output y = sum(long) + w[3] + s + noise() + noise()"]
    assert_indices(study(ulam, model, sampler=sampler)["outputs"]["y"], shares(long=60, w=30, z=100, n=50))


def test_draws_whose_number_varies_stay_with_their_input(ulam):
    model = ["g ~ gamma(shape=2, scale=1); count ~ poisson(3); s = 0",
             "for i in 1..count { claim ~ normal(0, 1); s += claim }",
             "output y = g + s"]
    # The claims alone explain the sum of P(count >= i)^2.
    at_least = [1 - sum(math.exp(-3) * 3**k / math.factorial(k) for k in range(i)) for i in range(1, 40)]
    alone = sum(p * p for p in at_least)
    assert_indices(study(ulam, model)["outputs"]["y"], {"g": 0.4, "count": 0, "claim": alone / 5},
                   {"g": 0.4, "count": (3 - alone) / 5, "claim": 0.6})


def test_correlated_inputs_are_a_group(ulam):
    model = ["a ~ normal(0, 1); b ~ normal(0, 1); c ~ normal(0, 1); d ~ normal(0, 1); u[3] ~ normal(0, 1)",
             "correlate(a, b, 0.5); correlate(c, d, -0.5); correlate(u[1], u[3], 0.25)",
             "output y = a + b + c + d + sum(u)"]
    variances = {"a+b": 3, "c+d": 1, "u[1]+u[3]": 2.5, "u[2]": 1}
    assert_indices(study(ulam, model)["outputs"]["y"], shares(**variances))


def test_every_output_and_point_has_its_own(ulam):
    model = ["a ~ uniform(0, 1); b ~ uniform(0, 1)",
             "output y = 1e12 + [k * a + b, b]; output both = a < 0.5 and b < 0.5; output constant = k"]
    result = study(ulam, model, sweep={"k": [1, 3]}, covariance=True)
    for point in result["points"]:
        outputs, k = point["outputs"], point["params"]["k"]
        assert_indices(outputs["y[1]"], shares(a=k * k, b=1))
        assert_indices(outputs["y[2]"], {"a": 0, "b": 1})
        assert_indices(outputs["both"], {"a": 1 / 3, "b": 1 / 3}, {"a": 2 / 3, "b": 2 / 3})
        assert "total" not in outputs["constant"]
        assert point["covariance"]["y[1]"]["y[2]"] == pytest.approx(1 / 12, rel=0.03)


def test_an_input_that_has_not_yet_mattered_is_not_ruled_out(ulam):
    model = "a ~ uniform(0, 1); b ~ uniform(0, 1); output y = b < 1e-6 ? 1 : a"
    output = study(ulam, model, samples=1000)["outputs"]["y"]
    assert output["total"]["b"] == 0 and output["total_intervals"]["b"][1] > 1e-5


def test_too_few_samples_are_a_warning(ulam):
    assert "sensitivity indices cannot be trusted" in study(ulam, LINEAR, samples=100)["warnings"][0]


def test_a_tolerance_can_judge_the_indices(ulam):
    result = study(ulam, LINEAR, samples=1e9, tolerance={"absolute": 0.004, "of": "sensitivity"})
    assert result["stopped_by"] == "tolerance"
    assert_indices(result["outputs"]["y"], shares(a=4, b=1), widest=0.008)


def test_one_digest_any_way_and_after_an_extension(ulam, every_way):
    model = ["u[20] ~ normal(0, 1); count ~ poisson(2); s = 0",
             "for i in 1..count { claim ~ exponential(rate=1); s += claim }", "output y = sum(u) * s"]
    digests = {study(ulam, model, *way, samples=3001)["digest"] for way in every_way}
    study(ulam, model, "--db", "kept.db", samples=1000)
    digests.add(study(ulam, model, "--db", "kept.db", samples=3001)["digest"])
    assert len(digests) == 1


def test_an_invalid_variant_is_shown_with_its_own_inputs(ulam):
    job = {"model": "a ~ uniform(0, 1); b ~ uniform(0, 1); output y = sqrt(1.9 - a - b)",
           "sensitivity": True}
    for seed in range(1, 7):
        error = ulam.result(job, "--seed", seed, status=1)["error"]
        inputs = [float(error.split(f"{name} = ")[1].split()[0].rstrip(",")) for name in "ab"]
        assert sum(inputs) > 1.9, error


def test_the_budget_is_ranked_in_the_table_and_the_report(ulam):
    job = {"model": "small ~ normal(0, 1); large ~ normal(0, 3); output y = small + large",
           "sensitivity": True}
    printed = ulam("run", "-", "--report", "report.html", job=job).stdout
    for text in printed, (ulam.folder / "report.html").read_text():
        budget = text[text.index("first order"):]
        assert budget.index("large") < budget.index("small")
    row = next(csv.DictReader(io.StringIO(ulam("run", "-", "--csv", job=job).stdout)))
    assert float(row["total_large_low"]) < float(row["total_large"]) == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("keys, message", [
    ({"on_invalid": "skip"}, "needs independent inputs"),
    ({"arithmetic": "fixed"}, 'other than "fixed"'),
    ({"model": "output y = 1"}, "the model draws none"),
    ({"model": "u[50] ~ normal(0, 1); output y = u"}, "up to 2000 pairs"),
    ({"model": "u[200000] ~ normal(0, 1); output y = sum(u)"}, "up to 100000 draws"),
    ({"sensitivity": False, "tolerance": {"absolute": 1, "of": "sensitivity"}}, 'has no "sensitivity"'),
])
def test_refusals(ulam, keys, message):
    assert message in ulam.refusal("run", "-", job={"model": LINEAR, "sensitivity": True, **keys})
