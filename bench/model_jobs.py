"""Jobs as users write them, unlike the tuned ones in jobs/. Their twins are in
peers/compute/numba_twins.py, under the same names."""
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import ROOT

Job = dict[str, Any]
SMALL = 10_000  # samples


def job(model: str, **keys: object) -> Job:
    return {"model": [line.strip() for line in model.strip().splitlines()], **keys}


def spread(count: int, low: float, high: float) -> list[float]:
    """Numbers between the bounds, in no order."""
    golden = (math.sqrt(5) - 1) / 2
    return [round(low + (high - low) * (i * golden % 1), 4) for i in range(1, count + 1)]


def steps(count: int, first: float, last: float) -> list[float]:
    return [round(first + (last - first) * i / (count - 1), 6) for i in range(count)]


def heston() -> Job:
    """A call under stochastic volatility, by 100 Euler steps."""
    return job("""
        dt = 1 / steps
        s = 100; v = 0.04
        for i in 1..steps {
            zs ~ normal(0, 1); zv ~ normal(0, 1)
            correlate(zs, zv, rho)
            variance = max(v, 0)
            s *= exp((rate - variance / 2) * dt + sqrt(variance * dt) * zs)
            v += kappa * (theta - variance) * dt + xi * sqrt(variance * dt) * zv
        }
        output price = exp(-rate) * max(s - 100, 0)
        """, params={"steps": 100, "rate": 0.03, "kappa": 1.5, "theta": 0.04, "xi": 0.5, "rho": -0.7})


def basket(assets: int = 50) -> Job:
    """A call on correlated assets."""
    correlation = [[1 if i == j else round(0.3 + 0.5 * 0.9 ** abs(i - j), 6) for j in range(assets)]
                   for i in range(assets)]
    return job("""
        z[len(spot)] ~ normal(0, 1)
        correlate(z, correlation)
        final = spot * exp(rate - volatility^2 / 2 + volatility * z)
        output price = exp(-rate) * max(mean(final) - 100, 0)
        """, params={"rate": 0.03, "spot": spread(assets, 80, 120),
                     "volatility": spread(assets, 0.4, 0.15), "correlation": correlation})


def loss() -> Job:
    """A year's claims, each capped, with the quantiles of their total."""
    return job("""
        claims ~ poisson(25)
        total = 0
        for i in 1..claims {
            size ~ lognormal(mu=9, sigma=1.4)
            total += min(size, 1e6)
        }
        output total
        """, quantiles=[0.5, 0.99, 0.999])


def queue() -> Job:
    """A day at two counters."""
    return job("""
        clock = 0; first = 0; second = 0; waited = 0; customers = 0
        while clock < 480 {
            gap ~ exponential(mean=2.5)
            service ~ lognormal(mu=1.3, sigma=0.5)
            clock += gap
            start = max(clock, min(first, second))
            if first <= second { first = start + service } else { second = start + service }
            waited += start - clock
            customers += 1
        }
        output wait = waited / customers
        output overtime = max(first, second) - 480
        """)


def transport() -> Job:
    """A neutron in a slab that scatters and absorbs."""
    return job("""
        x = 0; direction = 1; collisions = 0
        while 1 {
            path ~ exponential(rate=1)
            x += direction * path
            if x < 0 or x > thickness { break }
            collisions += 1
            u ~ uniform(0, 1)
            if u < absorption { break }
            direction ~ uniform(-1, 1)
        }
        output transmitted = x > thickness
        output reflected = x < 0
        output collisions
        """, params={"thickness": 8, "absorption": 0.03})


def measurement(lines: int = 500) -> Job:
    """A chain of gauge blocks, each with its own corrections, written out line by line."""
    model = ["t ~ normal(20.1, 0.2)", "total0 = 0"]
    blocks = lines // 10
    for i, length in enumerate(spread(blocks, 10, 100), 1):
        model += [
            f"l{i} ~ normal({length}, {length * 1e-4:.3g})",
            f"alpha{i} ~ uniform({1e-5 + 1e-8 * i:.4g}, {1.3e-5 + 1e-8 * i:.4g})",
            f"dt{i} ~ triangular(-0.1, 0, {0.1 + length / 1000:.4g})",
            f"tilt{i} ~ normal(0, {0.001 + length * 1e-5:.4g})",
            f"force{i} ~ uniform(0.9, {1 + length / 500:.4g})",
            f"warm{i} = l{i} * (1 + alpha{i} * (t + dt{i} - 20))",
            f"dent{i} = {2e-4 + length * 1e-6:.4g} * sqrt(force{i}) / (1 + 0.01 * l{i})",
            f"film{i} = 1e-5 * exp(-force{i} * {1 + length / 100:.4g})",
            f"seen{i} = warm{i} * cos(tilt{i}) - dent{i} + film{i}",
            f"total{i} = total{i - 1} + seen{i}",
        ]
    return {"model": [*model, f"output length = total{blocks}"]}


def inputs(count: int = 1000) -> Job:
    """A project's cost, from three-point estimates of its items."""
    likely = spread(count, 10, 100)
    return job("""
        item ~ triangular(least, likely, most)
        output cost = sum(item)
        output overrun = cost > 1.168 * sum(likely)
        """, params={"least": [0.8 * x for x in likely], "likely": likely,
                     "most": [1.7 * x for x in likely]})


def outputs(months: int = 200) -> Job:
    """A savings plan, reported for each month."""
    return job("""
        wealth = zeros(months)
        held = 1000
        for month in 1..months {
            growth ~ normal(0.005, 0.04)
            held = held * (1 + growth) + 100
            wealth[month] = held
        }
        output wealth
        """, params={"months": months})


def sweep(strikes: int = 40) -> Job:
    """A surface of call prices: 1,000 points."""
    return job("""
        z ~ normal(0, 1)
        s = 100 * exp(0.03 - volatility^2 / 2 + volatility * z)
        output price = exp(-0.03) * max(s - strike, 0)
        """, sweep={"volatility": steps(25, 0.12, 0.48), "strike": steps(strikes, 80, 119)})


def tables() -> Job:
    """A day of a wind turbine, from its power curve and a tariff by hour and temperature."""
    speeds = [round(30 * x ** 1.3, 4) for x in steps(200, 0, 1)]
    return job("""
        income = 0
        for hour in 1..24 {
            wind ~ weibull(2, 8)
            band ~ integer(1, 20)
            income += interp(wind, speeds, power) * tariff[hour, band]
        }
        output income
        """, params={"speeds": speeds,
                     "power": [round(3 / (1 + math.exp(5 - v / 2)), 5) for v in speeds],
                     "tariff": [spread(20, 20 + hour, 90) for hour in range(24)]})


def bayes() -> Job:
    """Posterior draws for two variants of a shop, some with random shapes."""
    return job("""
        rate_a ~ beta(121, 1881); rate_b ~ beta(141, 1861)
        shape ~ gamma(shape=20, scale=0.1)
        spend_a ~ gamma(shape=shape, scale=25); spend_b ~ gamma(shape=shape, scale=24)
        kept ~ beta(4 * shape, 2)
        output gain = kept * (rate_b * spend_b - rate_a * spend_a)
        output better = rate_b > rate_a
        """)


def image() -> Job:
    """The interference of two sources with noisy phases, on four million pixels."""
    return job("""
        x ~ uniform(-1, 1); y ~ uniform(-1, 1)
        jitter ~ normal(0, 0.3)
        near = sqrt((x - 0.3)^2 + y^2); far = sqrt((x + 0.3)^2 + y^2)
        output light = (cos(60 * near + jitter) + cos(60 * far))^2
        """, image={"value": "light", "x": "x", "y": "y", "width": 2048, "height": 2048})


def mandelbrot() -> Job:
    """The example: a long loop that lanes leave apart, and an image."""
    return dict(json.loads((ROOT / "examples/mandelbrot.json").read_text()))


def ratings() -> Job:
    """A bond's rating over 40 quarters, as a Markov chain."""
    moves = [[round(0.12 ** abs(i - j), 8) if i < 7 else float(j == 7) for j in range(8)] for i in range(8)]
    return job("""
        rating = 4; coupons = 0
        for quarter in 1..40 {
            rating ~ categorical(moves[rating])
            coupons += coupon[rating]
        }
        output coupons
        output default = rating == 8
        """, params={"moves": moves, "coupon": [1, 1.1, 1.2, 1.4, 1.8, 2.5, 4, 0]})


def redundancy() -> Job:
    """A system that lasts while 24 of its 30 parts do."""
    return job("""
        part ~ weibull(1.7, scale)
        output life = sort(part)[7]
        """, params={"scale": spread(30, 800, 1500)})


MAKERS: list[Callable[[], Job]] = [heston, basket, loss, queue, transport, measurement, inputs, outputs,
                                   sweep, tables, bayes, image, mandelbrot, ratings, redundancy]
JOBS = {make.__name__: make for make in MAKERS}


def saved(made: Job, folder: str) -> Path:
    path = Path(folder) / "job.json"
    path.write_text(json.dumps(made))
    return path
