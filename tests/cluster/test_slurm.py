"""`ulam cluster slurm` and `ulam-mpi` on a real Slurm of two nodes, in namespaces of its own."""
import json
import os
import subprocess
import time

import pytest

from bench.cluster import command_lines, wait_for

ADDRESS = "10.7.1.1"
JOB = {"model": ["z ~ normal(0, 1)", "output y = exp(z)"], "samples": 10_000_001}
ENDLESS = {**JOB, "samples": 1e18}

SETTINGS = """
ClusterName=test
SlurmctldHost=head({address})
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/%n
TmpFS={folder}/%n
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
MailProg=/bin/true
NodeName=node[1-2] NodeHostname=head NodeAddr={address} Port=[7001-7002] CPUs=2
PartitionName=all Nodes=ALL Default=YES
PartitionName=closed Nodes=ALL State=DOWN
"""

DAEMONS = """
munged --force --key-file=munge.key --socket="$PWD/munge.socket" --pid-file=munge.pid \\
    --log-file=munge.log --seed-file=munge.seed
slurmctld -D & slurmd -D -N node1 & slurmd -D -N node2 & wait
"""


class Slurm:
    def __init__(self, cluster, site):
        self.cluster = cluster
        self.enter = [*site.enter, f"--wd={cluster.folder}"]

    def __call__(self, *words):
        return subprocess.run([*self.enter, *map(str, words)], stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, timeout=120)

    def states(self):
        return self("squeue", "--noheader", "--format=%T").stdout.split()

    def submit(self, *words):
        done = self(self.cluster.binary, "cluster", "slurm", "--state", self.cluster.state, "--json", *words)
        assert done.returncode == 0, done.stderr
        return [row["allocation"] for row in json.loads(done.stdout)]

    def autoscale(self, *words):
        return self.cluster.start("auto", *self.enter, self.cluster.binary, "cluster", "slurm",
                                  "--state", self.cluster.state, *words)

    def log(self, allocation):
        return self.cluster.log(f"ulam-worker-{allocation}")


@pytest.fixture
def slurm(cluster, namespace, monkeypatch):
    site = namespace("--net", "--uts")
    site.run("hostname head; ip link set lo up; ip link add near type veth peer name far;"
             f"ip address add {ADDRESS}/24 dev near; ip link set near up; ip link set far up")
    folder = cluster.folder / "slurm"
    folder.mkdir()
    (folder / "slurm.conf").write_text(SETTINGS.format(folder=folder, address=ADDRESS))
    (folder / "munge.key").write_bytes(os.urandom(128))
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    # The end of their process namespace ends every job too.
    cluster.start("slurm", *site.enter, f"--wd={folder}", "unshare", "--pid", "--mount-proc",
                  "--kill-child", "sh", "-ec", DAEMONS)
    cluster.within = site.enter
    cluster.serve("--no-worker", "--listen", "0.0.0.0", "--host", ADDRESS)
    slurm = Slurm(cluster, site)
    wait_for(lambda: slurm("sinfo", "--noheader", "-p", "all", "--format=%D %t").stdout == "2 idle\n")
    return slurm


def workers(cluster, count):
    return wait_for(lambda: len(rows := cluster.ask("workers")) == count and rows)


def test_workers_join_outlive_a_scancel_and_leave_when_idle(ulam, cluster, slurm):
    job = cluster.ask("submit", "-", job=ENDLESS)["id"]
    first, second = slurm.submit("--workers", 2, "--idle-exit", 1, "--", "--cpus-per-task=2")
    names = [worker["name"] for worker in workers(cluster, 2)]
    assert {name.partition("/")[2] for name in names} == {first, second}
    assert "ulam://" not in command_lines() + slurm("scontrol", "show", "job").stdout
    for name in names:
        cluster.wait_for_work(job, name)
    assert slurm("scancel", first).returncode == 0
    (left,) = workers(cluster, 1)
    cluster.wait_for_work(job, left["name"], cluster.wait_for_work(job, left["name"]))

    short = cluster.ask("submit", "-", job={"model": JOB["model"], "seconds": 3})["id"]
    cluster.ask("cancel", job)
    third, = slurm.submit("--workers", 1, "--idle-exit", 1)
    cluster.wait_for_work(short, left["name"])
    assert slurm("scancel", second).returncode == 0
    result = cluster.ask("result", short, "--wait")
    assert result["digest"] == ulam.result({**JOB, "samples": result["samples"]})["digest"]
    wait_for(lambda: not slurm.states())
    assert "without work" in slurm.log(third)


def test_an_allocation_has_a_worker_on_each_node_with_its_cores(cluster, slurm):
    (allocation,) = slurm.submit("--workers", 1, "--", "--nodes=2", "--ntasks=3", "--export=NONE")
    threads = {worker["name"]: worker["device"].split(", ")[1] for worker in workers(cluster, 2)}
    assert threads.keys() == {f"node1/{allocation}", f"node2/{allocation}"}
    assert "1 thread" in threads.values()


def test_paths_and_commands_stay_text(cluster, slurm):
    odd = cluster.folder / "it's $(touch ran) `touch ran`\n#SBATCH --partition=closed"
    odd.symlink_to(cluster.binary)
    slurm.submit("--workers", 1, "--ulam", odd, "--extern", "same=cmd:sed -u 's/ .*$//'")
    job = {"model": "extern same(a, b) -> y; u ~ uniform(0, 1); output gap = same(u, 7) - u", "samples": 100}
    assert cluster.ask("submit", "-", "--wait", job=job)["outputs"]["gap"]["sd"] == 0
    assert not (cluster.folder / "ran").exists()


def test_what_sbatch_refuses_is_passed_on(cluster, slurm):
    done = slurm(cluster.binary, "cluster", "slurm", "--state", cluster.state, "--workers", 2, "--", "-pnone")
    assert (done.returncode, done.stdout) == (1, "") and "partition" in done.stderr


def test_auto_asks_only_while_jobs_wait(ulam, cluster, slurm):
    scaler = slurm.autoscale("--auto", 3, "--idle-exit", 1, "--", "--exclusive")
    time.sleep(3)
    assert slurm.states() == []
    job = cluster.ask("submit", "-", job=ENDLESS)["id"]
    wait_for(lambda: sorted(slurm.states()) == ["PENDING", "RUNNING", "RUNNING"])
    time.sleep(2)
    assert cluster.log("auto").count("asked for allocation") == 3
    cluster.ask("cancel", job)
    wait_for(lambda: not slurm.states())
    assert cluster.ask("submit", "-", "--wait", job=JOB)["digest"] == ulam.result(JOB)["digest"]
    scaler.terminate()
    assert scaler.wait(60) == 0


def test_auto_withdraws_its_own_requests_and_no_others(cluster, slurm):
    slurm("sbatch", "--partition=closed", "--wrap=true")
    scaler = slurm.autoscale("--auto", 1, "--", "--partition=closed")
    cluster.ask("submit", "-", job=JOB)
    wait_for(lambda: slurm.states() == ["PENDING"] * 2)
    scaler.terminate()
    assert scaler.wait(60) == 0 and slurm.states() == ["PENDING"]


@pytest.mark.long
def test_auto_gives_up_on_workers_that_never_start(cluster, slurm):
    cluster.ask("submit", "-", job=JOB)
    assert slurm.autoscale("--auto", 3, "--ulam", "/absent").wait(60) == 1
    assert "brought no worker" in cluster.log("auto")


@pytest.mark.long
def test_workers_drain_before_the_time_limit(cluster, slurm):
    cluster.ask("submit", "-", job=ENDLESS)
    (allocation,) = slurm.submit("--workers", 1, "--", "--time=1")
    workers(cluster, 1)
    wait_for(lambda: not slurm.states(), seconds=120)
    assert "finishing the leases in hand" in slurm.log(allocation)
    assert "JobState=COMPLETED" in slurm("scontrol", "show", "job", allocation).stdout


def test_the_template_runs_ranks_on_two_nodes(ulam, root, cluster, slurm, monkeypatch):
    monkeypatch.setenv("PATH", f"{ulam.path.parent}:{os.environ['PATH']}")
    (ulam.folder / "job.json").write_text(json.dumps(JOB))
    done = slurm("sbatch", "--wait", "--nodes=2", root / "deploy/ulam.sbatch", "job.json")
    assert done.returncode == 0, done.stderr
    result = json.loads((ulam.folder / "job.result.json").read_text())
    assert result["digest"] == ulam.result(JOB)["digest"]
