"""Random jobs, orders and kills, all at once. Every job that is left ends as `ulam run` has it."""
import os
import random
import time
from pathlib import Path
from statistics import median

import pytest

MODELS = [
    "x ~ uniform(0, 1); output hit = x < 0.3",
    "z ~ normal(0, 1); output y = exp(z)",
    "z ~ normal(0, 1); output y = log(z + 5)",  # fails after a few million samples
]
EXTRAS = [{}, {}, {"quantiles": [0.5]}, {"arithmetic": "f32"}, {"sampler": "philox"}]


class Chaos:
    def __init__(self, cluster, seed):
        self.cluster = cluster
        self.random = random.Random(seed)
        self.server = cluster.serve("--no-worker")
        self.invitation = cluster.invite()
        self.workers = [self.new_worker(), self.new_worker()]
        self.jobs = {}
        self.readers = []
        self.submit()

    def new_worker(self):
        return self.cluster.worker("worker", "--threads", 1, invitation=self.invitation)

    def order(self, job, verb, body=None):
        with self.cluster.request("POST", f"/v1/jobs/{job}/{verb}", body) as response:
            assert response.status in (200, 409), response.read()

    def submit(self):
        job = {"model": self.random.choice(MODELS), "samples": int(10 ** self.random.uniform(0, 8.3)),
               "seed": self.random.randrange(1000), **self.random.choice(EXTRAS)}
        self.jobs[self.cluster.submit(job)] = job

    def steer(self):
        self.order(self.random.choice(list(self.jobs)), self.random.choice(["pause", "resume", "cancel"]))

    def extend(self):
        number, job = self.random.choice(list(self.jobs.items()))
        job["samples"] += self.random.randrange(10_000_000)
        self.order(number, "extend", {"samples": job["samples"]})

    def delete(self):
        self.submit()
        number = self.random.choice(list(self.jobs))
        self.cluster.call("DELETE", f"/v1/jobs/{number}")
        del self.jobs[number]

    def read(self):
        query = self.random.choice(["", f"?job={self.random.choice(list(self.jobs))}"])
        self.readers = [self.cluster.request("GET", f"/v1/events{query}"), *self.readers[:3]]

    def replace_worker(self):
        worker = self.workers.pop(0)
        self.random.choice([worker.kill, worker.terminate])()
        self.workers.append(self.new_worker())

    def restart(self):
        self.random.choice([self.server.kill, self.server.terminate])()
        assert self.server.wait(60) in (0, -9), self.cluster.log()
        self.server = self.cluster.serve("--no-worker")

    def step(self, restarts=True):
        deeds = {self.submit: 4, self.steer: 6, self.extend: 4, self.delete: 1, self.read: 2,
                 self.replace_worker: 1, self.restart: 0.5 * restarts}
        self.random.choices(list(deeds), list(deeds.values()))[0]()
        time.sleep(self.random.uniform(0, 0.05))

    def settle(self, ulam):
        """Brings every job to its end, and checks it."""
        assert [job["id"] for job in self.cluster.ask("jobs")] == sorted(self.jobs)
        for number, job in self.jobs.items():
            self.order(number, "resume")
            self.cluster.result(number)
            self.order(number, "extend", {"samples": job["samples"]})  # revives one that was cancelled
            there = self.cluster.result(number)
            here = ulam.result(job, status=int(there["state"] == "failed"))
            assert (there["digest"], there.get("error")) == (here["digest"], here.get("error"))

    def start_afresh(self):
        while self.jobs:
            self.cluster.call("DELETE", f"/v1/jobs/{self.jobs.popitem()[0]}")
        self.submit()


@pytest.fixture
def chaos(cluster):
    return Chaos(cluster, int(os.environ.get("ULAM_CHAOS_SEED", 1)))


@pytest.mark.parametrize("steps", [80, pytest.param(1500, marks=pytest.mark.long)])
def test_jobs_come_through_chaos(chaos, ulam, steps):
    for _ in range(steps):
        chaos.step()
    chaos.settle(ulam)


def use_of(name, process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return {f"{name} kB": int(status.partition("RssAnon:")[2].split()[0]),
            f"{name} descriptors": len(os.listdir(f"/proc/{process.pid}/fd"))}


@pytest.mark.long
def test_twenty_minutes_of_chaos_leave_nothing_behind(chaos, cluster, ulam):
    """The coordinator is killed only in the first quarter, and one worker never, so that a leak adds up."""
    veteran, start, uses = chaos.new_worker(), time.monotonic(), []
    while (minutes := (time.monotonic() - start) / 60) < 20:
        for _ in range(80):
            chaos.step(restarts=minutes < 5)
        chaos.settle(ulam)
        chaos.start_afresh()
        if minutes > 7:
            stored = sum(path.stat().st_size for path in cluster.state.glob("ulam.db*")) // 1000
            uses.append({**use_of("coordinator", chaos.server), **use_of("worker", veteran),
                         "stored kB": stored})
    third = len(uses) // 3
    for what in uses[0]:
        early, late = (median(use[what] for use in part) for part in (uses[:third], uses[-third:]))
        print(f"{what}: {early} early and {late} late, over {len(uses)} rounds")
        assert late <= 1.1 * early + 2, what
