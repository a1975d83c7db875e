"""Figures made of several means: `derived`, and the differences along a sweep."""
import csv
import math

import pytest

from tests.proto.test_given import NORMAL, Z, assert_near, tail

PAIR = Z + "w ~ normal(0, 1)\noutput a = 3 + z\noutput b = 2 + 0.6 * z + 0.8 * w"


@pytest.mark.parametrize("keys", [{}, {"arithmetic": "f32"}, {"arithmetic": "fixed", "fraction_bits": 24},
                                  {"sensitivity": True}, {"on_invalid": "skip"}, {"covariance": True}],
                         ids=str)
def test_the_error_of_a_ratio(ulam, keys):
    result = ulam.result({"model": PAIR, "derived": {"ratio": "a / b"}, "samples": 2e5, **keys})
    ratio = result["derived"]["ratio"]
    assert ratio["mean"] == result["outputs"]["a"]["mean"] / result["outputs"]["b"]["mean"]
    assert ratio["stderr"] == pytest.approx(math.sqrt((1 - 2 * 1.5 * 0.6 + 1.5**2) / 4 / 2e5), rel=0.02)
    assert ratio["interval"] == pytest.approx([ratio["mean"] + k * ratio["stderr"] for k in (-1.96, 1.96)],
                                              rel=1e-6)
    assert result["warnings"] == []


@pytest.mark.parametrize("keys", [{"sampler": "sobol"}, {"antithetic": True}, {"controls": {"a": {"b": 2}}},
                                  {"method": "vegas"}], ids=str)
def test_it_gains_from_what_the_means_gain_from(ulam, keys):
    job = {"model": PAIR, "derived": {"f": "log(a)"}, "samples": 2**19, **keys}
    result = ulam.result(job)
    assert_near(result["derived"]["f"], math.log(3))
    assert result["derived"]["f"]["stderr"] == pytest.approx(result["outputs"]["a"]["stderr"] / 3, rel=0.3)


def test_a_ratio_of_rare_events(ulam):
    job = {"model": Z + "output a = z > 6.2\noutput b = z > 6", "method": "rare", "derived": {"r": "a / b"}}
    ratio = ulam.result(job)["derived"]["r"]
    assert_near(ratio, tail(6.2) / tail(6))
    assert ratio["stderr"] < 0.01


def test_a_formula_may_use_params_constants_functions_arrays_and_earlier_formulas(ulam):
    model = ("fn twice(x) = two * x\ntwo = 2\n"
             "x[20] ~ uniform(0, 2)\noutput x\noutput far = x[1] given x[1] > 1")
    derived = {"total": "sum(x)", "shares": "x / total", "f": "twice(shares[2]) + k * far", "fixed": "k^2"}
    result = ulam.result({"model": model, "params": {"k": 3}, "derived": derived, "reference": {"total": 20}})
    values = result["derived"]
    assert_near(values["total"], 20)
    assert values["total"]["true_error"] == values["total"]["mean"] - 20
    assert values["total"]["stderr"] == pytest.approx(math.sqrt(20 / 3 / 1e6), rel=0.01)
    assert_near(values["shares[20]"], 0.05)
    assert_near(values["f"], 4.6)
    assert values["fixed"] == {"mean": 9, "stderr": 0, "interval": [9, 9]} and result["warnings"] == []


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_means_that_nearly_cancel(ulam, scale):
    model = Z + "w ~ normal(0, 1)\noutput a = k * (1e6 + z)\noutput b = k * (1e6 + z + 0.01 * w)"
    gap = ulam.result({"model": model, "params": {"k": scale}, "derived": {"gap": "b - a"}})["derived"]["gap"]
    assert gap["stderr"] == pytest.approx(1e-5 * scale, rel=0.02, abs=0)
    assert_near(gap, 0)


@pytest.mark.parametrize("formula, warning", [("1 / z", "far from straight"), ("z^2", "far from straight"),
                                              ("log(z - 1)", "has no value"), ("z + never", "rests on")])
def test_a_formula_that_cannot_be_trusted_says_so(ulam, formula, warning):
    job = {"model": Z + "output z\noutput never = z given z > 8", "derived": {"f": formula},
           "tolerance": {"absolute": 1e9, "outputs": "f"}, "samples": 1e6}
    assert any(text.startswith("f: ") and warning in text for text in ulam.result(job, status=3)["warnings"])


def test_a_tolerance_judges_derived_values(ulam):
    job = {"model": PAIR, "derived": {"f": "100 * a"}, "tolerance": {"absolute": 0.1}}
    low, high = ulam.result(job)["derived"]["f"]["interval"]
    assert 0.16 < high - low <= 0.2
    assert ulam.result({**job, "tolerance": {"absolute": 0.1, "outputs": "a"}})["samples"] < 1e6


def test_a_grid_gives_values_without_errors(ulam):
    job = {"model": "u ~ uniform(0, k)\noutput u", "sampler": "grid", "derived": {"f": "2 * u"},
           "sweep": {"k": [1, 3]}}
    f = ulam.result(job)["points"][1]["derived"]["f"]
    assert (f["mean"], f["stderr"], f["interval"]) == (pytest.approx(3), None, None)
    assert f["differences"]["k"] == {"from": 1, "mean": pytest.approx(2), "stderr": None, "interval": None}


@pytest.mark.parametrize("derived, message", [
    ({"f": "a / bb"}, '"f" in "derived": line 1, column 5: `bb` is not defined'),
    ({"f": "a +"}, '"f" in "derived"'),
    ({"f": "a; b"}, "the end of the formula"),
    ({"f": "a * w"}, "`w` differs from sample to sample"),
    ({"f": "noisy(a)"}, "neither draw nor call"),
    ({"f": "g", "g": "a"}, "`g` is not defined"),
    ({"a": "2 * b"}, "an output already has that name"),
    ({"my ratio": "a / b"}, "a name takes letters"),
    ({"f": 3}, "must be a formula"),
    ({"f": "sum(many)"}, "up to 100 means"),
    ({"f": "slow(a)"}, "up to a million operations"),
    ("a / b", "must be an object"),
])
def test_refusals(ulam, derived, message):
    model = PAIR + "\nfn noisy(x) { n ~ normal(x, 1); return n }\nmany[101] ~ uniform(0, 1); output many"
    model += "\nfn slow(x) { for i in 1..500000 { x = sqrt(x + i) }; return x }"
    assert message in ulam.refusal("run", "-", job={"model": model, "derived": derived})


CALLS = {"model": Z + "output call = max(s * z - k, 0)", "sweep": {"k": [0, 0.01, 1], "s": [1, 2]}}


def call_value(k, s):
    return s * NORMAL.pdf(k / s) - k * tail(k / s)


@pytest.mark.parametrize("keys", [{}, {"sampler": "sobol"}, {"antithetic": True}, {"sensitivity": True},
                                  {"method": "vegas"}], ids=str)
def test_differences_are_from_the_point_before_along_each_param(ulam, keys):
    points = ulam.result({**CALLS, "samples": 2**19, **keys})["points"]
    found = [point["outputs"]["call"].get("differences", {}) for point in points]
    assert [{name: step["from"] for name, step in steps.items()} for steps in found] == [
        {}, {"s": 1}, {"k": 0}, {"k": 0, "s": 1}, {"k": 0.01}, {"k": 0.01, "s": 1}]
    for point, steps in zip(points, found):
        for name, step in steps.items():
            assert_near(step,
                        call_value(**point["params"]) - call_value(**{**point["params"], name: step["from"]}))


def test_a_paired_difference_is_far_surer_than_its_ends(ulam):
    points = ulam.result({**CALLS, "derived": {"f": "log(call)"}})["points"]
    assert points[2]["outputs"]["call"]["differences"]["k"]["stderr"] == pytest.approx(0.005 / 1000, rel=0.3)
    f = points[2]["derived"]["f"]
    assert_near(f["differences"]["k"], math.log(call_value(0.01, 1) / call_value(0, 1)))
    assert f["differences"]["k"]["stderr"] < f["stderr"] / 50


def test_with_few_streams_a_difference_has_the_sum_of_the_errors(ulam):
    first, second = (point["outputs"]["call"]
                     for point in ulam.result({**CALLS, "samples": 100})["points"][:2])
    assert second["differences"]["s"]["stderr"] == first["stderr"] + second["stderr"]


def test_everything_is_shown_and_survives_a_restart(ulam, every_way):
    job = {"model": Z + "output y = exp(k * z)\noutput z", "sweep": {"k": [0.5, 1]},
           "derived": {"f": "log(y)"},
           "antithetic": True, "controls": {"y": {"z": "0 * k"}}, "samples": 50001}
    whole, *others = [ulam.result(job, *way) for way in every_way]
    ulam.result(job, "--samples", 10001, "--db", "kept.db")
    assert all(other["points"] == whole["points"] for other in [*others, ulam.result(job, "--db", "kept.db")])
    row = list(csv.DictReader(ulam("run", "-", "--csv", job=job).stdout.splitlines()))[-1]
    f = whole["points"][1]["derived"]["f"]
    assert (row["output"], float(row["mean"])) == ("f", f["mean"])
    assert float(row["difference_k_stderr"]) == f["differences"]["k"]["stderr"]
    shown = ulam("run", "-", "--report", "report.html", job=job).stdout
    for text in shown, (ulam.folder / "report.html").read_text():
        assert "variance cut" in text and text.count("k = 0.5") >= 3


def test_a_formula_that_is_slow_only_at_the_final_means_says_so(ulam):
    model = "x ~ normal(500000.5, 1); output x\nfn f(m) { for i in 1..floor(m) { m += sin(i) }; return m }"
    result = ulam.result({"model": model, "derived": {"d": "f(x)"}, "samples": 100})
    assert result["derived"]["d"]["mean"] is None and "million operations" in result["warnings"][0]
