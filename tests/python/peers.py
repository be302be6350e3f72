"""The other ends of a job's pipes, which a test can stall, resume and kill."""

import contextlib
import fcntl
import os
import select
import signal
import subprocess
import threading
from typing import ClassVar

from support import VMAFC, run


class Reader:
    """Reads a small pipe, or a FIFO that it makes at `path`, from a thread."""

    # Each ends with its test.
    all: ClassVar[list["Reader"]] = []

    def __init__(self, path=None):
        if path:
            os.mkfifo(path)
            self._read_end = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            self.write_end = os.open(path, os.O_WRONLY)
        else:
            self._read_end, self.write_end = os.pipe()
        fcntl.fcntl(self._read_end, fcntl.F_SETPIPE_SZ, 4096)
        self._lock = threading.Lock()
        self._data = bytearray()
        self._reading = True
        self._killed = threading.Event()
        Reader.all.append(self)
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self):
        while not self._killed.wait(0.001):
            self.text(decode=False)

    def text(self, decode=True):
        with self._lock:
            while self._reading and select.select([self._read_end], [], [], 0)[0]:
                self._data += os.read(self._read_end, 65536)
            return decode and self._data.decode()

    def stall(self, fill=False):
        """With `fill`, blank lines take all the room that is left in the pipe."""
        self.text()
        with self._lock:
            self._reading = False
        if fill:
            own = os.open(f"/proc/self/fd/{self.write_end}", os.O_WRONLY | os.O_NONBLOCK)
            with contextlib.suppress(BlockingIOError):
                while True:
                    os.write(own, b"\n")
            os.close(own)

    def resume(self):
        self._reading = True

    def kill(self):
        self.stall()
        self._killed.set()
        os.close(self._read_end)

    def close(self):
        if not self._killed.is_set():
            self.kill()
        os.close(self.write_end)


def feed(pipe, data):
    with contextlib.suppress(BrokenPipeError):
        pipe.write(data)
        pipe.flush()


def shell(script, folder, status=0, **options):
    """Runs a script that has $VMAFC. If it hangs, all that it has started is killed."""
    with subprocess.Popen(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=folder,
        env={**os.environ, "VMAFC": str(VMAFC)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    ) as process:
        try:
            out, err = process.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == status, out + err
    return subprocess.CompletedProcess(script, status, out, err)


def encode(clip, suffix, *flags):
    """H.264 with B-frames, in the container of that suffix."""
    coded, path = clip.path.with_suffix(".x264.mkv"), clip.path.with_suffix(suffix)
    run("x264", "--quiet", "--preset=fast", "--keyint=25", "--b-adapt=0", "-o", coded, clip.path)
    run("ffmpeg", "-nostdin", "-y", "-i", coded, "-c", "copy", *flags, path)
    return path
