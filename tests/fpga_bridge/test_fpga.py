"""Generated designs, in Verilator and Icarus and through the real bridge."""
import json
import os
import random
import select
import signal
import struct
import subprocess
import zlib

import pytest

from bench.cluster import share_of, wait_for

# Arrays, a table, a branch, signed products, sums with pivots, and samples that can be invalid.
VARIED = {"arithmetic": "fixed", "params": {"t": [0.5, -1.25, 2, 3.5, -0.75], "last": 4}, "model": """
    x ~ uniform(-1, 1); k ~ integer(1, 5); j ~ integer(1, 4000)
    a = zeros(3); a[j < 2000 ? 1 : j < 4000 ? 2 : last] = x
    if x > 0 { y = x * t[k] } else { y = abs(x)^3 }
    output y = y
    output whole = k - j
    output above = y > a[2]"""}
COSTLY = {"arithmetic": "fixed", "sampler": "philox", "samples": 300,
          "model": "x ~ uniform(0, 1); output y = sqrt(x) / (x + 0.5)"}


@pytest.fixture
def pi(root):
    return root / "examples/pi-fixed.json"


@pytest.fixture
def fpga(cluster):
    return "--device", f"serial:{cluster.folder}/fpga-port"


def saved(ulam, job):
    (ulam.folder / "job.json").write_text(json.dumps(job))
    return ulam.folder / "job.json"


def assert_as_the_cpu(ulam, fpga, job, *words, status=0):
    results = [ulam.result(job, *words, *device, status=status) for device in (fpga, ())]
    assert len({result.get("error") or result["digest"] for result in results}) == 1


def test_eight_lanes_serve_any_seed_and_budget_of_their_model_alone(ulam, cluster, fpga, pi):
    cluster.fpga(pi, "--lanes", 8)
    for seed, samples in (1, 1), (2**64 - 1, 4097), (7, 3_000_001):
        assert_as_the_cpu(ulam, fpga, pi, "--seed", seed, "--samples", samples)
    assert "8 lanes" in ulam.json("devices", *fpga)[0]["description"]
    assert "built for another model" in ulam.result(VARIED, *fpga, status=1)["error"]


def test_the_800_by_800_grid(ulam, cluster, fpga, pi):
    grid = "--sampler", "grid", "--samples", 640_000
    cluster.fpga(pi, *grid)
    assert_as_the_cpu(ulam, fpga, pi, *grid)
    midpoints = range(1, 1600, 2)
    inside = sum(x * x + y * y <= 1600**2 for x in midpoints for y in midpoints)
    assert ulam.result(pi, *grid, *fpga)["outputs"]["pi"]["hits"] == inside


@pytest.mark.parametrize("on_invalid, status",
                         [pytest.param("skip", 0, marks=pytest.mark.long), ("fail", 1)])
def test_a_varied_model(ulam, cluster, fpga, on_invalid, status):
    job = saved(ulam, {**VARIED, "on_invalid": on_invalid})
    cluster.fpga(job, "--lanes", 2)
    for seed in 1, 2, 3:
        assert_as_the_cpu(ulam, fpga, job, "--seed", seed, "--samples", 50_001, status=status)
    if status:
        assert_as_the_cpu(ulam, fpga, job, "--samples", 100)


@pytest.mark.long
def test_roots_quotients_and_philox(ulam, cluster, fpga):
    cluster.fpga(saved(ulam, COSTLY))
    assert_as_the_cpu(ulam, fpga, COSTLY)


def test_noise_a_reset_and_a_pulled_cable_cost_only_time(ulam, cluster, fpga, pi):
    board, port = cluster.fpga(pi), cluster.folder / "fpga-port"
    program = cluster.folder / "board"
    program.write_bytes(open(f"/proc/{board.pid}/exe", "rb").read())
    program.chmod(0o755)
    cluster.serve("--no-worker")
    cluster.worker("fpga", *fpga)
    job = {**json.loads(pi.read_text()), "samples": 2e7}
    number = cluster.submit(job)

    done = cluster.wait_for_work(number, "fpga")
    with open(os.open(port, os.O_WRONLY | os.O_NOCTTY), "wb") as line:
        line.write(random.Random(1).randbytes(2000))
    board.send_signal(signal.SIGUSR1)
    cluster.wait_for_work(number, "fpga", done)
    board.kill()
    wait_for(lambda: "does not answer" in cluster.log("fpga"))

    line, far_end = os.openpty()
    os.set_blocking(line, False)
    port.unlink()
    port.symlink_to(os.ttyname(far_end))
    assert select.select([line], [], [], 1.5)[0] == []  # so far it could be anyone's terminal
    cluster.processes.append(subprocess.Popen([program], stdin=line, stdout=line))
    subprocess.run(["stty", "1000000"], stdin=far_end, check=True)
    result = cluster.result(number)
    assert (result["digest"], share_of("fpga", result)) == (ulam.result(job)["digest"], 2e7)


def frame(message):
    bits = int.from_bytes(message + struct.pack("<I", zlib.crc32(message)), "little")
    return [255, *(bits >> shift & 127 for shift in range(0, 8 * (len(message) + 4), 7)), 255]


def replies_in_icarus(folder, root, *requests):
    values = [value for request in requests for value in (*frame(request), 12_000)]
    (folder / "request.hex").write_text(" ".join(f"{value:x}" for value in values))
    subprocess.run(["iverilog", "-g2005", "-y", ".", root / "tests/fpga_bridge/bench.v"], cwd=folder,
                   check=True)
    printed = subprocess.run(["vvp", "-n", "a.out"], cwd=folder, check=True, capture_output=True, text=True)
    replies = []
    for groups in filter(None, bytes.fromhex(printed.stdout).split(b"\xff")):
        bits = sum(group << 7 * i for i, group in enumerate(groups))
        message = bits.to_bytes(len(groups) * 7 // 8, "little")
        assert message[-4:] == struct.pack("<I", zlib.crc32(message[:-4]))
        replies.append(message[:-4])
    return replies


def test_icarus_counts_the_cpus_hits(ulam, root, pi):
    assert ulam("fpga", "build", pi, "--board", "verilog", "--lanes", 2).returncode == 0
    folder = ulam.folder / "fpga"
    greeting, = replies_in_icarus(folder, root, b"\1\1")
    order = greeting[8:12] + struct.pack("<QQII", 9, 0, 1, 2048)
    _, results = replies_in_icarus(folder, root, b"\2\3" + order, b"\3\4\0\0")
    number, state, size, *hits = struct.unpack("<BBHHH", results)
    assert (number, state, size) == (3, 18, 4)
    assert sum(hits) == ulam.result(pi, "--seed", 9, "--samples", 4096)["outputs"]["pi"]["hits"]


@pytest.mark.parametrize("job", ["pi-fixed", "solid-volume", VARIED,
                                 pytest.param(COSTLY, marks=pytest.mark.long)])
def test_the_verilog_passes_the_linter(ulam, root, job):
    path = saved(ulam, job) if isinstance(job, dict) else root / f"examples/{job}.json"
    assert ulam("fpga", "build", path, "--board", "verilog", "--lanes", 3).returncode == 0
    lint = subprocess.run(["verilator", "--lint-only", "-Wall", "ulam.v"], cwd=ulam.folder / "fpga",
                          capture_output=True, text=True)
    assert (lint.returncode, lint.stderr) == (0, "")


def test_the_verilog_has_no_word_of_the_user(ulam):
    def files_of(**keys):
        job = saved(ulam, {"arithmetic": "fixed", **keys})
        assert ulam("fpga", "build", job, "--board", "verilog").returncode == 0
        return {path.name: path.read_text() for path in (ulam.folder / "fpga").iterdir()}

    odd = files_of(name='*/\n`include "x"', model="wire ~ uniform(0, 1) # */\noutput endmodule = wire < 0.3")
    assert odd == files_of(model="x ~ uniform(0, 1); output y = x < 0.3")


@pytest.mark.parametrize("keys, reason", [
    ({"arithmetic": "f32"}, '"fixed"'),
    ({"sampler": "sobol"}, "sampler"),
    ({"quantiles": [0.5]}, "quantiles"),
    ({"model": "t = 0; while t < 1 { u ~ uniform(0, 1); t += u }; output y = t"}, "depends on a draw"),
    ({"model": "z ~ normal(0, 1); output y = z", "sampler": "grid"}, "floating point"),
    ({"model": "output y = 1 < 2"}, "circuit"),
    ({"model": "output y = x"}, "line 1"),
])
def test_a_job_that_makes_no_circuit_is_refused(ulam, keys, reason):
    job = {"model": "x ~ uniform(0, 1); output y = x", "arithmetic": "fixed", **keys}
    assert reason in ulam.refusal("fpga", "build", "-", "--board", "verilog", job=job)


@pytest.mark.long
@pytest.mark.parametrize("name", ["pi-fixed", "solid-volume"])
def test_the_icebreaker_closes_timing(ulam, root, name):
    fit, = ulam.json("fpga", "build", root / f"examples/{name}.json", "--board", "icebreaker", timeout=900)
    assert fit["closes_at_mhz"] >= fit["mhz"] and fit["samples_per_second"] >= 40e6
    assert (ulam.folder / fit["bitstream"]).stat().st_size == 104090
