"""`ulam bench`. Nothing here depends on how fast anything is."""
import csv
import math

import pytest

QUICK = "--seconds", 0.1
WALK = {"name": "<b>walk</b>", "tolerance": {"relative": 1e-9},
        "model": "x = 0; while x < 3 { u ~ uniform(0, 1); x += u }; output x"}


@pytest.fixture(autouse=True)
def mpi_may_run_as_root(monkeypatch):
    monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT", "1")
    monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")


@pytest.mark.long
def test_it_measures_every_device_and_way_to_scale(ulam):
    figures = ulam.json("bench", "--seconds", 0.3, "--threads", 2)
    assert {"cpu", "interpreter", "mailbox"} <= {row["device"] for row in figures["devices"]}
    assert [(row["over"], row["count"]) for row in figures["scaling"]] == [
        (over, count) for over in ("threads", "ranks", "mailbox cores") for count in (1, 2)]


def test_its_figures_agree_with_one_another_and_with_theory(ulam, monkeypatch):
    monkeypatch.setenv("PATH", "")
    figures = ulam.json("bench", *QUICK, "--device", "cpu", "--threads", 3, "--report", "bench.html")
    [device] = figures["devices"]
    assert device["samples_per_second"] > 0 and device["startup_seconds"] > 0
    assert [(row["over"], row["count"]) for row in figures["scaling"]] == [("threads", n) for n in (1, 2, 3)]
    for row in figures["scaling"]:
        speedup = row["samples_per_second"] / figures["scaling"][0]["samples_per_second"]
        assert (row["speedup"], row["efficiency"]) == pytest.approx((speedup, speedup / row["count"]), 0.01)

    errors = {row["sampler"]: row for row in figures["errors"] if row["samples"] == 256}
    square = (math.sqrt(math.pi / 8) * math.erf(math.sqrt(2))) ** 4
    sd = math.sqrt(square - (math.sqrt(math.pi) / 2 * math.erf(1)) ** 8)
    for sampler in "xoshiro", "philox", "mt19937":
        assert errors[sampler]["stderr"] == pytest.approx(sd / 16, 0.2)
    assert errors["sobol"]["true_error"] < 4 * errors["sobol"]["stderr"] < 4 * sd / 16
    midpoints = sum(math.exp(-((i + 0.5) / 4) ** 2) for i in range(4)) / 4
    exact = math.sqrt(math.pi) / 2 * math.erf(1)
    assert errors["grid"]["true_error"] == pytest.approx(midpoints ** 4 - exact ** 4, 0.01)
    assert errors["grid"]["stderr"] is None

    page = (ulam.folder / "bench.html").read_text()
    assert page.count("<svg") == 3 and page.count("<table") == 3 and "nan" not in page


def test_it_takes_a_job_and_says_what_it_left_out(ulam, monkeypatch):
    monkeypatch.setenv("PATH", "")
    done = ulam("bench", "-", *QUICK, "--device", "cpu", "--threads", 1, "--csv", "--report", "bench.html",
                job=WALK)
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert done.returncode == 0 and {row["table"] for row in rows} == {"devices", "scaling", "errors"}
    assert {row["output"] for row in rows if row["table"] == "errors"} == {"x"}
    assert "`grid` is left out" in done.stderr and "cannot run mpirun" in done.stderr
    assert "&lt;b&gt;walk" in (ulam.folder / "bench.html").read_text()


def test_it_refuses_what_it_cannot_measure(ulam):
    assert "`nothing`" in ulam.refusal("bench", "-", job={"model": "output y = nothing"})
    assert "--seconds" in ulam.refusal("bench", "--seconds", "soon")
    assert "cannot write" in ulam.refusal("bench", "--report", "no/such/folder.html")
    assert "abacus" in ulam.refusal("bench", "--device", "abacus")
    failing = ulam("bench", "-", "--device", "cpu", job={"model": "z ~ normal(0, 1); output y = log(z)"})
    assert (failing.returncode, failing.stdout) == (1, "") and "log" in failing.stderr
