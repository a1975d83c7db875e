"""Random jobs, orders and kills, all at once. Every job that is left ends as `ulam run` has it."""
import os
import random
import time

import pytest

MODELS = [
    "x ~ uniform(0, 1); output hit = x < 0.3",
    "z ~ normal(0, 1); output y = exp(z)",
    "z ~ normal(0, 1); output y = log(z + 5)",  # fails after a few million samples
]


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
        job = {"model": self.random.choice(MODELS), "samples": int(10 ** self.random.uniform(0, 8.3))}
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

    def step(self):
        deeds = {self.submit: 4, self.steer: 6, self.extend: 4, self.delete: 1, self.read: 2,
                 self.replace_worker: 1, self.restart: 0.5}
        self.random.choices(list(deeds), list(deeds.values()))[0]()
        time.sleep(self.random.uniform(0, 0.05))


@pytest.mark.parametrize("steps", [80, pytest.param(1500, marks=pytest.mark.long)])
def test_jobs_come_through_chaos(cluster, ulam, steps):
    chaos = Chaos(cluster, int(os.environ.get("ULAM_CHAOS_SEED", 1)))
    for _ in range(steps):
        chaos.step()
    assert [job["id"] for job in cluster.ask("jobs")] == sorted(chaos.jobs)
    for number, job in chaos.jobs.items():
        chaos.order(number, "resume")
        cluster.result(number)
        chaos.order(number, "extend", {"samples": job["samples"]})  # revives one that was cancelled
        there = cluster.result(number)
        here = ulam.result(job, status=int(there["state"] == "failed"))
        assert (there["digest"], there.get("error")) == (here["digest"], here.get("error"))
