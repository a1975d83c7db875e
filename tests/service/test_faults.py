"""Whatever dies, stalls, fills up or lies, a job ends with the digest of an undisturbed run.

The interpreter works on the job while things go wrong, so that it cannot finish too soon."""
import json
import signal
import subprocess
import time
from pathlib import Path

import pytest

from bench.cluster import share_of, wait_for

JOB = {"model": ["z ~ normal(0, 1)", "output y = exp(z)"], "samples": 500_000_001}
SLOWLY = "--device", "interpreter", "--threads", 1


@pytest.fixture
def digest(ulam):
    return ulam.result(JOB)["digest"]


def faulty_worker(cluster, fault):
    program = cluster.binary.parent.parent / "tests/bin/faulty_worker"
    return cluster.start(fault, program, fault, ULAM_JOIN=cluster.invite())


def test_workers_are_killed_and_stopped(cluster, digest):
    cluster.serve("--no-worker")
    job = cluster.submit(JOB)
    killed, stopped = cluster.worker("killed", *SLOWLY), cluster.worker("stopped", *SLOWLY)
    cluster.wait_for_work(job, "killed")
    cluster.wait_for_work(job, "stopped")
    killed.kill()
    stopped.send_signal(signal.SIGSTOP)
    wait_for(lambda: "worker killed lost its connection" in cluster.log())
    cluster.worker("fast")
    assert cluster.result(job)["digest"] == digest


@pytest.mark.parametrize("stopped_seconds", [0.5, pytest.param(20, marks=pytest.mark.long)])
def test_the_coordinator_is_killed_and_stopped(cluster, digest, stopped_seconds):
    server = cluster.serve("--no-worker")
    cluster.worker("steady", *SLOWLY)
    job = cluster.submit(JOB)
    follower = subprocess.Popen([cluster.binary, "watch", str(job), "--json", "--state", cluster.state],
                                stdout=subprocess.PIPE)
    cluster.processes.append(follower)
    follower.stdout.readline()
    cluster.wait_for_work(job, "steady")
    saved = cluster.ask("pause", job)["samples"]
    small = []
    for seed in range(3):
        small.append(cluster.submit({**JOB, "samples": 1000, "seed": seed}))
        server.kill()
        server.wait()
        server = cluster.serve("--no-worker")
    assert (cluster.look(job)["state"], cluster.look(job)["samples"]) == ("paused", saved)

    cluster.ask("resume", job)
    counted = cluster.wait_for_work(job, "steady", saved)
    server.send_signal(signal.SIGSTOP)
    time.sleep(stopped_seconds)
    server.send_signal(signal.SIGCONT)
    cluster.wait_for_work(job, "steady", cluster.wait_for_work(job, "steady", counted))
    server.kill()
    server.wait()
    cluster.serve()
    assert json.loads(follower.communicate(timeout=60)[0].splitlines()[-1])["digest"] == digest
    assert [cluster.result(each)["samples"] for each in small] == [1000] * 3


@pytest.mark.parametrize("until_dropped", [False, pytest.param(True, marks=pytest.mark.long)])
def test_the_network_is_cut(cluster, namespace, digest, until_dropped):
    here, there = namespace("--net"), namespace("--net")
    here.run(f"ip link set lo up; ip link add near type veth peer name far netns {there.pid};"
             "ip address add 10.7.0.1/24 dev near; ip link set near up")
    there.run("ip address add 10.7.0.2/24 dev far; ip link set far up")
    cluster.within = here.enter
    cluster.serve("--no-worker", "--listen", "0.0.0.0", "--host", "10.7.0.1")
    assert cluster.read("url").startswith("https://10.7.0.1:")
    invitation = cluster.invite()
    cluster.start("far", *there.enter, cluster.binary, "worker", "--name", "far", *SLOWLY,
                  ULAM_JOIN=invitation)
    job = cluster.ask("submit", "-", job=JOB)["id"]
    cluster.wait_for_work(job, "far")

    there.run("ip link set far down")
    if until_dropped:
        wait_for(lambda: "worker far fell silent" in cluster.log())
    cluster.start("near", *here.enter, cluster.binary, "worker", ULAM_JOIN=invitation)
    assert cluster.ask("result", job, "--wait")["digest"] == digest

    cluster.processes[-1].terminate()
    there.run("ip link set far up")
    cluster.wait_for_work(cluster.ask("submit", "-", "--seed", 2, job=JOB)["id"], "far")


def test_the_disk_fills_up(cluster, namespace, digest):
    room = namespace("--mount")
    disk = cluster.folder / "disk"
    disk.mkdir()
    room.run(f"mount -t tmpfs -o size=2m none '{disk}'")
    cluster.state = Path(f"/proc/{room.pid}/root{disk}")
    command = [*room.enter, cluster.binary, "serve", "--state", disk, "--port", 0, "--worker-port", 0]
    server = cluster.start("serve", *command, "--no-worker")
    wait_for((cluster.state / "url").exists)
    job, invitation = cluster.submit(JOB), cluster.invite()

    room.run(f"! cat /dev/zero > '{disk}/filler' 2> /dev/null")
    assert "disk is full" in cluster.ask("submit", "-", job=JOB, status=1)
    cluster.worker("fast", invitation=invitation)
    held = wait_for(lambda: (result := cluster.look(job))["samples"] == JOB["samples"]
                    and "waiting" in result and result)
    assert held["state"] == "running" and "disk is full" in held["waiting"]

    (cluster.state / "filler").unlink()
    assert cluster.result(job)["digest"] == digest
    server.kill()
    server.wait()
    (cluster.state / "url").unlink()
    cluster.start("serve", *command)
    wait_for((cluster.state / "url").exists)
    assert [(each["id"], each["state"]) for each in cluster.ask("jobs")] == [(job, "done")]


def test_a_worker_that_is_always_wrong_is_never_given_a_job(cluster):
    cluster.serve("--no-worker")
    job = cluster.submit(JOB)
    assert faulty_worker(cluster, "always-wrong").wait(60) == 1
    assert "failed the known-answer test" in cluster.log("always-wrong")
    assert cluster.look(job)["state"] == "queued"


def test_a_worker_that_turns_wrong_is_caught_and_its_work_redone(cluster, digest):
    cluster.serve("--no-worker")
    job = cluster.submit(JOB)
    assert faulty_worker(cluster, "wrong-later").wait(60) == 1
    assert f"wrong result for job {job}" in cluster.log()
    assert cluster.metric("samples_total") > 0 == cluster.look(job)["samples"]
    cluster.worker("honest")
    result = cluster.result(job)
    assert (result["digest"], share_of("honest", result)) == (digest, JOB["samples"])


def test_a_lease_that_kills_three_workers_fails_its_job_alone(cluster, digest):
    cluster.serve("--no-worker")
    job = cluster.submit(JOB)
    for _ in range(3):
        assert faulty_worker(cluster, "dies").wait(60) == -signal.SIGKILL
    assert "3 workers in turn crashed" in cluster.result(job)["error"]
    cluster.worker("sound")
    assert cluster.ask("extend", job, "--samples", JOB["samples"], "--wait")["digest"] == digest


def test_a_device_that_cannot_run_a_job_says_why_and_holds_nothing_up(cluster, digest):
    cluster.serve("--no-worker")
    job = cluster.submit(JOB)
    faulty_worker(cluster, "declines")
    wait_for(lambda: "out of memory" in cluster.look(job).get("waiting", ""))
    cluster.worker("able")
    assert cluster.result(job)["digest"] == digest


def test_a_worker_drains_on_sigterm_and_leaves_when_idle(cluster):
    cluster.serve("--no-worker")
    assert cluster.worker("idle", "--idle-exit", 0.2).wait(60) == 0
    job = cluster.submit(JOB)
    worker = cluster.worker("drained", *SLOWLY)
    before = cluster.wait_for_work(job, "drained")
    worker.terminate()
    assert worker.wait(60) == 0
    wait_for(lambda: "worker drained left" in cluster.log())
    assert cluster.look(job)["samples"] > before


def test_a_heavy_pilot_needs_no_local_device(ulam, cluster):
    job = {"model": "s = 0; for i in 1..60000 { u ~ uniform(0, 1); s += u }; output s", "samples": 50}
    cluster.serve("--no-worker")
    cluster.worker("remote")
    assert cluster.ask("submit", "-", "--wait", job=job)["digest"] == ulam.result(job)["digest"]
