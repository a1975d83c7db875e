"""What `cmake --install` leaves, and the files in deploy/."""
import gzip
import re
import subprocess

import pytest
import yaml


@pytest.fixture
def prefix(ulam):
    folder = ulam.folder / "any prefix"
    subprocess.run(["cmake", "--install", ulam.path.parent.parent, "--prefix", folder], check=True,
                   capture_output=True)
    return folder


def commands_of(ulam):
    return re.findall(r"^  ([a-z]+(?: [a-z]+)?) ", ulam("--help").stdout.partition("Commands:")[2], re.M)


def test_the_installed_program_runs_an_installed_example(ulam, prefix):
    example = prefix / "share/doc/ulam/examples/pi.json"
    digest = ulam.result(example, "--samples", 1000)["digest"]
    ulam.path = prefix / "bin/ulam"
    assert ulam.result(example, "--samples", 1000)["digest"] == digest


def test_every_option_of_every_command_is_on_its_page(ulam, prefix):
    assert {"run", "cluster slurm"} < set(commands_of(ulam))
    for command in commands_of(ulam):
        page = prefix / f"share/man/man1/ulam-{command.replace(' ', '-')}.1.gz"
        text = gzip.decompress(page.read_bytes()).decode().replace("\\-", "-")
        for option in re.findall(r"^  (--[a-z-]+)", ulam(*command.split(), "--help").stdout, re.M):
            assert f".B \\&{option}" in text


@pytest.mark.parametrize("words, choices", [
    ("c", "check cluster cancel"), ("cluster s", "slurm ssh"), ("run job.json --se", "--seed --set"),
    ("cluster slurm --a", "--auto"), ("run --sampler s", "sobol"), ("run job", ""),
])
def test_completion(prefix, words, choices):
    script = '''. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _ulam "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'''
    command = ["bash", "-c", script, "bash", prefix / "share/bash-completion/completions/ulam",
               prefix / "bin/ulam", *words.split()]
    assert subprocess.run(command, capture_output=True, text=True).stdout == choices + "\n"


@pytest.mark.parametrize("unit", ["ulam-coordinator.service", "ulam-worker.service"])
def test_the_units_are_sound_and_hardened(ulam, prefix, unit):
    text = (prefix / "lib/systemd/system" / unit).read_text()
    (ulam.folder / unit).write_text(text.replace("ExecStart=ulam", f'ExecStart="{ulam.path}"'))
    for check in ["verify", "--man=no"], ["security", "--offline=yes", "--threshold=20"]:
        done = subprocess.run(["systemd-analyze", *check, ulam.folder / unit], capture_output=True, text=True)
        assert done.returncode == 0 and unit not in done.stderr, done.stdout + done.stderr


def test_the_container_files_use_only_options_that_exist(ulam, root):
    folder = root / "deploy/containers"
    services = yaml.safe_load((folder / "compose.yaml").read_text())["services"].values()
    _, *workloads = yaml.safe_load_all((folder / "kubernetes.yaml").read_text())
    lines = [service["command"] for service in services]
    lines += [workload["spec"]["template"]["spec"]["containers"][0]["args"] for workload in workloads]
    assert [ulam(*line, "--help").returncode for line in lines] == [0] * 4
