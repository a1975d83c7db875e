"""The jobs of bench/model_jobs.py as Numba's users write them: prange, fastmath and np.random.

The first line of input is the job. For each further line "SAMPLES" it answers a line of JSON with
its time, the mean and sd of each output in Ulam's order, and any quantiles of the first.
"""
import itertools
import json
import math
import re
import sys
import time

import numpy as np
from numba import get_num_threads, njit, prange

parallel = njit(parallel=True, fastmath=True, error_model="numpy")


@parallel
def heston(n, steps, rate, kappa, theta, xi, rho):
    dt, across = 1 / steps, math.sqrt(1 - rho * rho)
    total = squares = 0.0
    for _ in prange(n):
        s, v = 100.0, 0.04
        for _step in range(steps):
            zs = np.random.standard_normal()
            zv = rho * zs + across * np.random.standard_normal()
            variance = max(v, 0.0)
            root = math.sqrt(variance * dt)
            s *= math.exp((rate - variance / 2) * dt + root * zs)
            v += kappa * (theta - variance) * dt + xi * root * zv
        price = math.exp(-rate) * max(s - 100, 0.0)
        total += price
        squares += price * price
    return [total], [squares]


@parallel
def basket_sums(n, threads, rate, spot, volatility, factor):
    assets, drift = len(spot), rate - volatility**2 / 2
    total = squares = 0.0
    for thread in prange(threads):
        z = np.empty(assets)
        for _ in range(thread, n, threads):
            value = 0.0
            for i in range(assets):
                z[i] = np.random.standard_normal()
            for i in range(assets):
                score = 0.0
                for k in range(i + 1):
                    score += factor[i, k] * z[k]
                value += spot[i] * math.exp(drift[i] + volatility[i] * score)
            price = math.exp(-rate) * max(value / assets - 100, 0.0)
            total += price
            squares += price * price
    return [total], [squares]


def basket(n, rate, spot, volatility, correlation):
    return basket_sums(n, get_num_threads(), rate, spot, volatility, np.linalg.cholesky(correlation))


@parallel
def losses(n):
    totals = np.empty(n)
    for i in prange(n):
        total = 0.0
        for _ in range(np.random.poisson(25)):
            total += min(np.random.lognormal(9, 1.4), 1e6)
        totals[i] = total
    return totals


def loss(n, quantiles):
    totals = losses(n)
    return [totals.sum()], [totals @ totals], np.quantile(totals, quantiles)


@parallel
def queue(n):
    waits = wait_squares = overtimes = overtime_squares = 0.0
    for _ in prange(n):
        clock = first = second = waited = 0.0
        customers = 0
        while clock < 480:
            clock += np.random.exponential(2.5)
            service = np.random.lognormal(1.3, 0.5)
            start = max(clock, min(first, second))
            if first <= second:
                first = start + service
            else:
                second = start + service
            waited += start - clock
            customers += 1
        wait, overtime = waited / customers, max(first, second) - 480
        waits += wait
        wait_squares += wait * wait
        overtimes += overtime
        overtime_squares += overtime * overtime
    return [waits, overtimes], [wait_squares, overtime_squares]


@parallel
def transport(n, thickness, absorption):
    transmitted = reflected = total = squares = 0.0
    for _ in prange(n):
        x, direction, collisions = 0.0, 1.0, 0
        while True:
            x += direction * np.random.exponential(1.0)
            if x < 0 or x > thickness:
                break
            collisions += 1
            if np.random.random() < absorption:
                break
            direction = np.random.uniform(-1, 1)
        transmitted += x > thickness
        reflected += x < 0
        total += collisions
        squares += collisions * collisions
    return [transmitted, reflected, total], [transmitted, reflected, squares]


def written_out(lines):
    """The twin of a model that has only draws and formulas: the same lines, in Python."""
    body = [re.sub(r"~ ", "= np.random.", line).removeprefix("output ") for line in lines]
    scope = {"np": np, "sqrt": math.sqrt, "exp": math.exp, "cos": math.cos}
    exec("def sample():\n    " + "\n    ".join([*body, "return length"]), scope)
    sample = njit(fastmath=True, error_model="numpy")(scope["sample"])

    @parallel
    def measurement(n):
        total = squares = 0.0
        for _ in prange(n):
            length = sample()
            total += length
            squares += length * length
        return [total], [squares]

    return measurement


@parallel
def inputs(n, least, likely, most):
    budget = 1.168 * likely.sum()
    total = squares = overruns = 0.0
    for _ in prange(n):
        cost = 0.0
        for i in range(len(likely)):
            cost += np.random.triangular(least[i], likely[i], most[i])
        total += cost
        squares += cost * cost
        overruns += cost > budget
    return [total, overruns], [squares, overruns]


@parallel
def monthly_sums(n, threads, months):
    totals, squares = np.zeros((threads, months)), np.zeros((threads, months))
    for thread in prange(threads):
        for _ in range(thread, n, threads):
            held = 1000.0
            for month in range(months):
                held = held * (1 + np.random.normal(0.005, 0.04)) + 100
                totals[thread, month] += held
                squares[thread, month] += held * held
    return totals.sum(axis=0), squares.sum(axis=0)


def outputs(n, months):
    return monthly_sums(n, get_num_threads(), months)


@parallel
def point_sums(n, points):
    totals, squares = np.zeros(len(points)), np.zeros(len(points))
    for point in prange(len(points)):
        volatility, strike = points[point, 0], points[point, 1]
        total = square = 0.0
        for _ in range(n):
            s = 100 * math.exp(0.03 - volatility**2 / 2 + volatility * np.random.standard_normal())
            price = math.exp(-0.03) * max(s - strike, 0.0)
            total += price
            square += price * price
        totals[point], squares[point] = total, square
    return totals, squares


def sweep(n, volatility, strike):
    return point_sums(n, np.array(list(itertools.product(volatility, strike))))


@parallel
def tables(n, speeds, power, tariff):
    total = squares = 0.0
    for _ in prange(n):
        income = 0.0
        for hour in range(24):
            wind = min(8 * np.random.weibull(2), speeds[-1])
            # np.interp would allocate for each number.
            i = max(np.searchsorted(speeds, wind), 1)
            share = (wind - speeds[i - 1]) / (speeds[i] - speeds[i - 1])
            income += (power[i - 1] + share * (power[i] - power[i - 1])) * tariff[hour, np.random.randint(0, 20)]
        total += income
        squares += income * income
    return [total], [squares]


@parallel
def bayes(n):
    total = squares = better = 0.0
    for _ in prange(n):
        rate_a, rate_b = np.random.beta(121, 1881), np.random.beta(141, 1861)
        shape = np.random.gamma(20, 0.1)
        spend_a, spend_b = np.random.gamma(shape, 25), np.random.gamma(shape, 24)
        gain = np.random.beta(4 * shape, 2) * (rate_b * spend_b - rate_a * spend_a)
        total += gain
        squares += gain * gain
        better += rate_b > rate_a
    return [total, better], [squares, better]


@parallel
def lit_pixels(n, threads, size):
    pixels = np.zeros((threads, size, size, 2))
    total = squares = 0.0
    for thread in prange(threads):
        for _ in range(thread, n, threads):
            x, y = np.random.uniform(-1, 1), np.random.uniform(-1, 1)
            near, far = math.sqrt((x - 0.3)**2 + y**2), math.sqrt((x + 0.3)**2 + y**2)
            light = (math.cos(60 * near + np.random.normal(0, 0.3)) + math.cos(60 * far))**2
            row, column = int((y + 1) / 2 * size), int((x + 1) / 2 * size)
            pixels[thread, row, column, 0] += 1
            pixels[thread, row, column, 1] += light
            total += light
            squares += light * light
    return [total], [squares], pixels


def image(n):
    totals, squares, pixels = lit_pixels(n, get_num_threads(), 2048)
    assert pixels.sum(axis=0)[..., 0].sum() == n
    return totals, squares


@parallel
def escape_pixels(n, threads, size):
    pixels = np.zeros((threads, size, size, 2))
    inside = total = squares = 0.0
    for thread in prange(threads):
        for _ in range(thread, n, threads):
            cx, cy = np.random.uniform(-1.5, 0.5), np.random.uniform(-1, 1)
            x = y = 0.0
            turns = 0
            while turns < 256 and x * x + y * y <= 4:
                x, y = x * x - y * y + cx, 2 * x * y + cy
                turns += 1
            is_inside = x * x + y * y <= 4
            depth = 0.0 if is_inside else math.log(turns)
            row, column = int((cy + 1) / 2 * size), int((cx + 1.5) / 2 * size)
            pixels[thread, row, column, 0] += 1
            pixels[thread, row, column, 1] += depth
            inside += is_inside
            total += depth
            squares += depth * depth
    return [4 * inside, total], [16 * inside, squares], pixels


def mandelbrot(n):
    totals, squares, pixels = escape_pixels(n, get_num_threads(), 800)
    assert pixels.sum(axis=0)[..., 0].sum() == n
    return totals, squares


@parallel
def chain_sums(n, cumulative, coupon):
    total = squares = defaults = 0.0
    for _ in prange(n):
        rating, coupons = 3, 0.0
        for _quarter in range(40):
            u, to = np.random.random(), 0
            while to < 7 and u >= cumulative[rating, to]:
                to += 1
            rating = to
            coupons += coupon[rating]
        total += coupons
        squares += coupons * coupons
        defaults += rating == 7
    return [total, defaults], [squares, defaults]


def ratings(n, moves, coupon):
    return chain_sums(n, moves.cumsum(axis=1) / moves.sum(axis=1, keepdims=True), coupon)


@parallel
def life_sums(n, threads, scale):
    total = squares = 0.0
    for thread in prange(threads):
        part = np.empty(len(scale))
        for _ in range(thread, n, threads):
            for i in range(len(scale)):
                part[i] = scale[i] * np.random.weibull(1.7)
            part.sort()
            total += part[6]
            squares += part[6] * part[6]
    return [total], [squares]


def redundancy(n, scale):
    return life_sums(n, get_num_threads(), scale)


def main():
    job = json.loads(sys.stdin.readline())
    name = sys.argv[1]
    twin = written_out(job["model"]) if name == "measurement" else globals()[name]
    given = {**job.get("params", {}), **job.get("sweep", {})}
    if "quantiles" in job:
        given["quantiles"] = job["quantiles"]
    arguments = {key: np.array(x, float) if isinstance(x, list) else x for key, x in given.items()}
    for line in sys.stdin:
        n = int(line)
        wall, cpu = time.perf_counter(), time.process_time()
        found = twin(n, **arguments)
        times = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
        totals, squares, *quantiles = map(np.array, found)
        sds = np.sqrt(np.maximum(squares - totals * totals / n, 0) / (n - 1))
        answer = {"means": totals / n, "sds": sds, "quantiles": np.ravel(quantiles)}
        print(json.dumps({**times, **{key: x.tolist() for key, x in answer.items()}}), flush=True)


main()
