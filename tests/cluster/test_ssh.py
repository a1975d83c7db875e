"""`ulam cluster ssh` against a real sshd, on another network namespace than the coordinator's."""
import json
import subprocess

import pytest

from bench.cluster import command_lines, wait_for

JOB = {"model": ["z ~ normal(0, 1)", "output y = exp(z)"], "samples": 10_000_001}
HOSTS = "tester@10.7.2.2", "tester@10.7.2.3"


@pytest.fixture
def recruit(root, cluster, namespace):
    """Runs the command with these words, and the options that let ssh in."""
    here, there = namespace("--net"), namespace("--net", "--mount")
    here.run(f"ip link set lo up; ip link add near type veth peer name far netns {there.pid};"
             "ip address add 10.7.2.1/24 dev near; ip link set near up")
    folder = cluster.folder
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key"], check=True)
    (folder / "passwd").write_text(f"tester:*:0:0::{folder}:/bin/sh\nsshd:*:65534:65534::/run:/bin/false\n")
    there.run("ip address add 10.7.2.2/24 dev far; ip address add 10.7.2.3/24 dev far; ip link set far up;"
              f"mount --bind '{folder}/passwd' /etc/passwd; mount -t tmpfs none /run; mkdir /run/sshd")
    sshd = root / "build/tests/sshd/usr/sbin/sshd"
    cluster.start("sshd", *there.enter, "unshare", "--pid", "--kill-child",
                  sshd, "-D", "-e", "-f", "/dev/null", "-h", folder / "key",
                  "-o", f"AuthorizedKeysFile={folder}/key.pub", "-o", "StrictModes=no")
    wait_for(lambda: "listening" in cluster.log("sshd"))
    cluster.within = here.enter
    cluster.serve("--no-worker", "--listen", "0.0.0.0", "--host", "10.7.2.1")
    ssh = ["-F", "none", "-i", folder / "key", "-o", f"UserKnownHostsFile={folder}/known",
           "-o", "StrictHostKeyChecking=accept-new"]
    command = [*here.enter, cluster.binary, "cluster", "ssh", "--state", cluster.state, "--json"]
    return lambda *words: subprocess.run([*command, *words, "--", *ssh], capture_output=True, text=True,
                                         timeout=60)


def test_workers_join_and_outlast_their_sessions(ulam, cluster, recruit):
    done = recruit(*HOSTS, "--idle-exit", "3")
    assert done.returncode == 0, done.stderr
    assert tuple(row["host"] for row in json.loads(done.stdout)) == HOSTS
    assert len(cluster.ask("workers")) == 2 and "ulam://" not in command_lines()
    assert cluster.ask("submit", "-", "--wait", job=JOB)["digest"] == ulam.result(JOB)["digest"]
    wait_for(lambda: not cluster.ask("workers"))


def test_a_host_that_fails_is_named_and_the_rest_go_on(cluster, recruit):
    done = recruit("stranger@10.7.2.2", HOSTS[1])
    assert done.returncode == 1 and "stranger@10.7.2.2: ssh failed" in done.stderr
    assert len(json.loads(done.stdout)) == len(cluster.ask("workers")) == 1


def test_a_path_stays_a_path(cluster, recruit):
    odd = cluster.folder / "it's $(touch ran) `here`"
    done = recruit(HOSTS[0], "--ulam", odd)
    assert done.returncode == 1 and f"there is no {odd}" in done.stderr
    odd.symlink_to(cluster.binary)
    assert recruit(HOSTS[0], "--ulam", odd).returncode == 0
    assert not (cluster.folder / "ran").exists()


def test_workers_get_their_externs(cluster, recruit):
    assert recruit(HOSTS[0], "--extern", "same=cmd:sed -u 's/ .*//'").returncode == 0
    job = {"model": "extern same(a, b) -> y; u ~ uniform(0, 1); output gap = same(u, 7) - u", "samples": 100}
    assert cluster.ask("submit", "-", "--wait", job=job)["outputs"]["gap"]["sd"] == 0
