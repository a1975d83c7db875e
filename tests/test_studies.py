"""The studies in examples/, each against a closed form or a computation that draws nothing."""
import bisect
import cmath
import csv
import itertools
import json
import math
import statistics

import pytest

from tests.test_examples import EXAMPLES, PHI, assert_near


def study(ulam, name, *words):
    result = ulam.result(EXAMPLES / f"{name}.json", "--samples", "1e6", *words)
    assert result["warnings"] == []
    return result


def params_of(name):
    return json.loads((EXAMPLES / f"{name}.json").read_text())["params"]


def assert_within_twice(interval, truth):
    """A 95% interval of twice the width misses once in 10,000."""
    low, high = interval
    assert low - (high - low) / 2 <= truth <= high + (high - low) / 2


def test_a_geometric_control_cuts_the_variance_a_hundredfold(ulam):
    price = study(ulam, "asian-controlled")["outputs"]["price"]
    plain = study(ulam, "asian-option", "--seed", 2)["outputs"]["price"]
    assert price["variance_reduction"] == pytest.approx((plain["stderr"] / price["stderr"])**2, rel=0.02)
    assert price["variance_reduction"] > 100
    assert_near(plain, price["mean"])
    european = study(ulam, "asian-controlled", "--set", "fixings=1")["outputs"]["price"]
    assert european["mean"] == pytest.approx(100 * PHI(0.35) - 100 * math.exp(-0.05) * PHI(0.15), rel=1e-9)


def test_calibration_certificate(ulam):
    readings = params_of("calibration-certificate")["indications"]
    variances = [statistics.variance(readings) / 10 * 9 / 7, 0.005**2 / 3, 0.01**2, 0.015**2 / 6, 0.02**2 / 2]
    correction = study(ulam, "calibration-certificate")["outputs"]["correction"]
    assert_near(correction, 100.02 - statistics.mean(readings))
    assert_within_twice(correction["sd_interval"], math.sqrt(sum(variances)))


def heston_call(years, strike, spot, rate, v0, kappa, theta, xi, rho, **_):
    """Undiscounted, by Lewis's integral of the characteristic function."""
    def characteristic(u):
        b = kappa - rho * xi * 1j * u
        d = cmath.sqrt(b * b + xi**2 * (u * u + 1j * u))
        g, decay = (b - d) / (b + d), cmath.exp(-d * years)
        level = kappa * theta * ((b - d) * years - 2 * cmath.log((1 - g * decay) / (1 - g)))
        return cmath.exp((level + v0 * (b - d) * (1 - decay) / (1 - g * decay)) / xi**2)

    forward, step = spot * math.exp(rate * years), 0.05
    points = (step * (i + 0.5) for i in range(4000))
    area = sum(((forward / strike)**(1j * u) * characteristic(u - 0.5j)).real / (u * u + 0.25)
               for u in points)
    return forward - math.sqrt(forward * strike) * area * step / math.pi


def test_heston_prices_and_exposures(ulam):
    params = params_of("heston-barrier")
    result = study(ulam, "heston-barrier")
    outputs = result["outputs"]
    euler_bias = 0.003  # of the price, at weekly steps

    def assert_is_call(output, years, strike, discount=1):
        truth = discount * heston_call(years, **{**params, "strike": strike})
        assert abs(output["mean"] - truth) <= 5 * output["stderr"] + euler_bias * truth

    assert_is_call(outputs["vanilla"], 1, 100, math.exp(-0.03))
    for quarter in 1, 2, 3, 4:
        assert_is_call(outputs[f"exposure[{quarter}]"], quarter / 4,
                       100 * math.exp(-0.03 * (1 - quarter / 4)))
    share = outputs["price"]["mean"] / outputs["vanilla"]["mean"]
    assert result["derived"]["discount"]["mean"] == pytest.approx(1 - share)


def test_the_barrier_under_a_steady_variance(ulam):
    """The payoff is carried back week by week, on a grid whose edge is the barrier."""
    sd, drift, step = 0.2 / math.sqrt(52), 0.01 / 52, math.log(100 / 85) / 40.5
    weights = [step / sd * statistics.NormalDist().pdf((k * step - drift) / sd) for k in range(-45, 46)]
    values = [max(85 * math.exp((i + 0.5) * step) - 100, 0) for i in range(380)]
    for _ in range(52):
        padded = [0] * 45 + values + [0] * 45
        values = [sum(w * v for w, v in zip(weights, padded[i:i + 91])) for i in range(380)]
    price = study(ulam, "heston-barrier", "--set", "xi=0")["outputs"]["price"]
    assert_near(price, math.exp(-0.03) * values[40])


def check_aggregate_loss(result, claims):
    """By Panjer's recursion."""
    chances = [math.exp(-12)]
    for total in range(1, 2500):
        chances.append(12 / total * sum(c * chances[total - c] for c in claims if c <= total) / len(claims))
    below = list(itertools.accumulate(chances))
    quantile = bisect.bisect_left(below, 0.995)

    def excess(level):
        return sum((total - level) * chance for total, chance in enumerate(chances) if total > level)

    outputs = result["outputs"]
    assert_near(outputs["total"], 12 * statistics.mean(claims))
    assert_near(outputs["ceded"], excess(300))
    assert_near(outputs["ceded_if_any"], excess(300) / (1 - below[300]))
    assert_near(result["derived"]["ceded_share"], excess(300) / excess(0))
    assert_within_twice(outputs["total"]["quantile_intervals"]["0.995"], quantile)
    assert_within_twice(outputs["total"]["tail_mean_intervals"]["0.995"], quantile + excess(quantile) / 0.005)


def test_aggregate_loss(ulam):
    check_aggregate_loss(study(ulam, "aggregate-loss"), params_of("aggregate-loss")["claims"])


def test_aggregate_loss_from_a_claims_file(ulam):
    path = EXAMPLES / "claims.csv"
    claims = [int(row["amount"]) for row in csv.DictReader(path.read_text().splitlines())]
    check_aggregate_loss(study(ulam, "aggregate-loss", "--set", f"claims=@{path}:amount"), claims)


def test_fault_tree(ulam):
    def moment(median, error_factor, power=1):
        sigma = math.log(error_factor) / statistics.NormalDist().inv_cdf(0.95)
        return median**power * math.exp((power * sigma)**2 / 2)

    cut_sets = [moment(1e-5, 10), moment(3e-3, 3, power=2), moment(1e-3, 5) * moment(2e-2, 2)]
    top = 1 - math.prod(1 - chance for chance in cut_sets)
    result = study(ulam, "fault-tree", "--samples", "1e7")
    assert_near(result["outputs"]["top"], top)
    assert_within_twice(result["outputs"]["cut_sets[1]"]["quantile_intervals"]["0.95"], 1e-4)
    for number, chance in enumerate(cut_sets, 1):
        assert_near(result["derived"][f"importance[{number}]"], chance / top)


def test_photon_slab(ulam):
    """Collisions are followed from layer to layer, with the exponential integral E3 for the flights."""
    layers, albedo = 100, 0.9
    width = 2 / layers
    e3 = [sum(mu * math.exp(-k * width / mu) for mu in ((i + 0.5) / 2000 for i in range(2000))) / 2000
          for k in range(layers + 1)]
    passes = [(e3[k] - e3[k + 1]) / (2 * width) for k in range(layers)]
    lands = [1 - 2 * passes[0]] + [passes[k - 1] - passes[k] for k in range(1, layers)]
    latest = [math.exp(-k * width) - math.exp(-(k + 1) * width) for k in range(layers)]
    collisions = [0] * layers
    while sum(latest) > 1e-8:
        collisions = [a + b for a, b in zip(collisions, latest)]
        latest = [albedo * sum(lands[abs(i - j)] * latest[j] for j in range(layers)) for i in range(layers)]

    outputs = study(ulam, "photon-slab")["outputs"]
    assert_near(outputs["reflected"], albedo * sum(c * p for c, p in zip(collisions, passes)))
    assert_near(outputs["transmitted"],
                math.exp(-2) + albedo * sum(c * p for c, p in zip(collisions[::-1], passes)))
    histogram = outputs["depth"]["histogram"]
    for i, (count, error) in enumerate(zip(histogram["counts"], histogram["stderr"], strict=True)):
        share = sum(collisions[10 * i:10 * i + 10]) / sum(collisions)
        assert abs(count - outputs["depth"]["count"] * share) < 5 * error


STEP = 0.1
DAYS = [STEP * i for i in range(1400)]


def on_days(density):
    weights = [density(day) for day in DAYS]
    return [weight / sum(weights) for weight in weights]


def pert(low, mode, high):
    share = (mode - low) / (high - low)
    return on_days(lambda x: (x - low)**(4 * share) * (high - x)**(4 - 4 * share) if low < x < high else 0)


def added(one, other):
    total = [0] * len(DAYS)
    for (i, a), (j, b) in itertools.product(*([pair for pair in enumerate(law) if pair[1]]
                                              for law in (one, other))):
        total[i + j] += a * b
    return total


def test_project_schedule(ulam):
    """By convolution, on a grid of tenths of a day."""
    in_series = added(pert(10, 15, 30), on_days(lambda x: max(min((x - 8) / 2, (20 - x) / 10), 0)))
    hardware = list(itertools.accumulate(pert(20, 30, 50)))
    means = []
    for point in study(ulam, "project-schedule")["points"]:
        software = itertools.accumulate(pert(*(days / point["params"]["programmers"]
                                               for days in (80, 120, 240))))
        both_done = [0] + [a * b for a, b in zip(hardware, software)]
        duration = added(in_series, [b - a for a, b in itertools.pairwise(both_done)])
        late = sum(duration[751:]) + duration[750] / 2
        means.append(sum(day * chance for day, chance in zip(DAYS, duration)))
        outputs = point["outputs"]
        assert_near(outputs["duration"], means[-1])
        assert_near(outputs["late"], late)
        assert_near(outputs["overrun"],
                    sum(STEP * k * chance for k, chance in enumerate(duration[750:])) / late)
        if len(means) > 1:
            assert_near(outputs["duration"]["differences"]["programmers"], means[-1] - means[-2])
