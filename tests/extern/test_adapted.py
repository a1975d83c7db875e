"""`rare` and `vegas` on a model that calls the user's own code."""
import math

import pytest

RARE = {"model": "extern twice(x) -> y; z ~ normal(0, 1); output y = twice(z) > 12",
        "method": "rare", "samples": 20000}
VEGAS = {"model": "extern twice(x) -> y; u ~ uniform(0, 1); output y = exp(-100 * twice(u))",
         "method": "vegas", "samples": 20000}


@pytest.mark.parametrize("job, truth", [(RARE, math.erfc(6 / math.sqrt(2)) / 2), (VEGAS, 1 / 200)],
                         ids=["rare", "vegas"])
def test_the_rounds_run_where_the_code_is(ulam, cluster, library, job, truth):
    provided = f"--extern=twice={library}"
    alone = ulam.result(job, provided)
    output = alone["outputs"]["y"]
    assert abs(output["mean"] - truth) <= 5 * output["stderr"] <= 0.15 * truth

    cluster.serve("--no-worker")
    number = cluster.submit(job)
    cluster.worker("owner", "--threads", 2, provided)
    assert cluster.result(number)["digest"] == alone["digest"]


def test_a_replay_shows_what_the_proposal_drew(ulam, library):
    replays = [ulam.json("replay", "-", "--sample", number, f"--extern=twice={library}", job=RARE)
               for number in range(3)]
    assert max(replay["inputs"]["z"] for replay in replays) > 5
    assert all(replay["outputs"]["y"] == (replay["inputs"]["z"] > 6) for replay in replays)
