"""The HTTP API, held against docs/openapi.yaml."""
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from urllib.parse import urlsplit

import jsonschema
import pytest
import yaml

from bench.cluster import events, wait_for

JOB = {"model": ["z ~ normal(0, 1)", "output y = exp(z)"], "samples": 100_000}
ENDLESS = {**JOB, "samples": "1e18"}


class Contract:
    """Makes requests, and checks each response against the description of its operation."""

    def __init__(self, cluster, root):
        self.cluster = cluster
        self.document = yaml.safe_load((root / "docs/openapi.yaml").read_text())
        self.operations = {(method.upper(), path): operation
                           for path, methods in self.document["paths"].items()
                           for method, operation in methods.items() if method != "parameters"}
        self.seen = set()

    def check(self, value, schema):
        jsonschema.Draft202012Validator({**schema, "components": self.document["components"]}).validate(value)

    def __call__(self, status, method, url, body=None, **headers):
        path = re.sub(r"/\d+", "/{id}", urlsplit(url).path)
        response = self.cluster.request(method, url, body, **headers)
        assert response.status == status, response.read()
        self.seen.add((method, path, status))
        described = self.operations[method, path]["responses"][str(status)]
        if "$ref" in described:
            described = self.document["components"]["responses"][described["$ref"].rpartition("/")[2]]
        kind = response.headers.get_content_type()
        schema = described["content"][kind].get("schema")
        if kind != "application/json":
            return response
        value = json.load(response)
        self.check(value, schema)
        return value


@pytest.fixture
def api(cluster, root):
    cluster.serve()
    return Contract(cluster, root)


def test_every_route_is_described(root, api):
    routes = re.findall(r'\{"([A-Z]+)", "(/[^"]*)"', (root / "coordinator/http/api.c").read_text())
    assert {(method, path.replace("#", "{id}")) for method, path in routes} == set(api.operations)


def test_every_operation_does_as_described(api, cluster, ulam):
    api(200, "GET", "/healthz", Authorization="")
    key = {"Idempotency-Key": "first"}
    assert api(201, "POST", "/v1/jobs", JOB, **key)["id"] == api(200, "POST", "/v1/jobs", JOB, **key)["id"]
    api(409, "POST", "/v1/jobs", ENDLESS, **key)
    fault = api(400, "POST", "/v1/jobs", {"model": ["x = 1", "output y = nrmal"]})
    assert (fault["line"], fault["column"]) == (2, 12)
    assert '"samples"' in api(400, "POST", "/v1/jobs", {**JOB, "sampels": 1})["error"]
    api(400, "POST", "/v1/jobs")
    assert list(events(api(200, "GET", "/v1/events?job=1")))[-1] == ("job", api(200, "GET", "/v1/jobs/1"))
    api(404, "GET", "/v1/events?job=9")
    api(400, "GET", "/v1/events?job=first")
    api(404, "GET", "/v1/jobs/9")
    assert api(200, "POST", "/v1/tables?columns=B&decimal=comma", b"a;b\n1;2.500\n")["value"] == [2500]
    assert "cell B2" in api(400, "POST", "/v1/tables", b"a;b\n1;2.500\n")["error"]

    api(201, "POST", "/v1/jobs", ENDLESS)
    for verb, state in ("pause", {"paused"}), ("resume", {"queued", "running"}), ("cancel", {"cancelled"}):
        assert api(200, "POST", f"/v1/jobs/2/{verb}")["state"] in state
        api(409, "POST", f"/v1/jobs/1/{verb}")
    assert [job["id"] for job in api(200, "GET", "/v1/jobs")] == [1, 2]
    for query, job in ("state=done", 1), ("limit=1", 2), ("before=2&limit=5", 1):
        assert [each["id"] for each in api(200, "GET", f"/v1/jobs?{query}")] == [job]
    api(400, "GET", "/v1/jobs?status=done")
    api(400, "GET", "/v1/jobs?state=finished")
    assert api(200, "POST", "/v1/jobs/1/extend", {"samples": "2e5"})["budget"] == 200_000
    api(400, "POST", "/v1/jobs/1/extend", {"sample": 5})
    api(200, "DELETE", "/v1/jobs/2")

    picture = {"model": "x ~ uniform(0, 1); y ~ uniform(0, 1); output v = x * y", "samples": 1000,
               "image": {"value": "v", "x": "x", "y": "y", "width": 8, "height": 8}}
    cluster.result(cluster.submit(picture))
    ulam.result(picture, "--png", "local.png")
    assert api(200, "GET", "/v1/jobs/3/image.png").read() == (ulam.folder / "local.png").read_bytes()
    api(404, "GET", "/v1/jobs/1/image.png")
    api(404, "GET", "/v1/jobs/2/image.png")

    history = api(200, "GET", "/v1/jobs/3/history?output=1&point=1")
    assert history[-1]["mean"] == cluster.look(3)["outputs"]["v"]["mean"]
    api(404, "GET", "/v1/jobs/3/history?output=2")
    samples = api(200, "GET", "/v1/jobs/3/samples?first=998&count=5")
    replayed = ulam.json("replay", "-", "--sample", 999, job=picture)
    assert (samples["count"], samples["outputs"]["v"][1]) == (2, replayed["outputs"]["v"])
    api(400, "GET", "/v1/jobs/3/samples?count=10001")
    assert ulam.result(api(200, "GET", "/v1/jobs/1/job.json"))["digest"] == cluster.result(1)["digest"]
    table = api(200, "GET", "/v1/jobs/3/result.csv").read().decode()
    assert table == ulam("run", "-", "--csv", job=picture).stdout
    assert cluster.look(3)["digest"].encode() in api(200, "GET", "/v1/jobs/3/report.html").read()

    assert not api(200, "GET", "/v1/access")["read_only"]
    assert api(200, "GET", "/v1/workers")
    assert b'ulam_jobs{state="cancelled"} 0' in api(200, "GET", "/metrics").read()
    assert api(200, "GET", "/v1/backup").read().startswith(b"SQLite format 3")
    assert api(201, "POST", "/v1/invitations", {"host": "::1"})["invitation"].startswith("ulam://[::1]:")
    api(400, "POST", "/v1/invitations", {"host": "two words"})
    assert len(api(200, "GET", "/v1/invitations")) == 1
    api(200, "DELETE", "/v1/invitations/1")
    api(404, "DELETE", "/v1/invitations/1")
    api(200, "DELETE", "/v1/invitations")

    assert {(method, path) for method, path, status in api.seen if status < 300} == set(api.operations)
    for method, path in set(api.operations) - {("GET", "/healthz")}:
        api(401, method, path.replace("{id}", "1"), Authorization="")
        api(403, method, path.replace("{id}", "1"), Origin="http://other.example")


def test_the_read_only_token_allows_only_looking(api, cluster):
    cluster.result(cluster.submit(JOB))
    reader = f"Bearer {api(200, 'GET', '/v1/access')['read_token']}"
    assert cluster.read("token") not in json.dumps(api(200, "GET", "/v1/access", Authorization=reader))
    for method, path in api.operations:
        is_allowed = method == "GET" and path not in ("/v1/invitations", "/v1/backup")
        status = cluster.request(method, path.replace("{id}", "1"), Authorization=reader).status
        assert (status not in (401, 403)) == is_allowed, (method, path)


def send(cluster, head, body=b""):
    """The first line of the response to a request that is written out by hand."""
    url = urlsplit(cluster.read("url"))
    with socket.create_connection((url.hostname, url.port), 60) as connection:
        connection.sendall(f"{head}\r\nHost: localhost\r\nAuthorization: Bearer {cluster.read('token')}"
                           "\r\n\r\n".encode() + body)
        return connection.makefile("rb").readline().decode()


def test_odd_requests_are_answered_and_harm_nothing(api, cluster):
    job = cluster.submit(ENDLESS)
    assert " 200 " in send(cluster, f"POST /v1/jobs/{job}/cancel HTTP/1.1")  # as `curl -X POST` sends it
    assert " 411 " in send(cluster, "POST /v1/jobs HTTP/1.1\r\nTransfer-Encoding: chunked", b"0\r\n\r\n")
    assert " 413 " in send(cluster, "POST /v1/jobs HTTP/1.1\r\nContent-Length: 99999999999")
    assert " 100 " in send(cluster, "POST /v1/jobs HTTP/1.1\r\nContent-Length: 9\r\nExpect: 100-continue")
    assert " 405 " in send(cluster, f"GET /v1/jobs/{job}/cancel HTTP/1.1")
    assert " 404 " in send(cluster, "GET /v1/jobs/1x HTTP/1.1")
    twice = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
    assert " 400 " in send(cluster, "POST /v1/jobs HTTP/1.1\r\nContent-Length: 2", b"{}" + twice)
    assert " 200 " in send(cluster, "GET /v1/jobs HTTP/1.1", twice)
    api(401, "POST", "/v1/jobs", bytes(5_000_000), Authorization="")
    padded = json.dumps(JOB).encode() + b" " * 5_000_000
    assert cluster.result(api(201, "POST", "/v1/jobs", padded)["id"])["state"] == "done"


def test_the_feed_starts_with_the_list_and_follows_every_job(api, cluster):
    cluster.result(cluster.submit(JOB))
    feed = events(api(200, "GET", "/v1/events"))
    assert next(feed) == ("jobs", api(200, "GET", "/v1/jobs"))
    job = cluster.submit(ENDLESS)
    first, second = islice((result for _, result in feed if result["samples"]), 2)
    assert first["samples"] < second["samples"]
    api.check(second, {"$ref": "#/components/schemas/Result"})
    cluster.call("POST", f"/v1/jobs/{job}/cancel")
    wait_for(lambda: next(feed)[1]["state"] == "cancelled")
    cluster.call("DELETE", f"/v1/jobs/{job}")
    assert next(feed) == ("deleted", {"id": job})


def test_a_reader_that_stalls_is_cut_off_and_the_others_go_on(api, cluster):
    stalled = api(200, "GET", "/v1/events")
    lively = api(200, "GET", "/v1/events")
    job = cluster.submit({"model": "u[2000] ~ uniform(0, 1); output y = u", "samples": 2})
    with ThreadPoolExecutor() as pool:
        heard_it_all = pool.submit(lambda: b"event: deleted\n" in lively)
        for samples in range(3, 500):
            if "cut off" in cluster.log():
                break
            cluster.call("POST", f"/v1/jobs/{job}/extend", {"samples": samples})
            cluster.result(job)
        cluster.call("DELETE", f"/v1/jobs/{job}")
    assert heard_it_all.result() and cluster.log().count("cut off") == 1
    stalled.close()
