"""`--set NAME=@FILE`, end to end. sheet_test.c has the ways in which a table can be saved."""
import base64
import json
import struct

import pytest

JOB = {"model": "x ~ empirical(paid); output x", "samples": 1000}
GERMAN = "\ufeffSchäden 2024;\r\n;\r\nNr.;Betrag: netto\r\n1;1.234,50 €\r\n2;-7,00 €\r\nSumme;1.227,50 €\r\n"


def digest(ulam, paid):
    return ulam.result({**JOB, "params": {"paid": paid}})["digest"]


def test_a_saved_sheet_gives_the_digest_of_its_numbers_and_says_what_was_read(ulam):
    (ulam.folder / "10:30 my claims.csv").write_text(GERMAN)
    run = ulam("run", "-", "--json", "--set", "paid=@10:30 my claims.csv:betrag: NETTO", job=JOB)
    assert json.loads(run.stdout)["digest"] == digest(ulam, [1234.5, -7])
    assert 'paid is a vector of 2 from B4 to B5, under "Betrag: netto"' in run.stderr


def test_a_fault_names_the_file_and_the_cell(ulam):
    (ulam.folder / "t.csv").write_text("a;b\nx;1.234\n")
    assert 't.csv: cell B2, "1.234"' in ulam.refusal("run", "-", "--set", "paid=@t.csv", job=JOB)
    assert "u.csv: No such file" in ulam.refusal("run", "-", "--set", "paid=@u.csv:b", job=JOB)
    assert "--set NAME=@FILE" in ulam.refusal("run", "-", job={**JOB, "params": {"paid": "@t.csv"}})
    assert ulam.result(JOB, "--set", "paid=@t.csv", "--decimal", "comma")["digest"] == digest(ulam, [1234])


def test_a_long_table_is_sent_packed_and_keeps_its_bits(ulam, cluster):
    values = [1 / (i + 3) for i in range(20_000)]
    (ulam.folder / "long.csv").write_text("\n".join(map(repr, values)))
    cluster.serve()
    result = cluster.ask("submit", "-", "--wait", "--set", f"paid=@{ulam.folder}/long.csv", job=JOB)
    assert result["digest"] == digest(ulam, values)
    packed = cluster.call("GET", "/v1/jobs/1/job.json")["params"]["paid"]
    assert packed["shape"] == [20_000]
    assert list(struct.unpack("<20000d", base64.b64decode(packed["float64"]))) == values


@pytest.mark.parametrize("shape, numbers, cause", [
    ([3], [1, 2], "must be 24 bytes"), ([2], [1, float("nan")], "element 2"), ([], [1], '"shape"'),
    ([10**6, 2], [1], "past the limit")])
def test_a_bad_packed_array_is_refused(ulam, shape, numbers, cause):
    text = base64.b64encode(struct.pack(f"<{len(numbers)}d", *numbers)).decode()
    params = {"paid": {"shape": shape, "float64": text}}
    assert cause in ulam.refusal("run", "-", job={**JOB, "params": params})
