"""The Ishigami function's indices by scipy.stats.sobol_indices: scipy_sobol_indices.py SAMPLES SEED."""
import json
import sys
import time

import numpy as np
from scipy.stats import sobol_indices, uniform


def ishigami(x):
    sine = np.sin(x[0])
    square = x[2] * x[2]
    return sine + 7 * np.sin(x[1]) ** 2 + 0.1 * square * square * sine


start = time.perf_counter()
result = sobol_indices(func=ishigami, n=int(sys.argv[1]), dists=[uniform(-np.pi, 2 * np.pi)] * 3,
                       rng=int(sys.argv[2]))
print(json.dumps({"first_order": result.first_order.tolist(), "total": result.total_order.tolist(),
                  "seconds": time.perf_counter() - start}))
