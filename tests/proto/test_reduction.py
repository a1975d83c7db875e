"""`antithetic` and `controls`."""
import math

import pytest

from tests.proto.test_given import Z, assert_near, tail

U = "u ~ uniform(0, 1)\n"


@pytest.mark.parametrize("keys", [{}, {"sampler": "philox"}, {"sampler": "mt19937"}, {"arithmetic": "f64"},
                                  {"arithmetic": "f32"}, {"arithmetic": "fixed", "fraction_bits": 24}],
                         ids=str)
def test_each_odd_sample_mirrors_the_one_before(ulam, keys):
    model = Z + U + ("t ~ exponential(rate=1)\ns = 0\n"
                     "while s < u * (1 - u) * 40 { s += 1; w ~ normal(0, 1); z += w }")
    job = {"model": model + "\noutput y = [z, u, exp(-t)]", "antithetic": True, **keys}
    samples = [ulam.json("replay", "-", "--sample", n, job=job)["outputs"]["y"] for n in (6, 7, 8)]
    assert [a + b for a, b in zip(*samples[:2])] == pytest.approx([0, 1, 1], abs=1e-5)
    assert samples[2][1] not in (samples[0][1], samples[1][1])


def test_the_variance_that_pairs_save(ulam):
    model = Z + U + ("g ~ gamma(shape=3, scale=1)\n"
                     "output y = exp(u)\noutput even = z^2\noutput odd = z\noutput g")
    result = ulam.result({"model": model, "antithetic": True, "samples": 1000001})
    y, even, odd, g = result["outputs"].values()
    variance, covariance = (math.e**2 - 1) / 2 - (math.e - 1)**2, math.e - (math.e - 1)**2
    assert y["variance_reduction"] == pytest.approx(variance / (variance + covariance), rel=0.02)
    assert even["variance_reduction"] == pytest.approx(0.5, rel=0.01)
    assert 0 < odd["stderr"] < 1e-5 and odd["sd"] == pytest.approx(1, rel=0.01)
    for output, truth in (y, math.e - 1), (even, 1), (odd, 0), (g, 3):
        assert_near(output, truth)
    assert (result["samples"], result["warnings"]) == (1000001, [])


@pytest.mark.parametrize("samples", [1, 2, 3])
def test_one_pair_gives_no_error_bar(ulam, samples):
    result = ulam.result({"model": U + "output u", "antithetic": True, "samples": samples})
    assert result["outputs"]["u"]["interval"] is None and len(result["warnings"]) == 1


def test_a_pair_with_no_hit_counts_as_one_trial(ulam):
    never = ulam.result({"model": Z + "output y = z > 7", "antithetic": True})["outputs"]["y"]
    assert never["interval"] == [0, pytest.approx(3.689 / 5e5, rel=1e-3)]


def test_pairs_with_conditions_and_invalid_samples(ulam):
    job = {"model": Z + U + "output y = log(u - 0.25)\noutput far = z given z > 1", "antithetic": True,
           "on_invalid": "skip"}
    outputs = ulam.result(job)["outputs"]
    assert_near(outputs["y"], math.log(0.75) - 1)
    assert_near(outputs["far"], math.exp(-0.5) / math.sqrt(2 * math.pi) / tail(1))
    assert outputs["far"]["variance_reduction"] == pytest.approx(1, rel=0.01)


CONTROLLED = U + "output y = exp(u)\noutput u\noutput square = u^2\noutput twin = 2 * u"


@pytest.mark.parametrize("keys", [{}, {"sensitivity": True}, {"arithmetic": "fixed"}], ids=str)
def test_the_variance_that_a_control_saves(ulam, keys):
    job = {"model": CONTROLLED, **keys}
    plain = ulam.result(job)["outputs"]
    outputs = ulam.result({**job, "controls": {"y": {"u": 0.5}}})["outputs"]
    variance, covariance = (math.e**2 - 1) / 2 - (math.e - 1)**2, (3 - math.e) / 2
    assert outputs["y"]["variance_reduction"] == pytest.approx(1 / (1 - 12 * covariance**2 / variance),
                                                               rel=0.02)
    assert_near(outputs["y"], math.e - 1)
    assert outputs["u"] == plain["u"]
    assert all(outputs["y"].get(key) == plain["y"].get(key) for key in ("sd", "total", "total_intervals"))


def test_several_controls_even_if_one_repeats_another(ulam):
    job = {"model": CONTROLLED, "controls": {"y": {"u": 0.5, "twin": 1, "square": "1 / 3"}}}
    y = ulam.result(job)["outputs"]["y"]
    assert y["variance_reduction"] > 5000
    assert_near(y, math.e - 1)


def test_a_control_for_an_array_along_a_sweep_reaches_a_tolerance_sooner(ulam):
    job = {"model": Z + "output x = k + z\noutput y = x > [0, 1]", "sweep": {"k": [0, 1]},
           "tolerance": {"absolute": 5e-4, "outputs": "y"}}
    result = ulam.result({**job, "controls": {"y": {"x": "k"}}})
    assert result["samples"] < 0.6 * ulam.result(job)["samples"]
    for k, point in enumerate(result["points"]):
        assert_near(point["outputs"]["y[1]"], tail(-k))
        assert_near(point["outputs"]["y[2]"], tail(1 - k))


def test_a_wrong_known_mean_is_not_used(ulam):
    result = ulam.result({"model": CONTROLLED, "controls": {"y": {"u": 0.51}}})
    assert_near(result["outputs"]["y"], math.e - 1)
    assert result["outputs"]["y"]["variance_reduction"] == 1
    assert result["warnings"][0].startswith("y: the samples contradict")


@pytest.mark.parametrize("keys, message", [
    ({"antithetic": "maybe"}, "true or false"),
    ({"antithetic": True, "sampler": "sobol"}, "choose the points themselves"),
    ({"antithetic": True, "method": "vegas"}, "choose the points themselves"),
    ({"antithetic": True, "sensitivity": True}, "independent"),
    ({"controls": {"y": {"u": 0.5}}, "sampler": "grid"}, "no random error"),
    ({"controls": {"y": {"u": 0.5}}, "on_invalid": "skip"}, "changes their known means"),
    ({"controls": {"y": {"sqare": 0.5}}}, 'did you mean "square"'),
    ({"controls": {"yy": {"u": 0.5}}}, "which is no output"),
    ({"controls": {"y": {"y": 1.7}}}, "its own control"),
    ({"controls": {"y": "u"}}, "outputs with their means"),
    ({"controls": {"y": {"u": None}}}, "a number or a formula"),
    ({"controls": {"y": {"u": "twin / 2"}}}, "but no output"),
    ({"controls": {"y": {"u": "[1, 2]"}}}, "one finite number"),
])
def test_refusals(ulam, keys, message):
    assert message in ulam.refusal("run", "-", job={"model": CONTROLLED, **keys})
