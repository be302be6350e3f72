"""Each peer of a job pauses, stalls for good or dies, at a seeded moment, beside other sessions."""

import json
import os
import random
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import vmafd
from peers import Reader, encode, feed
from support import VMAFC, Clip, column, eventually, vmafc_log

FRAMES = 200
STALL_SECONDS = 3
# For each peer: the exit status and words of the error if it stalls, and if it dies.
ENDS = {
    "reference": ((234, "given nothing for 3 s"), (234, "cut short")),
    "distorted": ((234, "given nothing for 3 s"), (234, "cut short")),
    "lines": ((255, "its reader has stalled"), (255, "Broken pipe")),
    # A FIFO whose reader has died before the log is due may yet get another.
    "log": ((255, "its reader has stalled"), (255, "its reader has stalled")),
    "scores": ((255, "its reader has stalled"), (255, "Broken pipe")),
    "messages": ((0, ""), (0, "")),
    # A frozen daemon is given up only after a minute, so a signal ends that job.
    "daemon": ((143, ""), (255, "lost the daemon at")),
    "worker": ((255, "worker has stalled for 3 s"), (255, "worker has died")),
    "scraper": ((0, ""), (0, "")),
}


class Producer:
    """Writes the start of a file to a FIFO, and the rest once it may."""

    def __init__(self, fifo, file, share):
        os.mkfifo(fifo)
        self._go_on, self._dies = threading.Event(), False
        data = file.read_bytes()
        cut = int(len(data) * share)
        threading.Thread(target=self._run, args=(fifo, data[:cut], data[cut:]), daemon=True).start()

    def _run(self, fifo, start, rest):
        with open(fifo, "wb", buffering=0) as pipe:
            feed(pipe, start)
            self._go_on.wait()
            feed(pipe, b"" if self._dies else rest)

    def stall(self):
        """It is waiting already."""

    def resume(self):
        self._go_on.set()

    def kill(self):
        self._dies = True
        self.resume()


class Process:
    def __init__(self, id):
        self.stall, self.resume, self.kill = (
            lambda number=number: os.kill(id, number)
            for number in (signal.SIGSTOP, signal.SIGCONT, signal.SIGKILL)
        )


class Scraper:
    def __init__(self, address):
        self._address = tuple(address.split(":"))

    def stall(self):
        self._connection = socket.create_connection(self._address)
        self._connection.sendall(b"GET /metrics HTTP/1.0\r\n")

    def resume(self):
        self._connection.sendall(b"\r\n")
        assert self._connection.recv(12).endswith(b" 200")

    def kill(self):
        self.stall()
        self._connection.sendall(b"\r\n")
        self._connection.close()


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """The reference has a frame more, so that the job ends with a warning."""
    folder = tmp_path_factory.mktemp("clips")
    return Clip(folder, 160, 90, FRAMES + 1, 0), encode(Clip(folder, 160, 90, FRAMES, 2), ".ts")


def keep_scoring(address, clip, done):
    """Gives each distinct result of short sessions that follow one another."""
    results = set()
    with vmafd.Client(address) as client:
        while not results or not done.wait(0.05):
            with client.open(vmafd.Format(160, 90)) as session:
                frames = session.score(clip.frames[:5], clip.frames[1:6])
                results.add(tuple(frame.scores["vmaf"] for frame in frames))
    return results


def worker_of(daemon):
    tasks = Path(f"/proc/{daemon.process.pid}/task").iterdir()
    (worker,) = (id for task in tasks for id in (task / "children").read_text().split())
    return int(worker)


@pytest.mark.parametrize("fault", ["pause", "stall", "kill"])
@pytest.mark.parametrize("peer", ENDS)
def test_a_job_ends_rightly_and_others_never_notice(
    made_up_model, start_daemon, clips, tmp_path, peer, fault
):
    seeded = random.Random(f"{os.environ.get('FAULT_SEED', 1)} {peer} {fault}")
    daemon = start_daemon(f"--worker_seconds={STALL_SECONDS}")
    expected = column(vmafc_log(clips[0].path, clips[1]))
    share = seeded.uniform(0.45, 0.8)
    producers = {
        "reference": Producer(tmp_path / "r", clips[0].path, share),
        "distorted": Producer(tmp_path / "d", clips[1], share),
    }
    readers = {"lines": Reader(tmp_path / "lines"), "scores": Reader(), "messages": Reader()}
    log = tmp_path / "log"
    if peer == "log":
        readers["log"] = Reader(log)
    else:
        log.write_text("old")
    flags = f"-r r -d d --lines lines --json --precision max -o log --server {daemon.address}"
    job = subprocess.Popen(
        [VMAFC, *flags.split(), f"--pipe_stall_seconds={STALL_SECONDS}"],
        cwd=tmp_path,
        stdout=readers["scores"].write_end,
        stderr=readers["messages"].write_end,
    )
    done = threading.Event()
    with ThreadPoolExecutor() as pool:
        try:
            elsewhere = start_daemon() if peer == "daemon" else daemon
            others = pool.submit(keep_scoring, elsewhere.address, clips[0], done)
            eventually(lambda: readers["lines"].text().count("\n") >= 10)
            time.sleep(seeded.uniform(0, 0.05))
            victim = {
                **producers,
                **readers,
                "daemon": Process(daemon.process.pid),
                "worker": peer == "worker" and Process(worker_of(daemon)),
                "scraper": Scraper(daemon.metrics),
            }[peer]
            if fault == "kill":
                victim.kill()
            elif peer in ("scores", "messages"):
                victim.stall(fill=True)
            else:
                victim.stall()
            for producer in producers.values():
                if producer is not victim:
                    producer.resume()
            if fault == "pause":
                time.sleep(seeded.uniform(0.1, 0.6))
                victim.resume()
            if (peer, fault) == ("daemon", "stall"):
                time.sleep(0.3)
                job.terminate()
            # At most two waits follow one another.
            status = job.wait(2 * STALL_SECONDS + 10)
        finally:
            done.set()
            job.kill()
        assert len(others.result()) == 1

    wanted, words = (0, "") if fault == "pause" else ENDS[peer][fault == "kill"]
    assert status == wanted, readers["messages"].text()
    assert words in readers["messages"].text()
    if peer == "log" and fault != "pause":
        lines = map(json.loads, readers["lines"].text().splitlines())
        assert [line["metrics"]["vmaf"] for line in lines if line["type"] == "frame"] == expected
        return
    partial = tmp_path / "log.partial"
    if partial.exists():
        assert (status, log.read_text()) == (255, "old")
        log = partial
    written = json.loads(readers["log"].text() if peer == "log" else log.read_text())
    scores = column(written)
    if written["vmafd"]["complete"]:
        assert (scores, status in (0, 255), log != partial) == (expected, True, True)
    else:
        assert status != 0
        assert len(scores) >= 10
        # The last frame of a clip that is cut short has no successor for its motion.
        exact = len(scores) - (status != 255)
        assert scores[:exact] == expected[:exact]
