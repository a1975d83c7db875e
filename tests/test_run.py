"""`ulam run` as a process: interruption, its database, and the terminal."""
import json
import os
import pty
import signal
import sqlite3
import subprocess

import pytest

JOB = {"model": ["z ~ normal(0, 1)", "output y = exp(z)"], "samples": 1000001}
LONG = 400_000_001


@pytest.fixture
def job(ulam):
    (ulam.folder / "job.json").write_text(json.dumps(JOB))
    return "job.json"


def interrupt(ulam, number, *words):
    """Run slowly on a terminal, signal once the bar shows an estimate, and give status and result."""
    terminal, end = pty.openpty()
    command = ulam.command("run", *words, "--json", "--device", "interpreter", "--threads", 1)
    with subprocess.Popen(command, cwd=ulam.folder, stdout=subprocess.PIPE, stderr=end,
                          env={**os.environ, "TERM": "xterm"}) as process:
        os.close(end)
        shown = b""
        while b"+/-" not in shown:
            shown += os.read(terminal, 1000)
        assert b"%  y = 1." in shown
        process.send_signal(number)
        output = process.stdout.read()
    os.close(terminal)
    return process.returncode, json.loads(output) if output else None


def test_ctrl_c_prints_the_estimate_so_far(ulam, job):
    status, result = interrupt(ulam, signal.SIGINT, job, "--samples", "1e15")
    assert (status, result["state"]) == (130, "cancelled")
    estimate = result["outputs"]["y"]
    assert abs(estimate["mean"] - 1.6487213) < 6 * estimate["stderr"]


def test_an_interrupted_or_killed_run_goes_on_to_the_same_digest(ulam, job):
    words = job, "--samples", LONG, "--db", "run.db"
    status, part = interrupt(ulam, signal.SIGTERM, *words)
    assert (status, part["state"]) == (143, "paused")
    assert interrupt(ulam, signal.SIGKILL, *words) == (-signal.SIGKILL, None)
    whole = ulam.result(*words)
    assert whole["digest"] == ulam.result(job, "--samples", LONG)["digest"]
    kept = {worker["kind"]: worker["samples"] for worker in whole["workers"]}
    assert kept["interpreter"] >= part["samples"] > 0


def test_a_finished_database_is_reused_and_extended(ulam, job):
    first = ulam.result(job, "--db", "run.db", "--seed", "random", "--device", "interpreter")
    again = ulam.result(job, "--db", "run.db", "--seed", "random")
    assert (again["digest"], again["workers"]) == (first["digest"], first["workers"])
    larger = ulam.result(job, "--db", "run.db", "--seed", first["seed"], "--samples", "3e6")
    assert larger["digest"] == ulam.result(job, "--seed", first["seed"], "--samples", "3e6")["digest"]


def test_a_database_refuses_another_job_and_keeps_its_own(ulam, job):
    digest = ulam.result(job, "--db", "run.db")["digest"]
    assert '"seed"' in ulam.refusal("run", job, "--db", "run.db", "--seed", 2)
    assert "already got as far as" in ulam.refusal("run", job, "--db", "run.db", "--samples", 10)
    assert ulam.result(job, "--db", "run.db")["digest"] == digest


@pytest.mark.parametrize("sql, fault", [
    ("CREATE TABLE notes (text)", "not an Ulam database"),
    ("PRAGMA application_id = 0x556c616d; PRAGMA user_version = 999", "newer Ulam"),
    (None, "not an Ulam database"),
])
def test_a_foreign_or_newer_file_is_refused_and_left_alone(ulam, job, sql, fault):
    path = ulam.folder / "other.db"
    if sql:
        database = sqlite3.connect(path)
        database.executescript(sql)
        database.close()
    else:
        path.write_text("a letter, long enough to be mistaken for a header\n" * 5)
    before = path.read_bytes()
    assert fault in ulam.refusal("run", job, "--db", path)
    assert path.read_bytes() == before


def test_every_device_names_the_same_first_invalid_sample(ulam):
    job = {"model": ["z ~ normal(0, 1)", "output y = log(z + 4.5)"], "samples": "1e12"}
    ways = ["--threads", 1], ["--threads", 3], ["--device", "interpreter"]
    errors = {ulam.result(job, *way, status=1)["error"] for way in ways}
    assert len(errors) == 1 and "is invalid: line 2" in errors.pop()


def test_a_bad_model_or_device_is_refused(ulam, job):
    assert "model line 1, column" in ulam.refusal("run", "-", job={"model": "output y = nrmal"})
    assert "abacus" in ulam.refusal("run", job, "--device", "abacus")
