"""Jobs as people save and paste them: each gives the clean one's digest, or names its fault and the place."""
import json
import subprocess

import pytest

MODEL = """# a comment
x ~ normal(mean=-1.5, sd=s)
if x <= 0 {
    y = x * x - 1e-3
} else {
    y = 2 * x
}
output y
"""
JOB = {"params": {"s": 2.5}, "model": MODEL.splitlines(), "sampler": "sobol", "samples": 256}
TEXT = json.dumps(JOB, indent=4)

SAVINGS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace("\n    ", "\n\t").encode(),
}
PASTINGS = [("-", "−"), ("-", "–"), ("-", "‐"), ("-", "‑"), (" ", "\u00a0"), (" ", "\u202f"),
            (" ", " \u200e"), (" ", "\u2060\t"), ("*", "×"), ("<=", "≤"), ("~", "∼"),
            (" x", " ξ₁"), ("\n", "\u2028"), ("\n", "\v")]


@pytest.fixture
def clean(ulam):
    return ulam.result(JOB)["digest"]


def test_each_way_of_saving_a_job_or_a_model_gives_its_digest(ulam, clean):
    folder = ulam.folder / "my Prüfung (1)"
    folder.mkdir()
    for name, save in SAVINGS.items():
        (folder / "a job.json").write_bytes(save(TEXT))
        (folder / "a model.ULAM").write_bytes(save(MODEL))
        options = "--set", "s=\u00a02.5", "--sampler", "SOBOL", "--samples", 256
        assert ulam.result(folder / "a job.json")["digest"] == clean, name
        assert ulam.result(folder / "a model.ULAM", *options)["digest"] == clean, name


def test_a_pasted_model_gives_the_typed_ones_digest(ulam, clean):
    for typed, pasted in PASTINGS:
        model = MODEL.replace("\nx", "\n x").replace(typed, pasted)
        assert ulam.result({**JOB, "model": model, "sampler": " Sobol\u00a0"})["digest"] == clean, pasted


def test_a_decimal_comma_locale_changes_nothing(ulam, clean, monkeypatch):
    printed = ulam("run", "-", "--csv", job=JOB).stdout
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", ulam.folder / "de_DE"], check=True)
    monkeypatch.setenv("LOCPATH", str(ulam.folder))
    monkeypatch.setenv("LC_ALL", "de_DE")
    assert subprocess.check_output(["locale", "decimal_point"], text=True) == ",\n"
    assert ulam.result(JOB, "--set", "s=2.5")["digest"] == clean
    assert ulam("run", "-", "--csv", job=JOB).stdout == printed


MICRO, MU = "\u00b5", "\u03bc"
GREEK = {"model": f"{MICRO} ~ uniform(0, 1); x₁ ~ uniform(0, 1); output Ω₁ = {MICRO} * x₁ * {MICRO}s",
         "params": {f"{MICRO}s": 1}, "samples": 1000}


@pytest.mark.parametrize("keys, field", [
    ({"reference": {"Ω₁": 0.25}}, "true_error"),
    ({"histogram": {"Ω₁": {"min": 0, "max": 1}}}, "histogram"),
    ({"tolerance": {"absolute": 1, "outputs": ["Ω₁"]}}, "mean"),
    ({"image": {"value": "Ω₁", "x": MICRO, "y": "x₁", "width": 2, "height": 2}}, "mean")])
def test_a_name_means_the_same_in_the_model_and_in_every_key(ulam, keys, field):
    assert field in ulam.result({**GREEK, **keys})["outputs"]["Ω1"]


def test_a_param_is_set_or_swept_in_either_spelling(ulam):
    doubled = ulam.result({**GREEK, "params": {f"{MU}s": 2}})
    for spelling in MICRO, MU:
        assert ulam.result(GREEK, "--set", f"{spelling}s=2")["digest"] == doubled["digest"]
        point, = ulam.result({**GREEK, "sweep": {f"{spelling}s": [2]}})["points"]
        assert point["outputs"] == doubled["outputs"]
    assert "twice" in ulam.refusal("run", "-", job={**GREEK, "params": {f"{MICRO}s": 1, f"{MU}s": 2}})


@pytest.mark.parametrize("typed, pasted, place, cause", [
    ("2.5", "2,5", "line 3", "a number has no comma"),
    ("2.5", '"2,5"', 'param "s"', "a number has no comma"),
    ("2.5", '"10²"', 'param "s"', "must be a number"),
    ("2.5", "−2.5", "line 3", "plain minus"),
    ("2.5", ".5", "line 3", "write 0.5"),
    ("2.5", "NaN", "line 3", "finite"),
    ("256", "1_024", "line 16", "nothing between"),
    ("256", "1 024", "line 16", "nothing between"),
    ("256", "True", "line 16", "lower case"),
    ('"sobol"', "“sobol”", "line 15", "straight double quotes"),
    ('"sobol"', "'sobol'", "line 15", "straight double quotes"),
    ('"sobol",', '"sobol"', "line 16", "comma is missing"),
    ('"samples"', "samples", "line 16", "double quotes"),
    ("    ", "\u00a0", "line 2", "no-break space"),
    ("{", "// my job\n{", "line 1", "no comments"),
    ("{", "```json\n{", "line 1", "backticks"),
    ("output y", "output\ty", "line 13", "write a tab"),
    ("-1.5", "-1,5", "line 2, column 20", "decimal comma"),
    ("1e-3", "0,001", "line 4", "a number has no comma")])
def test_what_is_not_json_or_could_be_misread_is_explained(ulam, typed, pasted, place, cause):
    refusal = ulam.refusal("run", "-", job=TEXT.replace(typed, pasted, 1))
    assert place in refusal and cause in refusal


def test_a_legacy_encoding_is_refused_at_its_line(ulam):
    (ulam.folder / "m.ulam").write_bytes("x = 1\noutput µ = x".encode("cp1252"))
    assert "line 2 is not UTF-8" in ulam.refusal("run", "m.ulam")
