#!/usr/bin/env python3
"""solver.c as a program: a line of arguments in, a line of results out.

    ulam run frame.json --extern solver=cmd:./solver.py
"""
import sys

STEP = 2e-4
YIELD_FORCE = 1e5


def solve(mass: float, stiffness: float, load: float) -> tuple[float, float]:
    speed = drift = force = peak_force = peak_drift = 0.0
    for _ in range(500):
        speed += STEP / mass * (load - force)
        drift += STEP * speed
        force = min(force + stiffness * STEP * speed, YIELD_FORCE)
        load *= 0.998
        peak_force = max(peak_force, force)
        peak_drift = max(peak_drift, drift)
    return peak_force, peak_drift


for line in sys.stdin:
    print(*solve(*map(float, line.split())), flush=True)
