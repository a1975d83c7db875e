"""No job holds a worker against `cancel` or holds up the coordinator, and the service's own limits."""
import json
import resource
import socket
import sqlite3
from urllib.parse import urlsplit

import pytest

from bench.cluster import wait_for

SMALL = {"model": "u ~ uniform(0, 1); output y = u", "samples": 1000}

# One sample of each would take from minutes to years.
ENDLESS = {
    "loops": "z ~ normal(0, 1); for i in 1..40000 { for j in 1..40000 { z = sin(z) + 1 } }",
    "arrays": "m[900, 900] ~ normal(0, 1); z = 0; for i in 1..1e6 { z += matmul(m + z, m)[1, 1] / 1e9 }",
}


def endless(name, output="z"):
    return {"model": f"{ENDLESS[name]}; output y = {output}", "loop_limit": 2e9}


def is_busy(cluster):
    return any(worker["state"] == "busy" for worker in cluster.call("GET", "/v1/workers"))


@pytest.mark.parametrize("device", ["cpu", "interpreter"])
@pytest.mark.parametrize("name", ENDLESS)
def test_a_cancel_frees_the_worker(cluster, name, device):
    cluster.serve("--device", device, "--threads", 1)
    job = cluster.submit(endless(name, "z > 1"))
    wait_for(lambda: is_busy(cluster) and cluster.look(job)["state"] == "running")
    assert cluster.ask("cancel", job)["state"] == "cancelled"
    assert cluster.result(cluster.submit(SMALL))["state"] == "done"


def test_endless_pilots_hold_up_no_other_job(cluster):
    """The coordinator's own interpreter runs pilots, and must answer before a worker may start."""
    cluster.serve("--no-worker")
    for name in ENDLESS:
        cluster.submit(endless(name))
    wait_for(lambda: cluster.metric("leases_granted_total") >= len(ENDLESS))
    cluster.worker("late", "--threads", 1)
    assert cluster.result(cluster.submit(SMALL))["state"] == "done"


def test_requests_past_the_limit_are_told_so(cluster):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < 5000:
        pytest.skip("it needs 5,000 open files")
    cluster.serve("--no-worker")
    address = urlsplit(cluster.read("url"))
    unfinished = (f"POST /v1/jobs HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Length: 9\r\n"
                  f"Authorization: Bearer {cluster.read('token')}\r\n\r\n").encode()
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 5000), hard))
    held = []
    try:
        for _ in range(4000):
            held.append(socket.create_connection((address.hostname, address.port)))
            held[-1].sendall(unfinished)
        refusal = wait_for(lambda: (answer := cluster.request("GET", "/healthz")).status == 429 and answer)
        assert "4000 requests are open" in json.load(refusal)["error"]
    finally:
        for connection in held:
            connection.close()
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    wait_for(lambda: cluster.request("GET", "/healthz").status == 200)


@pytest.mark.long
def test_jobs_past_the_limit_are_refused_until_one_goes(cluster):
    server = cluster.serve("--no-worker")
    server.terminate()
    server.wait()
    with sqlite3.connect(next(cluster.state.glob("*.db"))) as database:
        database.executemany("INSERT INTO jobs (id, state, samples, budget, seconds) VALUES (?, 2, 0, 1, 0)",
                             [(job,) for job in range(1, 100_001)])
    database.close()
    cluster.serve("--no-worker")
    with pytest.raises(RuntimeError, match="100000 jobs are unfinished"):
        cluster.submit(SMALL)
    cluster.call("DELETE", "/v1/jobs/1")
    assert cluster.submit(SMALL) == 100_001


@pytest.mark.long
def test_a_message_past_the_limit_ends_its_connection_unread(cluster):
    server = cluster.serve("--no-worker")
    program = cluster.binary.parent.parent / "tests/bin/faulty_worker"
    worker = cluster.start("rambles", "sh", "-c", f"exec '{program}' rambles >/dev/null 2>&1",
                           ULAM_JOIN=cluster.invite())
    cluster.submit(SMALL)
    wait_for(lambda: cluster.log().count("worker rambles joined") > 1, 300)
    assert "rambles says" not in cluster.log()
    worker.kill()
    status = open(f"/proc/{server.pid}/status").read()
    assert int(status.partition("VmHWM:")[2].split()[0]) < 200_000
    cluster.worker("sound")
    assert cluster.result(cluster.submit(SMALL))["state"] == "done"
