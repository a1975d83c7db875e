"""Numba CUDA, CuPy and JAX on the workloads of ../README.md, in float64.

    python_peers.py numba|cupy|jax WORKLOAD

prints "SAMPLES_PER_SECOND ESTIMATE STANDARD_ERROR". It exits with 2 if it has no such pair, or the
library is not installed. Each peer is a function from a workload's name to `run(rounds)`, which
gives (count, sum, sum of squares). Compilation is not timed.
"""
import math
import sys
import time
from typing import Any, Callable

Run = Callable[[int], tuple[float, float, float]]

STEPS, GENZ_DIM = 64, 10
DRIFT = (0.05 - 0.5 * 0.2 * 0.2) / STEPS
VOL = 0.2 / math.sqrt(STEPS)
DISCOUNT = math.exp(-0.05)
R_SIGMA = math.sqrt(math.log(1.01))
R_MU = math.log(3e6) - 0.5 * math.log(1.01)
AREA = math.pi * 1e-2
THREADS, BLOCK = 1 << 20, 256
NUMBERS_A_ROUND = 1 << 26

# The draw, how many of it a sample takes, and the sample from an array with one row for each.
ARRAY_MODELS: dict[str, tuple[str, int, Callable[[Any, Any], Any]]] = {
    "pi": ("uniform", 2, lambda xp, u: 4.0 * (u[0] * u[0] + u[1] * u[1] <= 1)),
    "genz": ("uniform", GENZ_DIM, lambda xp, u: xp.exp(-4 * sum((x - 0.5) * (x - 0.5) for x in u))),
    "asian": ("normal", STEPS, lambda xp, z: asian_payoff(xp, z)),
    "beam": ("normal", 2, lambda xp, z: 1.0 * (xp.exp(R_MU + R_SIGMA * z[0]) < (75000 + 5000 * z[1]) / AREA)),
}


def asian_payoff(xp: Any, normals: Any) -> Any:
    spot, total = 100.0, 0.0
    for z in normals:
        spot = spot * xp.exp(DRIFT + VOL * z)
        total = total + spot
    return DISCOUNT * xp.maximum(total / STEPS - 100, 0)


def cupy_peer(workload: str) -> Run:
    """Arrays from cuRAND, and the model fused into one kernel."""
    import cupy

    draw, rows, model = ARRAY_MODELS[workload]
    size = NUMBERS_A_ROUND // rows
    generator = cupy.random.RandomState(1)
    fill = generator.random_sample if draw == "uniform" else generator.standard_normal
    fused = cupy.fuse(kernel_name=workload)(lambda *draws: model(cupy, draws))

    def run(rounds: int) -> tuple[float, float, float]:
        total = squares = 0.0
        for _ in range(rounds):
            f = fused(*fill((rows, size)))
            total, squares = total + f.sum(), squares + f.dot(f)
        return rounds * size, float(total), float(squares)

    return run


def jax_peer(workload: str) -> Run:
    """One jitted loop, in which XLA fuses the generator with the model."""
    import jax

    jax.config.update("jax_enable_x64", True)
    if jax.default_backend() != "gpu":
        raise ImportError("this JAX has no GPU support")
    draw, rows, model = ARRAY_MODELS[workload]
    size = NUMBERS_A_ROUND // rows

    def add(number: Any, sums: Any) -> Any:
        key = jax.random.fold_in(jax.random.key(1), number)
        f = model(jax.numpy, getattr(jax.random, draw)(key, (rows, size)))
        return sums[0] + f.sum(), sums[1] + (f * f).sum()

    loop = jax.jit(lambda rounds: jax.lax.fori_loop(0, rounds, add, (0.0, 0.0)))

    def run(rounds: int) -> tuple[float, float, float]:
        total, squares = loop(rounds)
        return rounds * size, float(total), float(squares)

    return run


def numba_peer(workload: str) -> Run:
    """A kernel with xoroshiro128+, its state copied out of global memory, and both normals used."""
    from numba import cuda
    from numba.cuda.random import (create_xoroshiro128p_states, xoroshiro128p_dtype,
                                   xoroshiro128p_uniform_float64 as uniform)

    device = cuda.jit(device=True)

    @device
    def normals(state: Any) -> tuple[float, float]:
        radius = math.sqrt(-2 * math.log(1 - uniform(state, 0)))
        angle = 2 * math.pi * uniform(state, 0)
        return radius * math.cos(angle), radius * math.sin(angle)

    def pi(state: Any) -> float:
        x, y = uniform(state, 0), uniform(state, 0)
        return 4.0 if x * x + y * y <= 1 else 0.0

    def genz(state: Any) -> float:
        q = 0.0
        for _ in range(GENZ_DIM):
            x = uniform(state, 0) - 0.5
            q += x * x
        return math.exp(-4 * q)

    def asian(state: Any) -> float:
        spot, total = 100.0, 0.0
        for _ in range(STEPS // 2):
            y, z = normals(state)
            middle = spot * math.exp(DRIFT + VOL * y)
            spot = middle * math.exp(DRIFT + VOL * z)
            total += middle + spot
        return DISCOUNT * max(total / STEPS - 100, 0.0)

    def beam(state: Any) -> float:
        y, z = normals(state)
        return 1.0 if math.exp(R_MU + R_SIGMA * y) < 75000 / AREA + 5000 / AREA * z else 0.0

    sample = device({"pi": pi, "genz": genz, "asian": asian, "beam": beam}[workload])

    @cuda.jit
    def kernel(states, each, sums):  # type: ignore
        thread = cuda.grid(1)
        state = cuda.local.array(1, xoroshiro128p_dtype)
        state[0]["s0"], state[0]["s1"] = states[thread]["s0"], states[thread]["s1"]
        total = squares = 0.0
        for _ in range(each):
            f = sample(state)
            total += f
            squares += f * f
        sums[0, thread], sums[1, thread] = total, squares

    states = create_xoroshiro128p_states(THREADS, seed=1)
    sums = cuda.device_array((2, THREADS))

    def run(rounds: int) -> tuple[float, float, float]:
        kernel[THREADS // BLOCK, BLOCK](states, rounds, sums)
        total, squares = sums.copy_to_host().sum(axis=1)
        return rounds * THREADS, total, squares

    return run


def measure(run: Run) -> None:
    run(1)
    rounds, seconds = 1, 0.0
    while seconds < 0.5:
        rounds *= 2
        start = time.perf_counter()
        count, total, squares = run(rounds)
        seconds = time.perf_counter() - start
    mean = total / count
    print(f"{count / seconds:.4g} {mean:.17g} {math.sqrt((squares / count - mean * mean) / (count - 1)):.3g}")


def main() -> int:
    peer, workload = sys.argv[1:]
    if workload not in ARRAY_MODELS:
        return 2
    try:
        run = {"numba": numba_peer, "cupy": cupy_peer, "jax": jax_peer}[peer](workload)
    except ImportError:
        return 2
    measure(run)
    return 0


if __name__ == "__main__":
    sys.exit(main())
