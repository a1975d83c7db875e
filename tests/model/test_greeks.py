"""`derivative` in whole jobs: the Greeks of Black and Scholes, and what is refused."""
import math
from statistics import NormalDist

import pytest

from test_distributions import assert_mean

PARAMS = {"S0": 100, "K": 105, "r": 0.05, "v": 0.2, "T": 2}
GREEKS = [f"output by_{name} = derivative(price, {name})" for name in PARAMS]
AT_ONCE = ["S ~ lognormal(mu=log(S0) + (r - v^2 / 2) * T, sigma=v * sqrt(T))"]
IN_STEPS = ["S = S0; dt = T / 20",
            "for i in 1..20 { z ~ normal(0, 1); S *= exp((r - v^2 / 2) * dt + v * sqrt(dt) * z) }"]
CALL = ["output price = exp(-r * T) * max(S - K, 0)"]


def black_scholes(S0, K, r, v, T):
    normal = NormalDist()
    d1 = (math.log(S0 / K) + (r + v * v / 2) * T) / (v * math.sqrt(T))
    paid = math.exp(-r * T) * normal.cdf(d1 - v * math.sqrt(T))
    vega = S0 * normal.pdf(d1) * math.sqrt(T)
    return {"price": S0 * normal.cdf(d1) - K * paid, "by_S0": normal.cdf(d1), "by_K": -paid,
            "by_r": K * T * paid, "by_v": vega, "by_T": vega * v / (2 * T) + r * K * paid}


@pytest.mark.parametrize("path, keys", [
    (AT_ONCE, {}), (AT_ONCE, {"sampler": "sobol"}), (AT_ONCE, {"method": "vegas"}), (IN_STEPS, {}),
    (IN_STEPS, {"arithmetic": "f32"})])
def test_the_greeks_of_a_call(ulam, path, keys):
    result = ulam.result({"model": path + CALL + GREEKS, "params": PARAMS, **keys})
    for name, truth in black_scholes(**PARAMS).items():
        assert_mean(result["outputs"][name], truth)
        assert result["outputs"][name]["stderr"] < 0.004 * abs(truth)


def test_a_sweep_gives_a_curve_of_deltas_with_the_same_bits_everywhere(ulam, every_way):
    params = {name: value for name, value in PARAMS.items() if name != "S0"}
    job = {"model": IN_STEPS + CALL + GREEKS[:1], "params": params, "sweep": {"S0": [80, 120]},
           "samples": 2e4}
    results = [ulam.result(job, *way) for way in every_way]
    assert len({result["digest"] for result in results}) == 1
    for point in results[0]["points"]:
        assert_mean(point["outputs"]["by_S0"], black_scholes(**params, **point["params"])["by_S0"])


def test_an_array_gives_a_gradient(ulam):
    found = ulam.result({"params": {"w": [1, 2, 3]}, "model": [
        "x ~ normal([4, 5, 6], 1); y = dot(w^2, x)",
        "output all = derivative(y, w); output second = derivative(y, w[2])"]})["outputs"]
    for name, truth in {"all[1]": 8, "all[2]": 20, "all[3]": 36, "second": 20}.items():
        assert_mean(found[name], truth)


def test_a_slope_can_be_conditional_rare_or_split_among_inputs(ulam):
    def found(output, **keys):
        model = f"z ~ normal(0, 1); u ~ uniform(0, 1); d = derivative(p^2 * z + u, p); output y = {output}"
        return ulam.result({"model": model, "params": {"p": 2}, **keys})["outputs"]["y"]

    assert_mean(found("d given z > 0"), 4 * math.sqrt(2 / math.pi))
    assert_mean(found("d > 24", method="rare"), math.erfc(6 / math.sqrt(2)) / 2)
    assert found("d", sensitivity=True)["total"] == pytest.approx({"z": 1, "u": 0}, abs=0.01)


def test_an_extern_has_no_slope(ulam):
    model = "extern f(a) -> (b)\nz ~ normal(0, 1)\ny = p * f({}); output d = derivative(y, p)"
    jobs = [{"model": model.format(argument), "params": {"p": 1}} for argument in ("z", "p * z")]
    assert ulam("check", "-", job=jobs[0]).returncode == 0
    assert "cannot follow `p` into an extern" in ulam.refusal("check", "-", job=jobs[1])
    assert "extern cannot be differentiated" in ulam.refusal("check", "-", job={**jobs[0], "gum": True})


def test_the_word_is_still_free_for_a_models_own_use(ulam):
    model = "fn derivative(a, n) = a * len(zeros(n))\nderivative = 2\noutput y = derivative(derivative, n)"
    assert ulam.result({"model": model, "params": {"n": 3}})["outputs"]["y"]["mean"] == 6


@pytest.mark.parametrize("line, keys, message", [
    ("d = derivative(z > p, p)", {}, "jumps as `p` changes"),
    ("d = derivative(z, z)", {}, 'one of the job\'s "params"'),
    ("p = 2 * p; d = derivative(z * p, p)", {}, "unchanged"),
    ("for i in 1..2 { d = derivative(z * p, p) }", {}, "inside a loop or a branch"),
    ("d = derivative(w * z, w)", {}, "an array by a single number"),
    ("d = derivative(z * p, p)", {"arithmetic": "fixed"}, "not available under `fixed`"),
])
def test_what_cannot_be_differentiated_is_refused(ulam, line, keys, message):
    job = {"model": ["z ~ normal(0, 1)", line, "output d"], "params": {"p": 1, "w": [1, 2]}, **keys}
    refusal = ulam.refusal("run", "-", job=job)
    assert message in refusal and "line 2" in refusal
