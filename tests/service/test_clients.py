"""The client commands, as a user of a running coordinator meets them."""
import json

import pytest

from bench.cluster import wait_for

JOB = {"name": "growth", "model": ["z ~ normal(0, 1)", "output y = exp(z)"], "samples": 3_000_001}


@pytest.fixture(autouse=True)
def server(cluster, monkeypatch):
    monkeypatch.setenv("ULAM_STATE", str(cluster.state))
    return cluster.serve()


def test_submit_gives_the_digest_of_run(ulam):
    digest = ulam.result(JOB)["digest"]
    assert ulam("submit", "-", job=JOB).stdout == "1\n"
    assert ulam.json("result", 1, "--wait")["digest"] == digest
    assert digest in ulam("watch", 1).stdout
    assert ulam.json("submit", "-", "--wait", job=JOB)["digest"] == digest
    assert "growth  done   3,000,001" in ulam("jobs").stdout
    assert [worker["kind"] for worker in ulam.json("workers")].count("cpu") == 1


def test_extend_computes_only_the_new_part(ulam, cluster):
    ulam.json("submit", "-", "--wait", job=JOB)
    longer = ulam.json("extend", 1, "--samples", "5e6", "--wait")
    assert longer["digest"] == ulam.result(JOB, "--samples", "5e6")["digest"]
    assert 0 < cluster.metric("samples_total") - 5_000_000 < 2**15  # the short stream, twice
    assert "already got as far" in ulam.refusal("extend", 1, "--samples", 1000)


def test_extend_gives_the_digest_of_a_fresh_sobol_job(ulam):
    job = {**JOB, "sampler": "sobol", "samples": 512}
    ulam.json("submit", "-", "--wait", job=job)
    for samples in 2048, 10**7, 10**8:
        longer = ulam.json("extend", 1, "--samples", samples, "--wait")
        assert longer["digest"] == ulam.result(job, "--samples", samples)["digest"]


def test_a_tolerance_and_a_time_limit_stop_a_job_as_in_run(ulam):
    job = {"model": JOB["model"], "tolerance": {"relative": 1e-3}}
    met, here = ulam.json("submit", "-", "--wait", job=job), ulam.result(job)
    assert (met["stopped_by"], met["digest"]) == ("tolerance", here["digest"])
    more = 2 * met["samples"] + 1
    assert ulam.json("extend", 1, "--samples", more, "--wait")["samples"] == more
    hopeless = {**job, "tolerance": {"relative": 1e-9}, "seconds": 0.2}
    timed = ulam.json("submit", "-", "--wait", status=3, job=hopeless)
    assert timed["digest"] == ulam.result(JOB, "--samples", timed["samples"])["digest"]
    assert [each["budget"] for each in ulam.json("jobs")] == [more, None]


def test_a_job_is_paused_resumed_cancelled_and_deleted(ulam, cluster):
    ulam("submit", "-", "--samples", "1e18", job=JOB)
    wait_for(lambda: cluster.look(1)["samples"])
    paused = ulam.json("pause", 1)
    assert ulam.json("submit", "-", "--wait", job=JOB)["state"] == "done"
    assert ulam.json("result", 1) == paused
    ulam("resume", 1)
    wait_for(lambda: cluster.look(1)["samples"] > paused["samples"])
    assert ulam("cancel", 1).stdout == "job 1 is cancelled\n"
    assert ulam.json("result", 1, "--wait", status=1)["outputs"]["y"]["mean"] > 1
    assert "it is cancelled" in ulam("resume", 1).stderr
    assert ulam("delete", 1).stdout == "job 1 is deleted\n"
    assert "no job 1" in ulam.refusal("result", 1, "--wait")
    assert ulam("submit", "-", job=JOB).stdout == "3\n"


def test_a_key_makes_submitting_twice_harmless(ulam):
    words = "submit", "-", "--key", "monday", "--seed", "random"
    first, again = ulam.json(*words, job=JOB), ulam.json(*words, job=JOB)
    assert (first["id"], first["seed"]) == (again["id"], again["seed"])
    assert "a different job" in ulam(*words, "--samples", 5, job=JOB).stderr
    assert len(ulam.json("jobs")) == 1


def test_faults_in_a_job_read_as_they_do_in_run(ulam):
    for model in "output y = nrmal(1)", "z ~ normal(0, 1); output y = log(z)":
        here = ulam("run", "-", job={"model": model})
        there = ulam("submit", "-", "--wait", job={"model": model})
        assert here.returncode == there.returncode != 0
        assert here.stderr == there.stderr


def test_a_backup_restores_jobs_and_invitations(ulam, cluster, server):
    done = ulam.json("submit", "-", "--wait", job=JOB)
    invitation = cluster.invite()
    ulam("submit", "-", "--samples", "1e18", job=JOB)
    (ulam.folder / "restored").mkdir()
    assert ulam("backup", "restored/ulam.db").returncode == 0
    assert "in use" in ulam.refusal("backup", cluster.state / "ulam.db")
    port = cluster.read("worker-port")
    server.terminate()
    assert server.wait(60) == 0
    assert "no coordinator is running" in ulam("jobs").stderr

    cluster.state = ulam.folder / "restored"
    cluster.serve("--no-worker", "--worker-port", port)
    assert cluster.ask("result", 1) == done
    cluster.worker("old", invitation=invitation)
    wait_for(lambda: "old" in json.dumps(cluster.look(2)["workers"]))


def test_names_stay_text(ulam, cluster):
    ulam("submit", "-", "--wait", job={**JOB, "name": "=a\x1b[2J\nb"})
    assert "'=a" in ulam("jobs", "--csv").stdout
    assert "\x1b" not in ulam("jobs").stdout + cluster.log()
    assert all(line[:4].isdigit() for line in cluster.log().splitlines())
