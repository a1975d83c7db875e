"""The examples of users' code, and every feature of a job on top of it."""
import json
import shutil
import subprocess

import pytest

from tests.conftest import ROOT
from tests.extern.conftest import build_library, job_calling, script

EXAMPLE = ROOT / "examples/extern"

SOLVER_AS_A_MODEL = """
speed = 0; drift = 0; force = 0; peak_force = 0; peak_drift = 0; push = load
for i in 1..500 {
    speed += 2e-4 / mass * (push - force); drift += 2e-4 * speed
    force = min(force + stiffness * 2e-4 * speed, 1e5); push *= 0.998
    peak_force = max(peak_force, force); peak_drift = max(peak_drift, drift)
}
force = peak_force; drift = peak_drift
"""


def build_example(language, folder):
    path = folder / f"lib{language}.so"
    if language == "python":
        return f"cmd:{EXAMPLE / 'solver.py'}"
    if language == "rust":
        if not shutil.which("rustc"):
            pytest.skip("there is no rustc")
        subprocess.run(["rustc", "-O", "--crate-type=cdylib", "-o", path, EXAMPLE / "solver.rs"], check=True)
        return path
    compiler, source = {"c": ("cc", "solver.c"), "c++": ("g++", "solver.c"),
                        "fortran": ("gfortran", "solver.f90")}[language]
    return build_library(path, EXAMPLE / source, compiler=compiler)


@pytest.mark.parametrize("language", ["c", "c++", "fortran", "rust", "python"])
def test_each_example_gives_what_the_same_solver_gives_as_a_model(ulam, language):
    job = {**json.loads((EXAMPLE / "frame.json").read_text()), "sampler": "sobol", "samples": 512}
    ours = ulam.result(job, "--extern", f"solver={build_example(language, ulam.folder)}")["outputs"]
    lines = [SOLVER_AS_A_MODEL if "= solver(" in line else line for line in job["model"][1:]]
    for name, output in ulam.result({**job, "model": lines})["outputs"].items():
        assert output["sd"] > 0
        for figure in "mean", "sd":
            assert ours[name][figure] == pytest.approx(output[figure], rel=1e-12)


def test_the_example_runs_as_it_is(ulam):
    result = ulam.result(EXAMPLE / "frame.json", "--extern", f"solver={build_example('c', ulam.folder)}")
    assert (result["samples"], result["warnings"]) == (10000, [])
    assert [worker["kind"] for worker in result["workers"]] == ["extern"]


@pytest.mark.parametrize("sampler", ["xoshiro", "philox", "mt19937", "sobol", "grid"])
def test_every_sampler_gives_one_digest_however_it_is_called(ulam, library, sampler):
    job = job_calling("twice", sampler=sampler, quantiles=[0.25])
    command = script(ulam.folder, "print(2 * x[0])")
    ways = [(library, "--threads", 1), (library, "--threads", 5), (library, "--device", "interpreter"),
            (command,)]
    first, *others = [ulam.result(job, f"--extern=twice={code}", *words) for code, *words in ways]
    assert {other["digest"] for other in others} == {first["digest"]}
    assert first["outputs"]["y"]["mean"] == pytest.approx(1, abs=0.05)
    assert first["outputs"]["y"]["quantiles"]["0.25"] == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("arithmetic", ["f64", "f32"])
def test_other_arithmetics(ulam, library, arithmetic):
    y = ulam.result(job_calling("twice", arithmetic=arithmetic), f"--extern=twice={library}")["outputs"]["y"]
    assert y["mean"] == pytest.approx(1, abs=5 * y["stderr"])


def test_quantiles_and_coverage_of_a_long_job(ulam, library):
    job = {"model": "extern twice(x) -> y; z ~ normal(0, 1); output y = twice(z)", "samples": 2**18,
           "sampler": "sobol", "quantiles": [0.001, 0.975], "coverage": 0.95}
    y = ulam.result(job, f"--extern=twice={library}")["outputs"]["y"]
    assert list(y["quantiles"].values()) == pytest.approx([-6.180465, 3.919928], rel=5e-3)
    assert y["symmetric"] == pytest.approx([-3.919928, 3.919928], rel=2e-3)


@pytest.mark.parametrize("sampler", ["xoshiro", "sobol"])
def test_sensitivity(ulam, library, sampler):
    job = {"model": "extern twice(x) -> y; a ~ normal(0, 1); b ~ normal(0, 1); output y = twice(a) + b",
           "sensitivity": True, "sampler": sampler, "samples": 2**15}
    y = ulam.result(job, f"--extern=twice={library}")["outputs"]["y"]
    for kind in "first_order", "total":
        assert y[kind] == pytest.approx({"a": 0.8, "b": 0.2}, abs=0.03)


def test_a_sweep_and_a_tolerance(ulam, library):
    job = {"model": "extern twice(x) -> y; u ~ uniform(0, k); output y = twice(u)", "sweep": {"k": [1, 10]},
           "tolerance": {"relative": 0.01}}
    result, again = [ulam.result(job, f"--extern=twice={library}", "--threads", n) for n in (1, 4)]
    assert (result["stopped_by"], result["digest"]) == ("tolerance", again["digest"])
    small, large = [point["outputs"]["y"]["mean"] for point in result["points"]]
    assert (small, large) == (pytest.approx(1, abs=0.03), pytest.approx(10 * small))


def test_two_externs_with_arrays_in_a_loop(ulam, library):
    job = {"model": ["extern twice(x) -> y", "extern ends(v[3], m[2, 2]) -> (first, rest[2])",
                     "n ~ integer(0, 3); s = 1", "for i in 1..n { s = twice(s) }",
                     "a, b = ends([s, 5, 6], [[7, 8], [9, 10]])", "output gap = a - 2^n", "output b = b"],
           "samples": 500}
    command = script(ulam.folder, "print(x[0], x[2], x[4], sep=',')")
    outputs = ulam.result(job, f"--extern=twice={library}", f"--extern=ends={command}")["outputs"]
    assert [(output["mean"], output["sd"]) for output in outputs.values()] == [(0, 0), (6, 0), (8, 0)]


def test_what_a_library_prints_stays_out_of_the_data(ulam, library):
    done = ulam("run", "-", "--json", f"--extern=chatty={library}", job=job_calling("chatty", samples=10))
    assert json.loads(done.stdout)["samples"] == 10 and "step done" in done.stderr


def test_slow_samples_run_side_by_side(ulam):
    """No process answers until all six have a call."""
    (ulam.folder / "here").mkdir()
    command = script(ulam.folder, "open(f'here/{os.getpid()}', 'w')\n"
                                  "while len(os.listdir('here')) < 6: time.sleep(0.01)\nprint(x[0])")
    job = {"model": "extern f(x) -> y; u ~ uniform(0, 1); output y = f(u) > 0.5", "samples": 6,
           "extern_seconds": 60}
    assert ulam.result(job, f"--extern=f={command}", "--threads", 6)["samples"] == 6


def test_a_program_sees_the_end_of_its_input_and_no_secret(ulam, monkeypatch):
    monkeypatch.setenv("ULAM_TOKEN", "secret")
    (ulam.folder / "solver.sh").write_text('while read x; do echo $x; done; echo "[$ULAM_TOKEN]" > left\n')
    ulam.result(job_calling("f", samples=5), "--extern=f=cmd:sh solver.sh", "--threads", 1)
    assert (ulam.folder / "left").read_text() == "[]\n"


def test_the_version_is_that_of_the_contents(ulam, library, other_version):
    shutil.copy(library, ulam.folder / "copy.so")
    first, copy, other = [ulam.result(job_calling("twice"), f"--extern=twice={code}")["extern_versions"]
                          for code in (library, "copy.so", other_version)]
    assert first == copy != other
    assert first["twice"] in ulam("run", "-", "--extern=twice=copy.so", job=job_calling("twice")).stdout
    assert first["twice"] in ulam.json("devices", "--extern=twice=copy.so")[0]["description"]
    ulam.result(job_calling("twice"), "--extern=twice=copy.so", "--report", "report.html")
    assert f"twice (version {first['twice']})" in (ulam.folder / "report.html").read_text()
    pinned = job_calling("twice", extern_versions=other)
    assert f"needs version {other['twice']}" in ulam.refusal("run", "-", "--extern=twice=copy.so", job=pinned)


def test_a_stored_job_goes_on_with_its_own_version_only(ulam, library, other_version):
    job = job_calling("twice")
    ulam.result(job, "--db", "job.db", f"--extern=twice={library}")
    more = ["--db", "job.db", "--samples", 5000]
    assert "extern_versions" in ulam.refusal("run", "-", *more, f"--extern=twice={other_version}", job=job)
    assert (ulam.result(job, *more, f"--extern=twice={library}")["digest"]
            == ulam.result(job, "--samples", 5000, f"--extern=twice={library}")["digest"])


@pytest.mark.parametrize("words, message", [
    ([], "provide it with --extern twice="),
    (["--extern=twice"], "NAME=LIBRARY or NAME=cmd:COMMAND"),
    (["--extern=twice=missing.so"], "there is no file missing.so"),
    (["--extern=twice=text"], "a program or a script goes after `cmd:`"),
    (["--extern=twice=cmd:./text"], "make it executable"),
    (["--extern=twice=cmd:no-such-program"], "there is no program"),
    (["--extern=absent={}"], "undefined symbol: absent"),
    (["--extern=twice={}", "--extern=twice={}"], "given twice"),
    (["--extern=twice={}", "--device", "mailbox"], "cannot call externs"),
])
def test_options_that_cannot_work_are_refused(ulam, library, words, message):
    (ulam.folder / "text").write_text("print(1)\n")
    words = [word.format(library) for word in words]
    assert message in ulam.refusal("run", "-", *words, job=job_calling("twice"))


@pytest.mark.parametrize("keys, message", [
    ({"extern_seconds": 0}, '"extern_seconds" must be'),
    ({"extern_versions": {"twice": "v2"}}, 'the version of "twice"'),
    ({"extern_versions": {"other": "0" * 16}}, "declares no such extern"),
    ({"arithmetic": "fixed"}, "works on floats"),
])
def test_keys_that_cannot_work_are_refused(ulam, keys, message):
    assert message in ulam.refusal("check", "-", job=job_calling("twice", **keys))
