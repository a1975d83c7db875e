"""Times whole processes."""
import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
ULAM = ROOT / "build/bin/ulam"
MPIRUN = "mpirun", "--allow-run-as-root", "-np", 2, ULAM.with_name("ulam-mpi")
PEERS = Path(os.environ.get("PEERS_HOME") or Path.home() / ".cache/mc-peers")


def measure(*command: object) -> tuple[Any, float, float]:
    """The JSON that a command prints, its seconds, and its peak resident megabytes."""
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        assert process.stdout
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return json.loads(printed), time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def children_cpu_seconds() -> float:
    """Of all the child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def budget_lasting(seconds: float, time_of: Callable[[int], float], samples: int = 10_000) -> int:
    """The samples that take about so long, beyond the time of the first few."""
    start = taken = time_of(samples)
    while taken - start < seconds * 0.7:
        samples = round(samples * seconds / max(taken - start, seconds / 20))
        taken = time_of(samples)
    return samples
