"""The requests."""
import json
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.client import HTTPException, HTTPResponse
from typing import Any

from .address import FileName, locate
from .encoding import encode

ENDED = ("done", "failed", "cancelled")
RETRY_SECONDS = 0.25

Result = dict[str, Any]


class Error(Exception):
    """The base of the two below. A coordinator that cannot be reached gives an OSError."""


class Refusal(Error):
    """The coordinator refused a request. `line` and `column` are those of a fault in a model."""

    def __init__(self, status: int, body: bytes) -> None:
        fields = {"error": f"the server answered with the status {status}"}
        with suppress(ValueError, TypeError):  # a proxy's page is no JSON
            fields |= json.loads(body)
        super().__init__(fields["error"])
        self.status = status
        self.line = fields.get("line")
        self.column = fields.get("column")


class JobFailed(Error):
    def __init__(self, result: Result) -> None:
        super().__init__(result["error"])
        self.result = result


class Client:
    """Of the coordinator at `url`, or of the one that runs in the directory `state`.

    What is left out comes from ULAM_URL, ULAM_TOKEN, ULAM_CERT and ULAM_STATE. While it watches a job,
    the client waits up to `patience` seconds for a coordinator that has gone away.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *,
                 certificate: FileName | None = None, state: FileName | None = None,
                 patience: float = 300) -> None:
        # Looked up for each request, as a coordinator may come back on another port.
        self._locate = partial(locate, url, token, certificate, state)
        self._patience = patience

    def submit(self, job: Mapping[str, Any]) -> int:
        """Queues the job, and gives its id."""
        return int(self._call("POST", "/v1/jobs", encode(job))["id"])

    def watch(self, job_id: int) -> Iterator[Result]:
        """The job's estimates as they improve. The last is its result."""
        deadline = -math.inf  # a coordinator that was never there is not waited for
        while True:
            was_reached = False
            try:
                for estimate in self._feed(job_id):
                    was_reached = True
                    yield estimate
                    if estimate["state"] in ENDED:
                        return
                raise ConnectionError("the coordinator closed the feed")
            except (OSError, HTTPException):
                if was_reached:
                    deadline = time.monotonic() + self._patience
                if time.monotonic() > deadline:
                    raise
            time.sleep(RETRY_SECONDS)

    def result(self, job_id: int, *, wait: bool = True) -> Result:
        """The job's result, or without `wait` its estimate so far. Raises JobFailed if it failed."""
        for latest in self.watch(job_id) if wait else [self._call("GET", f"/v1/jobs/{job_id:d}")]:
            if latest["state"] == "failed":
                raise JobFailed(latest)
        return latest

    def cancel(self, job_id: int) -> Result:
        """Ends the job, and gives its estimate so far."""
        return self._call("POST", f"/v1/jobs/{job_id:d}/cancel")

    @contextmanager
    def _request(self, method: str, route: str, body: bytes | None = None) -> Iterator[HTTPResponse]:
        address = self._locate()
        with closing(address.connect()) as connection:
            connection.request(method, address.path(route), body,
                               {"Authorization": f"Bearer {address.token}"})
            with connection.getresponse() as response:
                if response.status >= 300:
                    raise Refusal(response.status, response.read())
                yield response

    def _call(self, method: str, route: str, body: bytes | None = None) -> Result:
        with self._request(method, route, body) as response:
            return dict(json.load(response))

    def _feed(self, job_id: int) -> Iterator[Result]:
        with self._request("GET", f"/v1/events?job={job_id:d}") as response:
            event = b""
            for line in response:
                name, _, value = line.partition(b": ")
                if name == b"event":
                    event = value.strip()
                elif name == b"data" and event == b"job" and value.endswith(b"\n"):
                    yield json.loads(value)
