"""Builds users' libraries, as users would."""
import subprocess

import pytest

from tests.conftest import ROOT


def build_library(path, source, *options, compiler="cc"):
    subprocess.run([compiler, "-O2", "-ffp-contract=off", "-shared", "-fPIC", "-I", ROOT, "-I",
                    ROOT / "worker/extern", *options, "-o", path, source], check=True)
    return path


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """Has the functions of unruly.c."""
    return build_library(tmp_path_factory.mktemp("my code") / "libunruly.so", ROOT / "tests/extern/unruly.c")


@pytest.fixture(scope="session")
def other_version(tmp_path_factory):
    path = tmp_path_factory.mktemp("later") / "libunruly.so"
    return build_library(path, ROOT / "tests/extern/unruly.c", "-DFACTOR=3")


def job_calling(name, **keys):
    return {"model": [f"extern {name}(x) -> y", "u ~ uniform(0, 1)", f"output y = {name}(u)"],
            "samples": 2000, **keys}


def script(folder, body, name="solver.py"):
    """The CODE of a program that runs `body` on each line, with its numbers in `x`."""
    lines = ["import os, sys, time", "for line in sys.stdin:", "    x = [float(w) for w in line.split()]",
             *(f"    {line}" for line in body.splitlines())]
    (folder / name).write_text("\n".join(lines) + "\n")
    return f"cmd:/usr/bin/python3 -S '{folder / name}'"
