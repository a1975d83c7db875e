"""Who is let in, as a worker and as a client."""
import base64
import json
import socket
import stat

import pytest

from bench.cluster import wait_for


def with_byte_changed(invitation, place):
    """The keys are 32 bytes each: the coordinator's public one, then the worker's secret one."""
    address, _, text = invitation.rpartition("/")
    keys = bytearray(base64.urlsafe_b64decode(text + "=="))
    keys[place] ^= 16
    return f"{address}/{base64.urlsafe_b64encode(keys).decode().rstrip('=')}"


@pytest.mark.parametrize("place, fault", [(5, "not the coordinator that issued"), (37, "never issued")])
def test_a_wrong_key_is_refused(cluster, place, fault):
    cluster.serve("--no-worker")
    worker = cluster.worker("wrong", invitation=with_byte_changed(cluster.invite(), place))
    assert worker.wait(60) == 1
    assert fault in cluster.log("wrong")
    assert "joined" not in cluster.log()


def test_a_connection_with_no_key_is_closed(cluster):
    cluster.serve("--no-worker")
    greeting = b"\xff" + bytes(8) + b"\x7f\x03\x00" + b"NULL".ljust(52, b"\0")  # ZMTP 3.0
    with socket.create_connection(("127.0.0.1", int(cluster.read("worker-port"))), 60) as connection:
        connection.sendall(greeting)
        assert len(connection.makefile("rb").read()) <= len(greeting)


def test_revoking_dismisses_its_workers_alone_and_lasts(cluster):
    server = cluster.serve("--no-worker")
    revoked = cluster.ask("invite")
    gone = cluster.worker("gone", invitation=revoked["invitation"])
    kept = cluster.worker("kept")
    wait_for(lambda: len(cluster.ask("workers")) == 2)
    assert cluster.ask("invite", "--revoke", "--id", revoked["id"]) == {"revoked": 1}
    assert gone.wait(60) == 1 and "revoked" in cluster.log("gone")

    server.terminate()
    assert server.wait(60) == 0
    cluster.serve("--no-worker")
    assert cluster.worker("again", invitation=revoked["invitation"]).wait(60) == 1
    assert [worker["name"] for worker in wait_for(lambda: cluster.ask("workers"))] == ["kept"]
    cluster.ask("invite", "--revoke")
    assert kept.wait(60) == 1
    assert cluster.ask("invite", "--list") == []


def test_an_invitation_is_read_from_a_file_and_never_from_an_argument(cluster, ulam):
    cluster.serve("--no-worker")
    invitation = cluster.invite()
    (ulam.folder / "join.txt").write_text(f"\ufeff{invitation}\r\n")
    assert "joined" in ulam("worker", "--join", "join.txt", "--idle-exit", 1).stderr
    assert invitation not in ulam.refusal("worker", "--join", invitation)
    assert "cut short" in ulam.refusal("worker", "--join", "-", job=invitation[:-5])
    assert "ulam invite" in ulam.refusal("worker")


def test_the_token_host_and_origin_are_checked(cluster):
    cluster.serve("--no-worker", "--host", "ulam.example")
    url, token = cluster.read("url"), cluster.read("token")
    assert url.startswith("http://127.0.0.1:")
    cases = [
        (200, {}),
        (200, {"Origin": url}),
        (200, {"Host": "ulam.example:443", "Origin": "https://ulam.example:443"}),
        (401, {"Authorization": ""}),
        (401, {"Authorization": f"Bearer {token[:-1]}"}),
        (401, {"Authorization": f"Bearer {token[::-1]}"}),
        (403, {"Origin": "http://other.example"}),
        (403, {"Origin": "http://127.0.0.1:1"}),
        (403, {"Origin": "null"}),
        (403, {"Host": "localhost.other.example"}),
        (400, {"Connection": "Upgrade", "Upgrade": "websocket"}),
    ]
    for status, headers in cases:
        assert cluster.request("GET", "/v1/jobs", **headers).status == status, headers


def test_only_the_pages_own_origin_gets_a_websocket(cluster):
    cluster.serve("--no-worker")
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13",
               "Sec-WebSocket-Protocol": "ulam", "Sec-WebSocket-Key": base64.b64encode(bytes(16)).decode()}
    assert cluster.request("GET", "/v1/compute", Origin=cluster.read("url"), **upgrade).status == 101
    assert cluster.request("GET", "/v1/compute", Origin="http://other.example", **upgrade).status >= 400


def test_secrets_stay_in_private_files(cluster):
    cluster.serve("--no-worker")
    keys = cluster.invite().rpartition("/")[2]
    for path in cluster.state, *cluster.state.iterdir():
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    assert cluster.read("token") not in cluster.log() and keys not in cluster.log()


def test_a_users_own_certificate_is_served_and_checked(cluster, ulam, monkeypatch, with_tls):
    cluster.serve("--no-worker", *with_tls)
    assert cluster.read("url").startswith("https://")
    assert cluster.ask("jobs") == []
    monkeypatch.setenv("ULAM_URL", cluster.read("url"))
    monkeypatch.setenv("ULAM_TOKEN", cluster.read("token"))
    assert "ULAM_CERT" in ulam("jobs").stderr
    monkeypatch.setenv("ULAM_CERT", "cert.pem")
    assert json.loads(ulam("jobs", "--json").stdout) == []
    monkeypatch.setenv("ULAM_TOKEN", "a wrong one")
    assert "token is missing or wrong" in ulam("jobs").stderr


def test_a_state_directory_admits_one_coordinator(cluster, ulam):
    cluster.serve("--no-worker")
    second = ulam("serve", "--state", cluster.state, "--port", 0, "--worker-port", 0)
    assert (second.returncode, "in use" in second.stderr) == (1, True)
    assert cluster.ask("jobs") == []


def test_a_worker_passes_the_short_probe_of_a_long_sweep(cluster, ulam):
    job = {"model": "z ~ normal(0, 1); output y = k * z", "sweep": {"k": list(range(1, 41))}, "samples": 1e4}
    cluster.serve("--no-worker")
    cluster.worker("remote", "--threads", 1)
    assert cluster.result(cluster.submit(job))["digest"] == ulam.result(job)["digest"]
