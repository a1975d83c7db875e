"""`ulam replay JOB --first N`."""
import csv
import statistics

import pytest

MODEL = ("z ~ normal(0, 1)\nu[2] ~ uniform(0, 1)\nhelper = 2 * z\n"
         "output y = helper + u[1]\noutput far = z given z > 1")


def rows_of(ulam, job, count, *words):
    process = ulam("replay", "-", "--first", count, "--csv", *words, job=job)
    assert process.returncode == 0, process.stderr
    return list(csv.DictReader(process.stdout.splitlines()))


@pytest.mark.parametrize("keys", [{}, {"antithetic": True}, {"sensitivity": True}], ids=str)
def test_the_rows_are_the_samples_of_the_run(ulam, keys):
    job = {"model": MODEL.split("\noutput far")[0], "samples": 9001, "seed": 5, **keys}
    rows = rows_of(ulam, job, 9001)
    assert list(rows[0]) == ["sample", "invalid", "z", "u[1]", "u[2]", "y"]
    assert [int(row["sample"]) for row in rows] == list(range(9001))
    y, values = ulam.result(job)["outputs"]["y"], [float(row["y"]) for row in rows]
    assert (min(values), max(values)) == (y["min"], y["max"])
    assert statistics.fmean(values) == pytest.approx(y["mean"], abs=1e-13)


def test_a_cell_is_empty_where_the_sample_does_not_count(ulam):
    job = {"model": MODEL + "\noutput invalid = log(z + 1)"}
    rows = rows_of(ulam, job, 200)
    for row in rows:
        z = float(row["z"])
        assert (row["invalid"], row["y"] == "", row["model.invalid"] == "") == (str(int(z < -1)), z < -1,
                                                                                z < -1)
        assert (row["far"] != "") == (z > 1)
    assert [row["z"] for row in ulam.json("replay", "-", "--first", 3, job=job)] == [float(r["z"])
                                                                                     for r in rows[:3]]


def test_a_point_of_a_sweep_and_a_whole_grid(ulam):
    job = {"model": "u ~ uniform(0, k)\noutput u", "sweep": {"k": [1, 8]}, "sampler": "grid", "grid": [4]}
    assert [float(row["u"]) for row in rows_of(ulam, job, 100, "--point", 2)] == [1, 3, 5, 7]


def test_externs_are_called(ulam, root):
    folder = root / "examples/extern"
    words = "replay", folder / "frame.json", "--first", 3
    assert "--extern" in ulam.refusal(*words)
    rows = ulam.json(*words, "--extern", f"solver=cmd:{folder}/solver.py")
    assert [(row["invalid"], row["peak_force"] > row["load"]) for row in rows] == [(0, True)] * 3


def test_refusals(ulam):
    job = {"model": MODEL}
    assert "not both" in ulam.refusal("replay", "-", "--first", 2, "--sample", 1, job=job)
    assert "--first" in ulam.refusal("replay", "-", "--first", 0, job=job)
    assert "only --csv" in ulam.refusal("replay", "-", "--first", "1e12", job=job)
    assert "weighted" in ulam.refusal("replay", "-", "--first", 5, job={**job, "method": "vegas"})
    job = {"model": "z ~ normal(0, 1)\nwhile z < 99 { z -= 1 }\noutput z", "loop_limit": 100}
    endless = ulam("replay", "-", "--first", 5, job=job)
    assert endless.returncode == 1 and "line 2" in endless.stderr
