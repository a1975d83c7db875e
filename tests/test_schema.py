"""docs/job.schema.json, held against the program."""
import json
import re

import jsonschema
import pytest


@pytest.fixture
def schema(root):
    return json.loads((root / "docs/job.schema.json").read_text())


def test_it_has_the_keys_of_the_program_and_the_manual(schema, root):
    read = re.findall(r'^    \{"([$\w]+)", read_', (root / "proto/job_keys.c").read_text(), re.M)
    table = (root / "docs/jobs.md").read_text().partition("## Keys")[2].partition("\n\nAny")[0]
    documented = re.findall(r"`([$\w]+)`", " ".join(re.findall(r"^\| ([^|]*)", table, re.M)))
    assert set(schema["properties"]) == set(read) == set(documented)


def test_it_takes_every_job_in_the_repository(schema, root):
    jobs = [json.loads(path.read_text()) for path in (*root.glob("examples/**/*.json"),
                                                      *root.glob("bench/jobs/*.json"))]
    jobs += [json.loads(path.read_text())["job"] for path in root.glob("tests/problems/*.json")]
    for job in jobs:
        jsonschema.validate(job, schema)


@pytest.mark.parametrize("keys", [{"sample": 1}, {"sampler": "sobel"}, {"samples": 0}, {"quantiles": [95]},
                                  {"tolerance": {"relativ": 0.1}}, {"image": {"value": "y"}}])
def test_it_refuses_what_the_program_refuses(schema, ulam, keys):
    job = {"model": "x ~ uniform(0, 1); output y = x", **keys}
    assert ulam.refusal("check", "-", job=job)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(job, schema)


def test_a_job_may_name_it(ulam):
    job = {"model": "x ~ uniform(0, 1); output y = x", "samples": 100}
    assert ulam.result({"$schema": "job.schema.json", **job})["digest"] == ulam.result(job)["digest"]
