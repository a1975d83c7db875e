"""Each example gives its known answer, and the same bits however it is run."""
import json
import math
from pathlib import Path
from statistics import NormalDist

import pytest

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
PHI = NormalDist().cdf


def outputs_of(ulam, name, *words):
    result = ulam.result(EXAMPLES / f"{name}.json", "--samples", "1e7", *words)
    assert result["warnings"] == []
    return result["outputs"]


def assert_near(output, truth):
    assert abs(output["mean"] - truth) <= 5 * output["stderr"]


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.json")), ids=lambda path: path.stem)
def test_one_digest_on_any_device(ulam, example, every_way):
    """A change to digests.json needs a new `numerics`, unless the example itself has changed."""
    job = {**json.loads(example.read_text()), "samples": 70001, "seed": str(2**64 - 1)}
    job.pop("tolerance", None)
    first, *others = [ulam.result(job, *way) for way in every_way]
    pinned = json.loads(Path(__file__).with_name("digests.json").read_text())
    assert {example.stem: first["digest"]}.items() <= pinned[str(first["numerics"])].items()
    for other in others:
        assert (other["digest"], other["outputs"]) == (first["digest"], first["outputs"])


def test_pi(ulam):
    pi = outputs_of(ulam, "pi")["pi"]
    assert_near(pi, math.pi)
    assert pi["true_error"] == pi["mean"] - math.pi


def test_an_asian_option_with_one_fixing_is_european(ulam):
    black_scholes = 100 * PHI(0.35) - 100 * math.exp(-0.05) * PHI(0.15)
    assert_near(outputs_of(ulam, "asian-option", "--set", "fixings=1")["price"], black_scholes)


def test_an_asian_option_with_no_strike_is_the_average_forward(ulam):
    forwards = [100 * math.exp(0.05 * i / 64) for i in range(1, 65)]
    price = outputs_of(ulam, "asian-option", "--set", "strike=0")["price"]
    assert_near(price, math.exp(-0.05) * sum(forwards) / 64)


def test_solid_volume(ulam):
    assert_near(outputs_of(ulam, "solid-volume")["volume"], 16 / 3)


def test_tie_rod(ulam):
    area = math.pi * 25**2 / 4
    strength_spread, load_spread = 1 + (25 / 355)**2, 1 + (13500 / 90000)**2
    log_ratio = math.log(355 * area / 90000 * math.sqrt(load_spread / strength_spread))
    outputs = outputs_of(ulam, "tie-rod")
    assert_near(outputs["failure"], PHI(-log_ratio / math.sqrt(math.log(strength_spread * load_spread))))
    assert_near(outputs["margin"], 355 - 90000 / area)


def test_mass_calibration(ulam):
    deviation = outputs_of(ulam, "mass-calibration")["deviation"]
    assert_near(deviation, 1.234)
    assert deviation["sd"] == pytest.approx(0.07548, abs=1e-4)


def test_overload(ulam):
    strength_spread, load_spread = 1 + (25 / 355)**2, 1 + (13500 / 90000)**2
    log_ratio = math.log(355 * math.pi * 32**2 / 4 / 90000 * math.sqrt(load_spread / strength_spread))
    score = log_ratio / math.sqrt(math.log(strength_spread * load_spread))
    assert_near(outputs_of(ulam, "rare-overload")["failure"], math.erfc(score / math.sqrt(2)) / 2)


def test_rare_fault_tree(ulam):
    assert_near(outputs_of(ulam, "rare-fault-tree")["top"], 1e-9 + 4e-10 + 2e-10)


def test_two_peaks(ulam):
    assert_near(outputs_of(ulam, "two-peaks")["mass"], ((math.erf(10 / 3) + math.erf(20 / 3)) / 2)**4)
