"""The command line as a user meets it: help, job files, overrides, formats and mistakes."""
import contextlib
import csv
import fcntl
import json
import os
import pty
import re
import signal
import struct
import subprocess
import termios

import pytest

JOB = {"params": {"scale": 2}, "model": ["σ ~ normal(0, 1)", "output y = scale * σ"], "samples": 1000}


def test_every_command_has_help(ulam):
    listing = ulam("--help")
    commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?) ", listing.stdout.split("Commands:")[1], re.MULTILINE)
    assert listing.returncode == 0 and {"run", "check", "replay", "devices"} <= set(commands)
    for command in commands:
        page = ulam(*command.split(), "--help")
        assert page.returncode == 0 and f"ulam {command}" in page.stdout
        assert ulam("help", command).stdout == page.stdout


def test_version(ulam):
    assert re.fullmatch(r"ulam \d+\.\d+\.\d+ \(numerics \d+\)\n", ulam("--version").stdout)


@pytest.mark.parametrize("words, message", [
    ([], "Usage:"),
    (["chekc"], 'did you mean "check"?'),
    (["check"], "missing JOB"),
    (["check", "-", "more"], 'unexpected argument "more"'),
    (["check", "absent.json"], "absent.json: No such file"),
    (["check", "."], ".: Is a directory"),
    (["check", "/dev/zero"], "larger than the limit"),
    (["check", "-", "--smaples=5"], 'did you mean "--samples"?'),
    (["check", "-", "--samples"], "--samples"),
    (["check", "-", "--samples", "1.5"], "--samples: "),
    (["check", "-", "--seed", "-1"], "--seed: "),
    (["check", "-", "--sampler", "dice"], "--sampler: "),
    (["check", "-", "--json", "--csv"], "not both"),
    (["check", "-", "--set", "scale"], "NAME=VALUE"),
    (["check", "-", "--set", "scale=1,5"], 'not "1,5"'),
    (["check", "-", "--set", "scale=[1,"], "not a JSON array"),
    (["check", "-", "--set", "scale=@data.csv"], "data.csv: No such file"),
    (["check", "-", "--set", "scael=3"], 'did you mean "scale"?'),
    (["run", "-", "--threads", "0"], "--threads must be"),
    (["run", "-", "--device", "abacus"], "abacus"),
    (["run", "-", "--png", "a.png"], '"image"'),
    (["run", "-", "--report", "absent/a.html"], "cannot write absent/a.html"),
    (["run", "-", "--report", "."], "Is a directory"),
    (["replay", "-"], "--sample N"),
    (["replay", "-", "--sample", "0", "--seed", "random"], "--seed"),
])
def test_mistakes_are_named(ulam, words, message):
    assert message in ulam.refusal(*words, job=JOB)


def test_a_reference_must_name_an_output(ulam):
    job = {"model": ["x[2] ~ uniform(0, 1)", "output area = x"], "reference": {"area": 0.5}}
    assert 'did you mean "area[1]"?' in ulam.refusal("check", "-", job=job)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them_give_one_digest(ulam, encoding):
    texts = {"my job.json": json.dumps(JOB, indent="\t", ensure_ascii=False),
             "modèle.ULAM": "\n".join(JOB["model"])}
    for name, text in texts.items():
        (ulam.folder / name).write_bytes((text + "\n").replace("\n", "\r\n").encode(encoding))
    digest = ulam.result(JOB)["digest"]
    assert ulam.result("my job.json")["digest"] == digest
    assert ulam.result("modèle.ULAM", "--set", "scale=2", "--samples", "1e3")["digest"] == digest


def test_options_override_the_file(ulam):
    overridden = ulam.result(JOB, "--samples", "2e3", "--seed", "7", "--sampler", "Xoshiro",
                             "--set", "scale = .5")
    written = ulam.result({**JOB, "samples": "2000", "seed": 7, "params": {"scale": 0.5}})
    assert (overridden["samples"], overridden["seed"], overridden["digest"]) == (2000, 7, written["digest"])
    assert overridden["digest"] != ulam.result(JOB)["digest"]


def test_set_takes_vectors_and_matrices(ulam):
    job = {"model": ["output a = v[2]", "output b = μ[2, 1]"]}
    outputs = ulam.result(job, "--set", "v=[1, -2.5]", "--set", "μ=[[1,2,3],[4,5,6]]")["outputs"]
    assert (outputs["a"]["mean"], outputs["b"]["mean"]) == (-2.5, 4)


def test_a_random_seed_is_named_and_repeats_the_run(ulam):
    first, second = (ulam.result(JOB, "--seed", "random") for _ in range(2))
    assert first["digest"] != second["digest"]
    assert ulam.result(JOB, "--seed", first["seed"])["digest"] == first["digest"]


def test_the_three_formats_agree(ulam):
    result = ulam.result(JOB)
    output = result["outputs"]["y"]
    [row] = csv.DictReader(ulam("run", "-", "--csv", job=JOB).stdout.splitlines())
    assert [float(row[key]) for key in ("mean", "low", "high")] == [output["mean"], *output["interval"]]
    table = ulam("run", "-", job=JOB)
    assert f" {output['mean']:.3f} " in table.stdout and result["digest"] in table.stdout
    assert table.stderr == ""


def test_warnings_stay_off_standard_output(ulam):
    process = ulam("run", "-", "--csv", "--samples", 1, job=JOB)
    assert len(process.stdout.splitlines()) == 2 and "warning: y: one sample" in process.stderr


@pytest.mark.parametrize("keys", [{"name": "\x1b[2J"}, {"\x1b[2J": 1}, {"model": "output y = nil # \x1b[2J"}])
def test_a_job_cannot_drive_the_terminal(ulam, keys):
    process = ulam("run", "-", job={**JOB, **keys})
    assert "[2J" in process.stdout + process.stderr and "\x1b" not in process.stdout + process.stderr


@pytest.mark.parametrize("words", [["--version"], ["run", "--help"], ["run", "-"], ["run", "-", "--json"]])
def test_lost_output_is_a_failure(ulam, words):
    with open("/dev/full", "w") as full:
        process = subprocess.run(ulam.command(*words), input=json.dumps(JOB), stdout=full,
                                 stderr=subprocess.PIPE, text=True)
    assert process.returncode == 1 and "cannot write to standard output" in process.stderr


def test_check_lists_the_inputs_with_their_mean_and_sd(ulam):
    job = {"sweep": {"k": [3, 4]}, "model": [
        "R ~ lognormal(mean=3e6, sd=3e5)", "u[2] ~ uniform(0, k)", "many[1000] ~ normal(1e12, 2)",
        "hit ~ bernoulli(0.25)", "output y = R * u[1]"]}
    rows = {row["name"]: (row["mean"], row["sd"]) for row in ulam.json("check", "-", job=job)
            if row["kind"] == "input"}
    truths = {"R": (3e6, 3e5), "u[1]": (1.5, 0.866), "u[2]": (1.5, 0.866), "many[1]": (1e12, 2),
              "hit": (0.25, 0.433)}
    assert list(rows) == list(truths)
    for name, (mean, sd) in truths.items():
        assert rows[name] == pytest.approx((mean, sd), rel=0, abs=0.05 * sd)
    assert "first (at k = 3)" in ulam("check", "-", job=job).stdout


def test_check_shows_inputs_as_drawn_wherever_they_are(ulam):
    job = {"model": ["fn noise() { w ~ uniform(0, 6); return w }", "z ~ normal(0, 1)", "t = 0",
                     "while t < log(z) { step ~ exponential(mean=2); t += step + noise() }", "output y = t"]}
    means = {row["name"]: row["mean"] for row in ulam.json("check", "-", job=job) if row["kind"] == "input"}
    assert means == pytest.approx({"z": 0, "step": 2, "w": 3}, abs=0.05)


def test_check_lists_the_outputs(ulam):
    job = {"model": ["z ~ normal(0, 1)", "output a = z", "output b = z > 0", "output c = 1"], "samples": 4e18}
    assert [(row["name"], row["kind"]) for row in ulam.json("check", "-", job=job)] == [
        ("z", "input"), ("a", "output"), ("b", "yes/no output"), ("c", "constant output")]
    assert ulam.json("check", "-", job={"model": "output c = 1"}) == [
        {"name": "c", "kind": "constant output"}]


def test_replay_shows_every_variable(ulam):
    job = {"model": ["u[2] ~ uniform(0, 1)", "total = u[1] + u[2]", "output y = 2 * total"]}
    replay = ulam.json("replay", "-", "--sample", "1e15", job=job)
    assert replay["outputs"]["y"] == 2 * replay["variables"]["total"] == 2 * sum(replay["inputs"]["u"])
    rows = [line.split() for line in ulam("replay", "-", "--sample", "1e15", job=job).stdout.splitlines()]
    assert ["u[2]", "input", repr(replay["inputs"]["u"][1])] in rows


def test_devices_pass_their_self_test(ulam):
    verdicts = {row["device"]: row["self_test"] for row in ulam.json("devices")}
    assert verdicts["cpu"] == verdicts["interpreter"] == "passed"
    assert [row["device"] for row in ulam.json("devices", "--device", "cpu")] == ["cpu"]


def test_a_terminal_gets_a_progress_bar_that_fits_and_is_erased(ulam):
    (ulam.folder / "job.json").write_text(json.dumps({**JOB, "samples": 1e15}))
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
    process = subprocess.Popen(ulam.command("run", "job.json"), cwd=ulam.folder, stdout=subprocess.DEVNULL,
                               stderr=terminal, env={**os.environ, "TERM": "xterm"})
    os.close(terminal)
    shown = b""
    try:
        while b"+/-" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):  # Reading fails once the other end is closed.
            while True:
                shown += os.read(screen, 4096)
    finally:
        process.kill()
        process.wait()
        os.close(screen)
    *bars, last = re.findall(r"\r([^\r]*)\x1b\[K", shown.decode())
    assert all(len(bar) < 60 for bar in bars) and any(re.match(r"\[\.+\] +0%  y = ", bar) for bar in bars)
    assert last == ""
