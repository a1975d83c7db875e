"""The program with cards present. They are the stand-in's, which runs the real kernels on the host."""
import json
import os
import shutil
import subprocess

import pytest

from bench.cluster import wait_for

JOB = {"model": ["z ~ normal(0, 1)", "output y = exp(z)"], "quantiles": [0.5], "samples": 100_001}

pytestmark = pytest.mark.usefixtures("cards")


def kinds_in(result):
    return {worker["kind"] for worker in result["workers"]}


def test_every_card_is_listed_and_tested(ulam):
    verdicts = {row["device"]: row["self_test"] for row in ulam.json("devices")}
    assert verdicts == dict.fromkeys(["cuda:0", "cuda:1", "cpu", "interpreter", "mailbox"], "passed")


def test_the_examples_have_the_bits_of_the_cpu(ulam, some_examples):
    for path in some_examples:
        on_card, on_cpu = (ulam("run", path, "--json", "--samples", 32768, "--device", device).stdout
                           for device in ("cuda:1", "cpu"))
        assert '"cuda"' in on_card and json.loads(on_card)["digest"] == json.loads(on_cpu)["digest"], path


def test_cards_join_a_run_unasked(ulam):
    result = ulam.result({"model": JOB["model"], "seconds": 2}, "--threads", 1)
    assert kinds_in(result) == {"cpu", "cuda"}
    again = ulam.result({"model": JOB["model"], "samples": result["samples"]}, "--device", "cpu")
    assert again["digest"] == result["digest"]


def test_a_run_outlives_its_cards(ulam, cards):
    cards.touch()
    result = ulam.result({"model": JOB["model"], "seconds": 2}, "--threads", 1)
    assert not cards.exists() and kinds_in(result) == {"cpu"}


def test_a_run_on_a_faulted_card_alone_says_why_it_failed(ulam, cards):
    cards.touch()
    process = ulam("run", "-", "--device", "cuda", job=JOB)
    assert process.returncode == 1 and "unspecified launch failure" in process.stderr


def test_a_worker_restarts_to_get_its_card_back(ulam, cluster, cards):
    cluster.serve("--no-worker")
    worker = cluster.worker("card", "--device", "cuda")
    cluster.result(cluster.submit(JOB))
    cards.touch()
    result = cluster.result(cluster.submit({**JOB, "seed": 2}))
    assert result["digest"] == ulam.result({**JOB, "seed": 2}, "--device", "cpu")["digest"]
    assert kinds_in(result) == {"cuda"} and worker.poll() is None
    wait_for(lambda: "restarting to get a faulted device back" in cluster.log("card"))


@pytest.mark.long
def test_the_bundle_checks_a_card_from_any_folder(root, tmp_path):
    plain = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
    subprocess.run(["make", "gpu-bundle"], cwd=root, env=plain, check=True)
    bundle = shutil.copytree(root / "build/gpu-bundle", tmp_path / "moved")
    # The stand-in is too slow for the larger jobs.
    lines = [line for line in (bundle / "digests").read_text().splitlines() if line.startswith("bench/p")]
    (bundle / "digests").write_text("\n".join(lines) + "\n")
    subprocess.run([bundle / "gpu-check", "--no-benchmark"], check=True)
    (bundle / "digests").write_text(lines[0] + "0\n")
    assert subprocess.run([bundle / "gpu-check", "--no-benchmark"]).returncode == 1
