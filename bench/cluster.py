"""A coordinator and its workers as real processes, for tests and benchmarks."""
import http.client
import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

MPIRUN = ("mpirun", "--allow-run-as-root", "--oversubscribe",
          "--mca", "oob_tcp_if_include", "lo", "--mca", "btl", "self,vader")

Found = TypeVar("Found")
Process = subprocess.Popen[bytes]


def wait_for(look: Callable[[], Found | None], seconds: float = 60) -> Found:
    """The first true value that `look` gives."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing came of {look} in {seconds} s")
        time.sleep(0.02)
    return found


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / 100


def command_lines() -> str:
    """Those of every process, as any user could read them."""
    return subprocess.run(["ps", "-eww", "-o", "args"], capture_output=True, text=True, check=True).stdout


def share_of(name: str, result: Any) -> int:
    return sum(worker["samples"] for worker in result["workers"] if worker["name"] == name)


def events(response: http.client.HTTPResponse) -> Iterator[tuple[str, Any]]:
    """The name and data of each event in a feed."""
    name = ""
    for line in response:
        field, _, value = line.decode().rstrip("\n").partition(": ")
        if field == "event":
            name = value
        elif field == "data":
            yield name, json.loads(value)


class Cluster:
    """Logs and state go in `folder`. `within` is a command, such as nsenter, to run `ulam` under."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary = binary
        self.folder = folder
        self.state = folder / "state"
        self.within: Sequence[str] = ()
        self.processes: list[Process] = []

    def close(self) -> None:
        for process in self.processes:
            process.kill()
            process.wait()

    def start(self, name: str, *words: object, **environment: str) -> Process:
        with open(self.folder / f"{name}.log", "ab") as log:
            process = subprocess.Popen([str(word) for word in words], stdin=subprocess.DEVNULL,
                                       stdout=log, stderr=log, env={**os.environ, **environment})
        self.processes.append(process)
        return process

    def log(self, name: str = "serve") -> str:
        return (self.folder / f"{name}.log").read_text()

    def serve(self, *options: object) -> Process:
        (self.state / "url").unlink(missing_ok=True)
        process = self.start("serve", *self.within, self.binary, "serve", "--state", self.state,
                             "--port", 0, "--worker-port", 0, *options)
        wait_for(lambda: (self.state / "url").exists() or process.poll() is not None)
        if process.poll() is not None:
            raise RuntimeError(self.log())
        return process

    def ask(self, *words: object, job: object = None, status: int = 0) -> Any:
        """What a client command prints under --json."""
        command = [*self.within, self.binary, *words, "--state", self.state, "--json"]
        done = subprocess.run([str(word) for word in command], input=json.dumps(job), text=True,
                              capture_output=True, timeout=120)
        if done.returncode != status:
            raise RuntimeError(f"{words} ended with {done.returncode}: {done.stderr}")
        return json.loads(done.stdout) if done.stdout else done.stderr

    def invite(self, *options: object) -> str:
        return str(self.ask("invite", *options)["invitation"])

    def worker(self, name: str, *options: object, invitation: str = "") -> Process:
        return self.start(name, self.binary, "worker", "--name", name, *options,
                          ULAM_JOIN=invitation or self.invite())

    def simulate(self, name: str, *words: object) -> Process:
        """Starts a board's simulator, whose port is then `folder / name`."""
        process = self.start(name, *words, self.folder / name)
        wait_for(lambda: "serial:" in self.log(name) or process.poll() is not None, 600)
        if process.poll() is not None:
            raise RuntimeError(self.log(name))
        return process

    def fpga(self, job: Path, *options: object) -> Process:
        return self.simulate("fpga-port", self.binary, "fpga", "sim", job, *options, "--link")

    def arduino(self) -> Process:
        firmware = self.binary.parent.parent / "firmware/arduino.elf"
        return self.simulate("arduino-port", self.binary.with_name("ulam-arduino-sim"), firmware)

    def read(self, name: str) -> str:
        return (self.state / name).read_text().strip()

    def request(self, method: str, path: str, body: object = None,
                **headers: str) -> http.client.HTTPResponse:
        """Over plain HTTP, with the token unless `Authorization` is given."""
        connection = http.client.HTTPConnection(urlsplit(self.read("url")).netloc, timeout=120)
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection.request(method, path, data, {"Authorization": f"Bearer {self.read('token')}", **headers})
        return connection.getresponse()

    def call(self, method: str, path: str, body: object = None) -> Any:
        with self.request(method, path, body) as response:
            answer = json.load(response)
        if response.status >= 400:
            raise RuntimeError(f"{method} {path}: {answer}")
        return answer

    def submit(self, job: object) -> int:
        return int(self.call("POST", "/v1/jobs", job)["id"])

    def look(self, job: int) -> Any:
        return self.call("GET", f"/v1/jobs/{job}")

    def result(self, job: int) -> Any:
        """Waits for the job to end."""
        with self.request("GET", f"/v1/events?job={job}") as feed:
            return list(events(feed))[-1][1]

    def wait_for_work(self, job: int, name: str, beyond: int = 0) -> int:
        """Until the worker has computed more than so many of the job's samples. Gives how many."""
        return wait_for(lambda: (share := share_of(name, self.ask("result", job))) > beyond and share)

    def metric(self, name: str) -> int:
        with self.request("GET", "/metrics") as response:
            lines = response.read().decode().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(f"ulam_{name} "))
