"""A cluster for each test, and namespaces in which to break its network or its disk."""
import subprocess

import pytest

from bench.cluster import Cluster, wait_for


@pytest.fixture
def cluster(ulam, monkeypatch):
    for name in "ULAM_URL", "ULAM_TOKEN", "ULAM_STATE", "ULAM_JOIN", "ULAM_CERT":
        monkeypatch.delenv(name, raising=False)
    cluster = Cluster(ulam.path, ulam.folder)
    yield cluster
    cluster.close()


class Namespace:
    """Kept alive by a process that does nothing."""

    def __init__(self, cluster, kind):
        self.name = f"namespace{len(cluster.processes)}"
        self.pid = cluster.start(self.name, "unshare", kind, "sh", "-c", "echo ready; exec sleep 600").pid
        wait_for(lambda: "ready" in cluster.log(self.name))
        self.enter = ["nsenter", "--target", str(self.pid), kind]

    def run(self, script):
        subprocess.run([*self.enter, "sh", "-ec", script], check=True)


@pytest.fixture
def namespace(cluster):
    if subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True).returncode != 0:
        pytest.skip("making namespaces needs root")
    return lambda kind: Namespace(cluster, kind)
