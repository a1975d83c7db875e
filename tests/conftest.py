"""What the end-to-end tests share: the built program, a cluster of it, and namespaces to keep one in."""
import json
import os
import subprocess
from pathlib import Path

import pytest

from bench.cluster import Cluster, wait_for

ROOT = Path(__file__).resolve().parent.parent


class Ulam:
    """The program under test, run in a folder of the test's own. ULAM_BINARY picks another build."""

    path = Path(os.environ.get("ULAM_BINARY", ROOT / "build/bin/ulam")).resolve()

    def __init__(self, folder):
        self.folder = folder

    def command(self, *words):
        return [str(self.path), *map(str, words)]

    def __call__(self, *words, job=None, timeout=120):
        """Run to the end and return the CompletedProcess. `job`, a dict or text, is its input."""
        text = json.dumps(job) if isinstance(job, dict) else job or ""
        return subprocess.run(self.command(*words), input=text, cwd=self.folder, capture_output=True,
                              encoding="utf-8", timeout=timeout)

    def json(self, *words, status=0, **options):
        """The data that a command prints under --json, which must end with `status`."""
        process = self(*words, "--json", **options)
        assert process.returncode == status, process.stderr
        return json.loads(process.stdout)

    def result(self, job, *words, **options):
        """The result of `ulam run` on a job: a dict or a path."""
        if isinstance(job, dict):
            return self.json("run", "-", *words, job=job, **options)
        return self.json("run", job, *words, **options)

    def refusal(self, *words, **options):
        """The message of a command that must refuse its input and print no data."""
        process = self(*words, **options)
        assert (process.returncode, process.stdout) == (2, ""), process.stderr
        return process.stderr


@pytest.fixture
def ulam(tmp_path):
    return Ulam(tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def some_examples():
    """For a device that is slow to compile for. The long tests take them all."""
    if "ULAM_LONG_TESTS" in os.environ:
        return sorted(ROOT.glob("examples/*.json"))
    names = "asian-option mandelbrot mass-calibration pi pi-fixed tie-rod rare-overload photon-slab"
    return [ROOT / f"examples/{name}.json" for name in names.split()]


@pytest.fixture(scope="session")
def every_way(tmp_path_factory):
    """The options of `run` that must change no bit: threads, the interpreter, each vector width here."""
    program = Ulam(tmp_path_factory.mktemp("devices"))
    widths = [["--device", f"cpu:{width}"] for width in ("avx512", "avx2", "sse2")]
    here = [way for way in widths if program("devices", *way).returncode != 2]
    return [["--threads", 1], ["--threads", 2], ["--device", "interpreter"], *here]


@pytest.fixture
def cluster(ulam, monkeypatch):
    for name in "ULAM_URL", "ULAM_TOKEN", "ULAM_STATE", "ULAM_JOIN", "ULAM_CERT":
        monkeypatch.delenv(name, raising=False)
    cluster = Cluster(ulam.path, ulam.folder)
    yield cluster
    cluster.close()


@pytest.fixture
def cards(ulam, monkeypatch):
    """Puts two stand-in GPUs in the loader's way. Making the file that it gives faults one process's."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(ulam.path.parent.parent / "tests/stand-in-cuda"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(ulam.folder / "cache"))
    monkeypatch.setenv("STAND_IN_FAULT", str(ulam.folder / "fault"))
    return ulam.folder / "fault"


@pytest.fixture
def with_tls(ulam):
    """The options of `serve` for a new certificate, which is cert.pem."""
    subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
                   "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem".split(),
                   cwd=ulam.folder, check=True, capture_output=True)
    return "--cert", ulam.folder / "cert.pem", "--key", ulam.folder / "key.pem"


class Namespace:
    """Kept alive by a process that does nothing."""

    def __init__(self, cluster, *kinds):
        self.name = f"namespace{len(cluster.processes)}"
        self.pid = cluster.start(self.name, "unshare", *kinds, "sh", "-c", "echo ready; exec sleep 600").pid
        wait_for(lambda: "ready" in cluster.log(self.name))
        self.enter = ["nsenter", "--target", str(self.pid), *kinds]

    def run(self, script):
        subprocess.run([*self.enter, "sh", "-ec", script], check=True)


@pytest.fixture
def namespace(cluster):
    if subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True).returncode != 0:
        pytest.skip("making namespaces needs root")
    return lambda *kinds: Namespace(cluster, *kinds)


def pytest_configure(config):
    config.addinivalue_line("markers", "long: runs only under `make test-long`")


def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and "ULAM_LONG_TESTS" not in os.environ:
        pytest.skip("slow: `make test-long` runs it")
