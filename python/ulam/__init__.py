"""A client of Ulam's HTTP API. Jobs and results are plain dicts.

The functions here find the coordinator as the `ulam` command does. A `Client` can name another.
"""
from collections.abc import Iterator, Mapping
from typing import Any

from .client import Client, Error, JobFailed, Refusal, Result

__all__ = ["Client", "Error", "JobFailed", "Refusal", "Result", "result", "submit", "watch"]


def submit(job: Mapping[str, Any]) -> int:
    """Queues the job, and gives its id."""
    return Client().submit(job)


def watch(job_id: int) -> Iterator[Result]:
    """The job's estimates as they improve. The last is its result."""
    return Client().watch(job_id)


def result(job_id: int, *, wait: bool = True) -> Result:
    """The job's result, or without `wait` its estimate so far."""
    return Client().result(job_id, wait=wait)
