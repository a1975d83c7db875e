"""The Python client, against a real coordinator."""
import importlib
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

JOB = {"model": ["x ~ empirical(data)", "output y = x * sum(m)"], "samples": 10_000}
ENDLESS = {"model": "z ~ normal(0, 1); output z", "samples": 10**18}


@pytest.fixture
def client(cluster, root, monkeypatch):
    monkeypatch.syspath_prepend(root / "python")
    monkeypatch.setenv("ULAM_STATE", str(cluster.state))
    return importlib.import_module("ulam")


def test_arrays_give_the_result_of_the_command_line(client, cluster, ulam):
    cluster.serve()
    data = np.random.default_rng(1).lognormal(size=20_000)
    matrix = np.arange(6, dtype=np.int16).reshape(2, 3).T
    job = {**JOB, "params": {"data": data, "m": matrix}, "seed": np.uint64(2**64 - 1)}
    plain = {**JOB, "params": {"data": list(data), "m": [[0, 3], [1, 4], [2, 5]]}, "seed": str(2**64 - 1)}
    assert client.result(client.submit(job))["digest"] == ulam.result(plain)["digest"]
    with pytest.raises(ValueError, match=re.escape("job['params']['data'][1] is nan")):
        client.submit({**JOB, "params": {"data": np.array([1, np.nan])}})


def test_watching_outlasts_a_restart_and_ends_with_the_job(client, cluster):
    server = cluster.serve("--threads", 1)
    job = client.submit(ENDLESS)
    feed = client.watch(job)
    before = next(estimate for estimate in feed if estimate["samples"] > 0)
    assert before["state"] == client.result(job, wait=False)["state"] == "running"
    server.terminate()
    server.wait()
    cluster.serve("--threads", 1)
    client.Client().cancel(job)
    assert list(feed)[-1]["state"] == "cancelled"


def test_faults_are_raised_with_their_causes(client, cluster):
    with pytest.raises(ConnectionError, match="no coordinator is running"):
        client.result(1)
    cluster.serve()
    with pytest.raises(client.Refusal, match="did you mean `normal`") as refusal:
        client.submit({"model": ["x = 1", "y ~ nrmal(0, 1)"]})
    assert (refusal.value.status, refusal.value.line, refusal.value.column) == (400, 2, 5)
    with pytest.raises(client.JobFailed, match="is NaN or infinite"):
        client.result(client.submit({"model": "z ~ normal(0, 1); output y = log(z)"}))
    for stranger, status in (client, 404), (client.Client(cluster.read("url"), "wrong"), 401):
        with pytest.raises(client.Refusal) as refusal:
            stranger.result(99)
        assert refusal.value.status == status


def test_a_token_never_crosses_a_network_in_the_clear(client):
    with pytest.raises(ValueError, match="must be https"):
        client.address.Address("http://example.invalid", "secret", None)


def test_tls_needs_the_coordinators_certificate(client, cluster, with_tls, monkeypatch):
    cluster.serve(*with_tls)
    job = {**ENDLESS, "samples": 10}
    assert client.result(client.submit(job))["samples"] == 10
    monkeypatch.setenv("ULAM_URL", cluster.read("url"))
    monkeypatch.setenv("ULAM_TOKEN", cluster.read("token"))
    with pytest.raises(OSError, match="CERTIFICATE_VERIFY_FAILED"):
        client.submit(job)
    monkeypatch.setenv("ULAM_CERT", str(with_tls[1]))
    assert client.submit(job) == 2


def test_it_installs_and_runs_the_manuals_example(client, cluster, root, tmp_path):
    cluster.serve()
    source = shutil.copytree(root / "python", tmp_path / "source")
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-build-isolation",
                    "--target", tmp_path / "site", source], check=True)
    example = re.search(r"```python\n(.*?)```", (root / "docs/python.md").read_text(), re.DOTALL)[1]
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path / "site", text=True)
    assert float(printed.split()[-1]) == pytest.approx(3 * 2000, rel=0.01)
