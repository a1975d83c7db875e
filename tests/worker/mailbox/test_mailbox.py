"""Mailbox cores, as users reach them."""
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from bench.cluster import wait_for

SQUARE = {"model": "x ~ uniform(0, 1); output y = x^2", "samples": 1e4}


@pytest.fixture
def riscv(ulam):
    return f"qemu:{ulam.path.parent.parent}/firmware/riscv-core.bin"


def picture_and_digest(ulam, job, *words):
    result = ulam.result(job, "--png", "picture.png", *words, timeout=1800)
    return (ulam.folder / "picture.png").read_bytes(), result["digest"]


@pytest.mark.parametrize("words", [
    ["--samples", 1e5],
    ["--samples", 200**2, "--sampler", "grid"],
    pytest.param([], marks=pytest.mark.long),
    pytest.param(["--samples", 800**2, "--sampler", "grid"], marks=pytest.mark.long),
])
def test_sixteen_cores_draw_the_cpus_mandelbrot_set(ulam, root, words):
    job = root / "examples/mandelbrot.json"
    on_cores = picture_and_digest(ulam, job, *words, "--device", "mailbox:16")
    assert on_cores == picture_and_digest(ulam, job, *words, "--device", "cpu")


@pytest.mark.parametrize("cores, samples", [(2, 500), pytest.param(16, 1e5, marks=pytest.mark.long)])
def test_riscv_cores_draw_it_too(ulam, root, riscv, cores, samples):
    job = root / "examples/mandelbrot.json"
    on_cores = picture_and_digest(ulam, job, "--samples", samples, "--device", f"mailbox:{cores}:{riscv}")
    assert on_cores == picture_and_digest(ulam, job, "--samples", samples, "--device", "cpu")


def cores_of(process):
    found = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True)
    return [int(pid) for pid in found.stdout.split()]


def stat_of(pid):
    """The fields after its name, or those of a dead process."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return ["Z"]


def start_at_work(ulam, root, device, samples):
    """A run, and its cores once each has computed for a tick."""
    job = root / "examples/pi.json"
    command = ulam.command("run", job, "--samples", samples, "--device", device, "--json")
    run = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    wait_for(lambda: sum(int(stat_of(core)[11]) > 0 for core in cores_of(run)) == 3)
    return run, cores_of(run)


def test_a_hung_core_and_a_dead_one_cost_only_time(ulam, root):
    run, cores = start_at_work(ulam, root, "mailbox:3", 3e7)
    os.kill(cores[0], signal.SIGSTOP)
    os.kill(cores[1], signal.SIGKILL)
    output, notices = run.communicate(timeout=120)
    assert "hangs; its work is issued again" in notices and "has crashed" in notices
    assert json.loads(output)["digest"] == ulam.result(root / "examples/pi.json", "--samples", 3e7)["digest"]


@pytest.mark.parametrize("emulated", [False, True])
def test_no_core_outlives_a_killed_host(ulam, root, riscv, emulated):
    run, cores = start_at_work(ulam, root, f"mailbox:3:{riscv}" if emulated else "mailbox:3", 1e12)
    run.kill()
    run.communicate(timeout=60)
    wait_for(lambda: all(stat_of(core)[0] == "Z" for core in cores))


def test_the_first_invalid_sample_is_the_cpus(ulam):
    job = {"model": "z ~ normal(0, 1); output y = sqrt(z + 4)"}
    errors = [ulam.result(job, "--device", device, status=1)["error"] for device in ("cpu", "mailbox:5")]
    assert errors[0] == errors[1] and "sample" in errors[0]


def test_a_model_that_does_not_fit_is_refused(ulam):
    job = {"model": "u[5000] ~ uniform(0, 1); output y = sort(u)[2500]"}
    error = ulam.result(job, "--device", "mailbox:1", status=1)["error"]
    assert "the model does not fit" in error and "a mailbox core has 20480" in error


@pytest.mark.parametrize("argument, complaint", [
    ("0", "from 1 to 256"),
    ("many", "not `many`"),
    ("2:spi", "no mailbox transport `spi`"),
    ("2:qemu", "write mailbox:2:qemu:IMAGE"),
    ("2:process:core.bin", "takes no image"),
    ("2:qemu:absent.bin", "absent.bin"),
    ("2:qemu:notes.txt", "notes.txt is not this release's RISC-V core"),
])
def test_a_bad_device_name_is_explained(ulam, argument, complaint):
    (ulam.folder / "notes.txt").write_text("This is no core.")
    assert complaint in ulam.refusal("run", "-", "--device", f"mailbox:{argument}", job=SQUARE)


@pytest.mark.parametrize("definition, complaint", [
    ("const char reset[8192] = {1};", None),
    ("const char reset[8193] = {1};", "will not fit in region 'code'"),
    ("int count; int reset(void) { return ++count; }", "no static data"),
])
def test_the_linker_script_keeps_a_core_within_its_memory(root, tmp_path, definition, complaint):
    command = "clang-19 --target=riscv32 -nostdlib -fuse-ld=lld-19 -x c - -o core -T".split()
    link = subprocess.run([*command, root / "worker/mailbox/riscv/core.ld"], cwd=tmp_path,
                          input=definition, capture_output=True, text=True)
    assert complaint in link.stderr if complaint else link.returncode == 0
