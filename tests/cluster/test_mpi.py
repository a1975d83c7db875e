"""`ulam-mpi` under a real mpirun."""
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from bench.cluster import MPIRUN, cpu_seconds, share_of, wait_for

JOB = {"model": ["z ~ normal(0, 1)", "output y = exp(z)"], "samples": 500_000_001}
SLOWLY = "--device", "interpreter", "--threads", 1


class Mpi:
    def __init__(self, ulam):
        self.program = ulam.path.with_name("ulam-mpi")
        self.folder = ulam.folder

    def command(self, ranks, *words, launch=()):
        return [str(word) for word in (*MPIRUN, *launch, "-np", ranks, self.program, *words)]

    def __call__(self, ranks, *words, job=JOB, **options):
        (self.folder / "job.json").write_text(json.dumps(job))
        return subprocess.run(self.command(ranks, *words, **options), cwd=self.folder, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=120)

    def result(self, ranks, job, *words, status=0):
        process = self(ranks, "run", "job.json", "--json", *words, job=job)
        assert process.returncode == status, process.stderr
        return json.loads(process.stdout)


@pytest.fixture
def mpi(ulam):
    return Mpi(ulam)


def ranks_of(launcher):
    children = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text()
    return [int(pid) for pid in children.split()]


def join(cluster, mpi, ranks, *options, **launch):
    """Gives mpirun's process, and the worker as the coordinator lists it."""
    command = mpi.command(ranks, "worker", "--name", "ranks", *options, **launch)
    launcher = cluster.start("ranks", *command, ULAM_JOIN=cluster.invite())
    (worker,) = wait_for(lambda: cluster.ask("workers"))
    return launcher, worker


@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
def test_any_number_of_ranks_gives_the_digest_of_run(ulam, mpi, ranks):
    job = {"model": ["u ~ uniform(0, 1)", "output y = cos(0.1 * u)"], "samples": 2**32 + 1}
    result = mpi.result(ranks, job)
    assert (result["samples"], result["digest"]) == (2**32 + 1, ulam.result(job)["digest"])
    assert [worker["kind"] for worker in result["workers"]] == ["mpi"]


@pytest.mark.parametrize("ranks, keys", [
    (10, {"quantiles": [0.5], "sweep": {"k": [1, 2]}, "samples": 50_000_001}),  # two levels of merging
    (3, {"sampler": "sobol", "params": {"k": 1}, "tolerance": {"relative": 1e-5}}),
    (5, {"params": {"k": 1}, "samples": 1}),
])
def test_every_kind_of_tally_is_merged(ulam, mpi, ranks, keys):
    job = {"model": ["z ~ normal(0, 1)", "output y = sin(z) + k", "output big = z > k"], **keys}
    assert mpi.result(ranks, job)["digest"] == ulam.result(job)["digest"]


def test_ranks_name_the_first_invalid_sample(ulam, mpi):
    job = {"model": ["z ~ normal(0, 1)", "output y = log(z + 5.3)"], "samples": "1e12"}
    assert mpi.result(3, job, status=1)["error"] == ulam.result(job, status=1)["error"]


@pytest.mark.parametrize("words, status, said", [
    (["run", "absent.json"], 2, "absent.json"),
    (["run", "job.json", "--threads", "many"], 2, "--threads"),
    (["run", "job.json", "--device", "abacus"], 2, "there is no device"),
    (["serve"], 2, "unknown command"),
    (["run", "--help"], 0, "ulam-mpi run"),
])
def test_only_one_rank_speaks(mpi, words, status, said):
    process = mpi(3, *words)
    assert (process.returncode, (process.stdout + process.stderr).count(said)) == (status, 1)


@pytest.mark.long
def test_a_slow_rank_holds_up_no_fast_one(ulam, mpi):
    """With equal shares the interpreter would need some minutes."""
    job = {**JOB, "samples": 5e9}
    slow = ":", "-np", 1, mpi.program, "run", "job.json", *SLOWLY
    assert mpi.result(1, job, *slow)["digest"] == ulam.result(job)["digest"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_run_goes_on_after_the_wall_time_ends_it(ulam, cluster, mpi, number):
    (ulam.folder / "job.json").write_text(json.dumps(JOB))
    database = ulam.folder / "run.db"
    launcher = cluster.start("ranks", *mpi.command(2, "run", ulam.folder / "job.json", "--db", database,
                                                   *SLOWLY))
    log = database.with_name("run.db-wal")
    commits = set()
    wait_for(lambda: log.exists() and (commits.add(log.stat().st_size) or len(commits) > 4))
    for rank in ranks_of(launcher):
        os.kill(rank, number)
    assert launcher.wait(60) == 128 + number
    result = ulam.result("job.json", "--db", database)
    assert result["digest"] == ulam.result(JOB)["digest"]
    assert {worker["kind"] for worker in result["workers"]} == {"mpi", "cpu"}
    assert mpi.result(2, JOB, "--db", database)["workers"] == result["workers"]


def test_killing_a_rank_loses_no_job(ulam, cluster, mpi):
    cluster.serve("--no-worker")
    launcher, _ = join(cluster, mpi, 3, *SLOWLY)
    job = cluster.submit(JOB)
    before = cluster.wait_for_work(job, "ranks")
    os.kill(ranks_of(launcher)[-1], signal.SIGKILL)
    assert launcher.wait(60) != 0
    wait_for(lambda: not cluster.ask("workers"))
    join(cluster, mpi, 2)
    result = cluster.result(job)
    assert result["digest"] == ulam.result(JOB)["digest"] and share_of("ranks", result) > before


def test_ranks_serve_job_after_job_and_sleep_between(ulam, cluster, mpi):
    cluster.serve("--no-worker")
    launcher, _ = join(cluster, mpi, 3)
    endless = cluster.submit({**JOB, "samples": 1e18})
    cluster.wait_for_work(endless, "ranks")
    cluster.ask("cancel", endless)
    jobs = [{"model": f"u ~ uniform(0, {top}); output y = u^2", "samples": 1e7} for top in range(1, 21)]
    for job, number in [(job, cluster.submit(job)) for job in jobs]:
        assert cluster.result(number)["digest"] == ulam.result(job)["digest"]

    ranks = ranks_of(launcher)
    before = sum(map(cpu_seconds, ranks))
    time.sleep(2)
    assert sum(map(cpu_seconds, ranks)) - before < 0.3
    for rank in ranks:
        os.kill(rank, signal.SIGTERM)
    assert launcher.wait(60) == 0
    wait_for(lambda: "worker ranks left" in cluster.log())


def test_ranks_on_a_node_share_its_cores_and_cards(ulam, cluster, mpi, cards):
    cluster.serve("--no-worker")
    _, worker = join(cluster, mpi, 2, "--idle-exit", 2, launch=["--bind-to", "none"])
    threads = max(int(ulam.json("devices", "--device", "cpu")[0]["description"].split()[-2]), 2)
    assert worker["device"] == f"2 ranks on 1 node: {threads} threads, 2 GPUs"
    assert "unused" not in cluster.log("ranks")


def test_a_job_outlives_the_cards_of_one_rank(ulam, mpi, cards):
    job = {**JOB, "samples": 1_000_001}
    digest = ulam.result(job, "--device", "cpu")["digest"]
    cards.touch()
    process = mpi(2, "run", "job.json", "--json", "--device", "cuda", job=job)
    assert json.loads(process.stdout)["digest"] == digest
    assert process.stderr.count("going on without a device of rank") == 1


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two cores")
def test_a_binding_that_leaves_cores_unused_is_pointed_out(mpi):
    bound, free = (mpi(1, "run", "job.json", "--samples", 1e6, launch=["--bind-to", binding])
                   for binding in ("hwthread", "none"))
    assert "--bind-to none" in bound.stderr and free.stderr == ""


def test_ranks_take_no_externs(mpi):
    process = mpi(2, "run", "job.json", "--extern", "f=cmd:cat")
    assert process.returncode == 2 and "ulam-mpi takes no --extern" in process.stderr
