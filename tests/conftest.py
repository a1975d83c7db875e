"""What the end-to-end tests share: the built program, and ways to run it as a user would."""
import json
import os
import subprocess
from pathlib import Path

import pytest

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


@pytest.fixture(scope="session")
def every_way(tmp_path_factory):
    """The options of `run` that must change no bit: threads, the interpreter, each vector width here."""
    program = Ulam(tmp_path_factory.mktemp("devices"))
    widths = [["--device", f"cpu:{width}"] for width in ("avx512", "avx2", "sse2")]
    here = [way for way in widths if program("devices", *way).returncode != 2]
    return [["--threads", 1], ["--threads", 2], ["--device", "interpreter"], *here]


def pytest_configure(config):
    config.addinivalue_line("markers", "long: runs only under `make test-long`")


def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and "ULAM_LONG_TESTS" not in os.environ:
        pytest.skip("slow: `make test-long` runs it")
