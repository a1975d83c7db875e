"""Quantiles of normal draws with NumPy: its fastest generator on every core, then a sort or a partition in place."""
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

method, samples, *levels = sys.argv[1], int(float(sys.argv[2])), *map(float, sys.argv[3:])
threads = len(os.sched_getaffinity(0))
ranks = [int(level * samples) for level in levels]

start = time.perf_counter()
values = np.empty(samples)
with ThreadPoolExecutor(threads) as pool:
    for seed, part in enumerate(np.array_split(values, threads)):
        pool.submit(np.random.Generator(np.random.SFC64(seed)).standard_normal, out=part)
if method == "sort":
    values.sort()
else:
    # One rank at a time, since only that uses the SIMD kernel.
    done = 0
    for rank in ranks:
        values[done:].partition(rank - done)
        done = rank + 1
print(json.dumps({"seconds": time.perf_counter() - start, "quantiles": values[ranks].tolist()}))
