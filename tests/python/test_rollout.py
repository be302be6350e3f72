"""Clients that start while daemons come and go."""

import json
import logging
import signal
import socket
import subprocess
import threading

import pytest

import vmafd
from support import VMAFC, column, eventually, free_port, run, vmafc_log

FORMAT = vmafd.Format(160, 90)
# The resolver takes this for 127.0.0.1, and the clients for a DNS name.
NAME = "127.1"

pytestmark = pytest.mark.usefixtures("made_up_model")


@pytest.fixture
def draining(start_daemon):
    """A daemon that takes no new session, until it is killed."""
    daemon = start_daemon(f"--listen=127.0.0.1:{free_port()}", "--drain_seconds=600")
    with vmafd.Client(daemon.address) as client, client.open(FORMAT):
        daemon.process.terminate()
        eventually(lambda: "stopping" in daemon.log.read_text())
        yield daemon


def replace(daemon, start_daemon):
    daemon.process.kill()
    daemon.process.wait()
    return start_daemon(f"--listen={daemon.address}")


@pytest.mark.parametrize("way", ["list", "name", "flag"])
def test_vmafc_waits_for_a_daemon_that_drains_and_says_so(
    draining, start_daemon, spawn, pair, tmp_path, way
):
    flags = {
        "list": [f"--server={draining.address},127.0.0.1:{free_port()}"],
        "name": [f"--server={draining.address.replace('127.0.0.1', NAME)}"],
        "flag": [f"--server={draining.address}", "--retry_seconds=50"],
    }[way]
    inputs = ["-r", pair[0].path, "-d", pair[1].path]
    assert "stopping" in run(VMAFC, *inputs, f"--server={draining.address}", status=255).stderr
    job, told = spawn(VMAFC, *inputs, *flags, "--json", "--precision=max", "-o", tmp_path / "log")
    eventually(lambda: "waiting up to" in told.read_text())
    replace(draining, start_daemon)
    assert job.wait(60) == 0, told.read_text()
    log = json.loads((tmp_path / "log").read_text())
    assert column(log) == column(vmafc_log(pair[0].path, pair[1].path))


def test_a_job_of_packets_waits_too_and_a_signal_or_the_time_ends_that(here, start_daemon, spawn):
    address = f"127.0.0.1:{free_port()}"
    inputs = ["-r", here.folder / "r8.y4m", "-d", here.folder / "d8.mp4"]
    fleet = f"--server={address},{address}"
    assert "cannot reach" in run(VMAFC, *inputs, fleet, "--retry_seconds=1", status=255).stderr
    (stopped, first), (patient, second) = (spawn(VMAFC, *inputs, fleet) for _ in range(2))
    eventually(lambda: all("waiting up to 60 s" in told.read_text() for told in (first, second)))
    stopped.terminate()
    assert stopped.wait(10) == -signal.SIGTERM
    daemon = start_daemon(f"--listen={address}")
    assert patient.wait(60) == 0
    assert daemon.sample("packet_bytes_total") > 0


def test_shared_memory_by_a_services_name_resumes(start_daemon, spawn, pair, tmp_path):
    first = start_daemon(f"--listen=127.0.0.1:{free_port()}")
    flags = [f"--server={first.address.replace('127.0.0.1', NAME)}", "--json", "--precision=max"]
    job, told = spawn(
        VMAFC,
        "-r",
        pair[0].path,
        "-d-",
        *flags,
        "-o",
        tmp_path / "log",
        stdin=subprocess.PIPE,
        bufsize=0,
    )
    data = pair[1].path.read_bytes()
    job.stdin.write(data[: len(data) // 2])
    eventually(lambda: first.sample("frames_total") > 30)
    second = replace(first, start_daemon)
    job.stdin.write(data[len(data) // 2 :])
    job.stdin.close()
    assert job.wait(60) == 0, told.read_text()
    assert second.sample('received_bytes_total{transport="shared_memory"}') > 0
    log = json.loads((tmp_path / "log").read_text())
    assert column(log) == column(vmafc_log(pair[0].path, pair[1].path))


def test_python_passes_over_a_drain_finds_new_daemons_and_waits(
    draining, start_daemon, monkeypatch, caplog
):
    port = draining.address.split(":")[1]
    hosts = ["127.0.0.1"]
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda *_, **__: [(socket.AF_INET, 0, 0, "", (h, 0)) for h in hosts]
    )
    start_daemon(f"--listen=127.0.0.2:{port}")
    with vmafd.Client(draining.address) as client, pytest.raises(vmafd.UnavailableError):
        client.open(FORMAT)

    def publish_once_it_waits():
        eventually(lambda: "waiting up to 60 s" in caplog.text)
        hosts.append("127.0.0.2")

    threading.Thread(target=publish_once_it_waits).start()
    with caplog.at_level(logging.WARNING), vmafd.Client(f"pods.test:{port}") as client:
        for _ in range(3):
            client.open(FORMAT).cancel()
    assert caplog.text.count("waiting") == 1


@pytest.mark.parametrize(("exempt", "is_reached"), [("a.test, " + NAME, True), ("a.test", False)])
def test_no_proxy_counts_for_a_name(daemon, pair, monkeypatch, exempt, is_reached):
    monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", exempt)
    address = daemon.address.replace("127.0.0.1", NAME)
    flags = ["-r", pair[0].path, "-d", pair[1].path, "--server", address, "--retry_seconds=0"]
    run(VMAFC, *flags, status=0 if is_reached else 255)
    with vmafd.Client(address, retry_seconds=0) as client:
        if is_reached:
            assert client.capabilities().backend == "cpu"
        else:
            with pytest.raises(vmafd.UnavailableError):
                client.capabilities()
