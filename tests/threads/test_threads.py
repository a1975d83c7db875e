"""Sets every kind of thread to work at once. Under `make test-threads` a race ends the process."""
import json
import signal

from bench.cluster import wait_for
from tests.extern.conftest import job_calling

SUMS = {"model": "x ~ gamma(shape=2, scale=1); output y = sin(x)", "samples": 2e6, "quantiles": [0.5]}
SWEEP = {"model": "u ~ uniform(0, k); output y = u > 1", "sweep": {"k": [2, 3]}, "samples": 1e6}
INVALID = {"model": "z ~ normal(0, 1); output y = log(z)"}
CALLS = job_calling("same", samples=3000)
OPTIONS = "--threads", 3, "--extern", "same=cmd:cat"


def test_runs(ulam):
    for job in SUMS, CALLS:
        done = ulam("run", "-", "--json", "--db", f"{job['samples']}.db", *OPTIONS, job=job)
        assert done.returncode == 0 and "ThreadSanitizer" not in done.stderr, done.stderr
        assert json.loads(done.stdout)["samples"] == job["samples"]


def test_a_service_under_steering(cluster):
    server = cluster.serve(*OPTIONS)
    worker = cluster.worker("remote", *OPTIONS)
    try:
        long = [cluster.submit({**job, "samples": 1e13}) for job in (SUMS, CALLS)]
        short = [cluster.submit(job) for job in (SUMS, SWEEP, INVALID, CALLS)]
        for job in long:
            cluster.wait_for_work(job, "remote")
            for order in "pause", "resume":
                cluster.call("POST", f"/v1/jobs/{job}/{order}")
            cluster.call("POST", f"/v1/jobs/{job}/extend", {"samples": 2e13})
        assert cluster.call("GET", f"/v1/jobs/{long[0]}/samples?count=10")["count"] == 10
        for job in long:
            cluster.call("POST", f"/v1/jobs/{job}/cancel")
        assert [cluster.result(job)["state"] for job in short] == ["done", "done", "failed", "done"]
        for process in worker, server:
            process.send_signal(signal.SIGTERM)
            wait_for(lambda: process.poll() is not None)
            assert process.returncode == 0
    finally:
        assert "ThreadSanitizer" not in (logs := cluster.log() + cluster.log("remote")), logs
