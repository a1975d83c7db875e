"""95% intervals hold the truth 95% of the time: over 1,000 seeds under `make test-long`, and else over 100."""
import math
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from statistics import NormalDist

import pytest

NORMAL = NormalDist()
DRAWS = ["z ~ normal(0, 1)", "u ~ uniform(0, 1)"]

# Each kind's expression, its mean, and its quantile function if that is continuous.
KINDS = {
    "smooth": ("exp(u)", math.e - 1, math.exp),
    "skewed": ("exp(z)", math.exp(0.5), lambda level: math.exp(NORMAL.inv_cdf(level))),
    "rare_loss": ("max(z - 3, 0)", NORMAL.pdf(3) - 3 * NORMAL.cdf(-3), None),
    "rare_hit": ("z > 3.5", NORMAL.cdf(-3.5), None),
}

SEEDS, FEWEST, MOST = (1000, 930, 975) if "ULAM_LONG_TESTS" in os.environ else (100, 88, 100)


def job_of(*kinds, **keys):
    return {"model": DRAWS + [f"output {kind} = {KINDS[kind][0]}" for kind in kinds], **keys}


def verdicts(result):
    for kind, output in result["outputs"].items():
        _, mean, quantile = KINDS[kind]
        yield kind, output["interval"][0] <= mean <= output["interval"][1]
        for level, (low, high) in output.get("quantile_intervals", {}).items() if quantile else ():
            yield f"{kind} at {level}", low <= quantile(float(level)) <= high


@pytest.mark.parametrize("job", [
    pytest.param(job_of(*KINDS, samples=3e5, quantiles=[0.025, 0.5, 0.999]), id="fixed"),
    pytest.param(job_of("skewed", tolerance={"relative": 3e-3}), id="tolerance-skewed"),
    pytest.param(job_of("smooth", tolerance={"absolute": 1e-3}), id="tolerance-smooth", marks=pytest.mark.long),
    pytest.param(job_of("rare_loss", tolerance={"relative": 0.05}), id="tolerance-rare-loss", marks=pytest.mark.long),
    pytest.param(job_of("rare_hit", tolerance={"relative": 0.1}), id="tolerance-rare-hit", marks=pytest.mark.long),
    pytest.param(job_of("skewed", quantiles=[0.975], tolerance={"relative": 4e-3}), id="tolerance-quantile",
                 marks=pytest.mark.long),
])
def test_intervals_cover(ulam, job):
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda seed: ulam.result(job, "--seed", seed, "--threads", 1), range(1, SEEDS + 1)))
    covered = Counter()
    for result in results:
        covered.update({figure: int(holds) for figure, holds in verdicts(result)})
    print(dict(covered))
    for figure, count in covered.items():
        assert FEWEST <= count <= (SEEDS if figure == "rare_hit" else MOST), figure
