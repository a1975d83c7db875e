"""The real firmware, on simavr."""
import json
import math
import signal

import pytest

from bench.cluster import wait_for


class Arduino:
    def __init__(self, cluster):
        self.cluster = cluster
        self.process = cluster.arduino()
        self.device = "--device", f"serial:{cluster.folder}/arduino-port"

    def panels(self):
        return [json.loads(line) for line in self.cluster.log("arduino-port").split("\n")[1:-1]]

    def await_panel(self, wanted):
        seen = len(self.panels())
        return wait_for(lambda: next(filter(wanted, self.panels()[seen:]), None))


def count_on(panel):
    return int(panel["display"][1].removeprefix("n = "))


@pytest.fixture
def arduino(cluster):
    return Arduino(cluster)


def test_alone_it_estimates_pi_and_the_button_starts_again(arduino):
    panel = arduino.await_panel(lambda panel: count_on(panel) > 4500)
    label, estimate = panel["display"][0].split(" = ")
    assert label == "pi" and abs(float(estimate) - math.pi) < 5 * 1.65 / math.sqrt(4500)
    assert panel["light"] == ["red", "green"]
    assert count_on(panel) / panel["seconds"] >= 1000  # simulated, so the same on any machine
    arduino.process.send_signal(signal.SIGUSR1)
    assert arduino.await_panel(lambda later: count_on(later) < count_on(panel))["seconds"] > panel["seconds"]


def test_it_has_the_cpus_digest_through_a_reset(arduino, cluster, ulam, root):
    words = "run", root / "examples/pi-fixed.json", "--samples", 5001, "--seed", 2**63 + 5
    run = cluster.start("run", *ulam.command(*words, *arduino.device, "--json"))
    arduino.await_panel(lambda panel: "P(yes) = 0." in panel["display"][0] and count_on(panel) > 700)
    arduino.process.send_signal(signal.SIGUSR2)
    assert run.wait(120) == 0
    assert ulam.json(*words)["digest"] in cluster.log("run")
    counts = [count_on(panel) for panel in arduino.panels() if panel["display"][0].startswith("P(yes)")]
    assert counts != sorted(counts)


@pytest.mark.parametrize("output, light",
                         [("x < 1 - 2^-27", "green"), ("x < 2^-27", "red"), ("x - 0.75", "blue")])
def test_the_light_follows_the_samples(arduino, ulam, output, light):
    job = {"model": f"x ~ uniform(0, 1); output y = {output}", "arithmetic": "fixed", "samples": 1200}
    assert ulam.result(job, *arduino.device)["digest"] == ulam.result(job)["digest"]
    assert [light] in [panel["light"] for panel in arduino.panels()]


def test_it_names_an_invalid_sample_and_declines_a_large_model(arduino, ulam):
    job = {"model": "k ~ integer(1, 3); output y = [1, 2][k] > 1", "arithmetic": "fixed"}
    assert ulam.result(job, *arduino.device, status=1)["error"] == ulam.result(job, status=1)["error"]
    large = {"model": "u[2000] ~ uniform(0, 1); k ~ integer(1, 2000); output y = u[k] < 0.5"}
    assert "does not fit" in ulam.result(large, *arduino.device, status=1)["error"]
