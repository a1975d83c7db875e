"""A database from any release opens whole, and its unfinished jobs end with their old bits."""
import json
import shutil
from pathlib import Path

import pytest

KEPT = "id", "name", "state", "samples", "seed", "numerics", "digest", "error"


def kept(result):
    points = result.get("points") or [result]
    means = [{name: output["mean"] for name, output in point["outputs"].items()} for point in points]
    return [result.get(key) for key in KEPT], means


@pytest.mark.parametrize("database", sorted(Path(__file__).parent.glob("*.db")), ids=lambda path: path.stem)
def test_a_stored_database_opens_and_goes_on(cluster, database):
    cluster.state.mkdir()
    shutil.copy(database, cluster.state / "ulam.db")
    pairs = json.loads(database.with_suffix(".json").read_text())
    cluster.serve("--no-worker")
    assert len(cluster.ask("jobs")) == len(pairs)
    for pair in pairs:
        assert kept(cluster.look(pair["stored"]["id"])) == kept(pair["stored"])

    cluster.worker("new")
    for pair in pairs:
        job = pair["stored"]
        if job["state"] == "paused":
            cluster.ask("resume", job["id"])
        result = cluster.result(job["id"])
        assert result["state"] == pair["final"]["state"]
        if result["numerics"] == job["numerics"] or job["samples"] > 0:  # else it was not yet compiled
            assert kept(result) == kept(pair["final"])
