"""Externs on a service, whose coordinator has none of the code."""
import pytest

from bench.cluster import share_of, wait_for
from tests.extern.conftest import job_calling, script


@pytest.fixture
def service(cluster):
    cluster.serve("--no-worker")
    return cluster


def waiting(cluster, job, words):
    return wait_for(lambda: words in cluster.look(job).get("waiting", ""))


def test_a_job_waits_for_its_extern_and_others_do_not(ulam, service, library):
    service.worker("plain", "--threads", 1)
    job = service.submit(job_calling("twice"))
    assert waiting(service, job, "no connected worker provides twice; start one with --extern")
    service.worker("owner", "--threads", 2, f"--extern=twice={library}")
    result = service.result(job)
    assert result["digest"] == ulam.result(job_calling("twice"), f"--extern=twice={library}")["digest"]
    assert result["workers"] == [{"name": "owner", "kind": "extern", "samples": 2000}]
    ordinary = service.result(service.submit({"model": "u ~ uniform(0, 1); output y = u", "samples": 1e8}))
    assert {worker["kind"] for worker in ordinary["workers"]} == {"cpu"}


def test_one_job_keeps_to_one_version_through_kills_and_a_restart(ulam, cluster, library, other_version):
    server = cluster.serve("--no-worker")
    first = cluster.worker("first", "--threads", 2, f"--extern=slow={library}")
    job = cluster.submit(job_calling("slow", samples=4000))
    cluster.wait_for_work(job, "first")
    first.kill()
    kept = cluster.ask("pause", job)["samples"]
    server.kill()
    server.wait()

    cluster.serve("--no-worker")
    cluster.worker("newer", f"--extern=slow={other_version}")
    cluster.ask("resume", job)
    assert waiting(cluster, job, "; newer has slow (version")
    assert 0 < cluster.look(job)["samples"] == kept < 4000
    for name in "second", "third":
        cluster.worker(name, "--threads", 4, f"--extern=slow={library}")
    result = cluster.result(job)
    assert share_of("newer", result) == 0 and result["warnings"] == []
    alone = ulam.result(job_calling("twice", samples=4000), f"--extern=twice={library}")
    assert result["digest"] == alone["digest"]


def test_a_remote_crash_is_explained_as_a_local_one(ulam, service, library):
    worker = service.worker("owner", f"--extern=crashes={library}")
    error = service.result(service.submit(job_calling("crashes")))["error"]
    assert error == ulam.result(job_calling("crashes"), f"--extern=crashes={library}", status=1)["error"]
    assert "Segmentation fault" in error and worker.poll() is None


def test_code_that_wavers_costs_no_worker_its_place_and_is_not_forgotten(cluster, library):
    server = cluster.serve("--no-worker")
    workers = [cluster.worker(name, "--threads", 1, f"--extern=drifts={library}") for name in "ab"]
    wait_for(lambda: cluster.metric("workers") == 4)
    job = cluster.submit(job_calling("drifts", samples=1e12))
    wait_for(lambda: "not deterministic" in str(cluster.look(job)["warnings"]))
    assert cluster.metric("workers_convicted_total") == 0 and all(one.poll() is None for one in workers)
    cluster.ask("pause", job)
    server.kill()
    server.wait()
    cluster.serve("--no-worker")
    assert "not deterministic" in cluster.look(job)["warnings"][0]


def test_a_call_that_never_ends_holds_up_neither_cancel_nor_other_jobs(ulam, service):
    command = script(ulam.folder, f"if x[0] > 1:\n    open('{ulam.folder}/called', 'w')\n"
                                  "    time.sleep(600)\nprint(1)")
    service.worker("owner", "--threads", 1, f"--extern=f={command}")
    stuck = service.submit({"model": "extern f(x) -> y; u ~ uniform(2, 3); output y = f(u)"})
    wait_for((ulam.folder / "called").exists)
    assert service.result(service.submit({"model": "u ~ uniform(0, 1); output y = u"}))["state"] == "done"
    service.ask("cancel", stuck)
    assert service.result(service.submit(job_calling("f", samples=10)))["state"] == "done"


def test_slow_samples_spread_over_every_process_of_every_worker(ulam, service):
    """No process answers until all six have a call."""
    here = ulam.folder / "here"
    here.mkdir()
    command = script(ulam.folder, f"open(f'{here}/{{os.getpid()}}', 'w')\n"
                                  f"while len(os.listdir('{here}')) < 6: time.sleep(0.01)\nprint(x[0])")
    for name in "ab":
        service.worker(name, "--threads", 3, f"--extern=f={command}")
    job = {"model": "extern f(x) -> y; u ~ uniform(0, 1); output y = f(u) > 0.5", "samples": 6}
    result = service.result(service.submit(job))
    assert (result["state"], len(list(here.iterdir()))) == ("done", 6)


def test_code_that_could_not_be_called_may_be_replaced(ulam, service, library):
    service.worker("wrong", f"--extern=twice={library}")
    job = service.submit({"model": "extern twice(a, b) -> y; u ~ uniform(0, 1); output y = twice(u, u)",
                          "samples": 100})
    assert waiting(service, job, "wrong says: `twice` cannot be used")
    service.worker("right", f"--extern=twice={script(ulam.folder, 'print(sum(x))')}")
    assert share_of("right", service.result(job)) == 100


def test_code_that_changes_under_a_worker_is_not_used(ulam, service):
    service.worker("owner", f"--extern=f={script(ulam.folder, 'print(1)')}")
    wait_for(lambda: service.metric("workers") == 2)
    script(ulam.folder, "print(2)")
    assert waiting(service, service.submit(job_calling("f")), "solver.py has changed since Ulam started")
