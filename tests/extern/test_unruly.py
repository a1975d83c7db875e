"""Users' code that crashes, hangs, talks nonsense or wavers."""
import json
import os
import re
import signal
from pathlib import Path

import pytest

from bench.cluster import wait_for
from tests.extern.conftest import job_calling, script

FAULTS = {"crashes": "crashed: Segmentation fault", "exits": "exited with status 7", "refuses": "returned 3",
          "hangs": "gave no answer in 0.5 s"}


def failure(ulam, job, *words):
    error = ulam.result(job, *words, status=1)["error"]
    return int(re.match(r"sample (\d+) ", error)[1]), error


@pytest.mark.parametrize("name", FAULTS)
def test_the_first_bad_call_fails_the_job_and_replays(ulam, library, name):
    job = job_calling(name, extern_seconds=0.5)
    option = f"--extern={name}={library}"
    sample, error = failure(ulam, job, option)
    assert re.search(rf"line 3, column \d+: `{name}\(0\.9\d+\)` {FAULTS[name]}", error)

    def replay(number):
        return ulam.json("replay", "-", "--sample", number, option, job=job)
    assert FAULTS[name] in replay(sample)["error"] and replay(sample)["inputs"]["u"] > 0.9
    for earlier in map(replay, range(sample)):
        assert earlier["error"] is None and earlier["outputs"]["y"] == 2 * earlier["inputs"]["u"]


def test_skipping_leaves_out_the_same_samples_whatever_went_wrong(ulam, library):
    codes = {name: library for name in FAULTS}
    codes["raises"] = script(ulam.folder, "assert x[0] <= 0.9\nprint(2 * x[0])", "raises.py")
    codes["babbles"] = script(ulam.folder, "print('no luck' if x[0] > 0.9 else 2 * x[0])", "babbles.py")
    codes["gives_nan"] = script(ulam.folder, "print('nan' if x[0] > 0.9 else 2 * x[0])", "nan.py")
    keys = {"samples": 40, "on_invalid": "skip", "sampler": "grid", "extern_seconds": 0.5}
    results = [ulam.result(job_calling(name, **keys), f"--extern={name}={code}", "--threads", 4)
               for name, code in codes.items()]
    assert {(result["invalid"], result["digest"]) for result in results} == {(4, results[0]["digest"])}
    assert results[0]["outputs"]["y"]["mean"] == pytest.approx(0.9)


def test_a_fault_after_the_call_is_explained_from_its_results(ulam, library):
    job = {"model": ["extern twice(x) -> y", "u ~ uniform(0, 1)", "v = twice(twice(u))",
                     "output y = log(v - 1)"]}
    _, error = failure(ulam, job, f"--extern=twice={library}")
    assert "line 4" in error and "NaN" in error


def test_a_crash_in_a_variant_of_a_sensitivity_study_is_explained(ulam, library):
    job = {"model": "extern crashes(x) -> y; u[2] ~ uniform(0, 0.5); output y = crashes(sum(u))",
           "sensitivity": True}
    for seed in range(4):
        assert "Segmentation fault" in failure(ulam, job, f"--extern=crashes={library}", "--seed", seed)[1]


def test_a_process_killed_from_outside_spoils_no_sample(ulam):
    command = script(ulam.folder, "if x[0] > 0.999 and not os.path.exists('killed'):\n"
                                  "    open('killed', 'w')\n    os.kill(os.getpid(), 9)\nprint(x[0])")
    first, second = [ulam.result(job_calling("f", samples=5000), f"--extern=f={command}") for _ in range(2)]
    assert (ulam.folder / "killed").exists() and first["digest"] == second["digest"]


@pytest.mark.parametrize("model, body, message", [
    ("extern twice(a, b) -> y; output y = twice(u, u)", None, "does not take 2 arguments"),
    ("extern twice(a) -> y; output y = twice(u)", "print(f'{x[0]}\\n{x[0]}')", "more lines than it read"),
    ("extern twice(a) -> y; output y = twice(u)", "print(1, 2)", 'answered "1 2" in place of 1 number'),
    ("extern twice(a) -> y; output y = twice(u)", "print('0,5')", 'answered "0,5"'),
])
def test_code_that_does_not_match_the_model_fails_the_job(ulam, library, model, body, message):
    code = script(ulam.folder, body) if body else library
    result = ulam.result({"model": ["u ~ uniform(0, 1)", model]}, f"--extern=twice={code}", status=1)
    assert message in result["error"]


def test_code_that_is_not_deterministic_is_reported(ulam, library):
    result = ulam.result(job_calling("drifts", samples=1e5), f"--extern=drifts={library}")
    assert result["samples"] == 100000
    assert re.match(r"drifts \(version \w+\) is not deterministic: samples \d+ to", result["warnings"][0])


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    try:
        return stat.read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("ending, body", [
    (signal.SIGINT, "sleep 600 & echo $! > pid; wait"), (signal.SIGKILL, "echo $$ > pid; exec sleep 600")])
def test_a_call_under_way_ends_with_ulam(ulam, cluster, ending, body):
    (ulam.folder / "job.json").write_text(json.dumps(job_calling("f")))
    (ulam.folder / "solver.sh").write_text(f"cd '{ulam.folder}'; read -r x; {body}\n")
    run = cluster.start("run", *ulam.command("run", ulam.folder / "job.json", "--threads", 1,
                                             f"--extern=f=cmd:sh '{ulam.folder}/solver.sh'"))
    pid = wait_for(lambda: (ulam.folder / "pid").exists() and (ulam.folder / "pid").read_text().strip())
    os.kill(run.pid, ending)
    run.wait(30)
    assert wait_for(lambda: not is_running(pid))
