"""A daemon that serves one client of this process, and ends with it."""

import os
import re
import secrets
import subprocess
import tempfile
import threading
from collections import deque

from vmafd._errors import UnavailableError
from vmafd._programs import find_program

# The shell stops the daemon when its standard input closes, as it does however this process ends.
_GUARD = '"$@" & exec 2>&-; read -r _; kill $!; wait'
_FLAGS = (
    "--listen=127.0.0.1:0",
    "--metrics_listen=",
    "--shared_memory_mib=0",
    "--device_reserve_mib=0",
    "--pinned_reserve_mib=0",
    "--drain_seconds=0",
    "--idle_seconds=86400",
)
# Any other of ours is meant for a shared daemon, or for its clients.
_VARIABLES = ("VMAFD_MODEL_DIR", "VMAFD_BACKEND", "VMAFD_DEVICE", "VMAFD_THREADS")


class PrivateDaemon:
    """Other users of the host can reach its port, so it asks for `token`."""

    def __init__(self, backend: str | None) -> None:
        self.token = secrets.token_hex()
        flags = [*_FLAGS, *([f"--backend={backend}"] if backend else [])]
        environment = {
            name: value
            for name, value in os.environ.items()
            if name in _VARIABLES or not name.startswith("VMAFD_")
        }
        # The daemon reads the file again and again, so it stays.
        self._token_file = tempfile.TemporaryFile("w")  # noqa: SIM115
        print(self.token, file=self._token_file, flush=True)
        flags.append(f"--token_file=/dev/fd/{self._token_file.fileno()}")
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "sh", find_program("vmafd"), *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            pass_fds=[self._token_file.fileno()],
            env=environment,
            # A Ctrl-C that the program survives should not cost it its daemon.
            start_new_session=True,
            errors="replace",
        )
        try:
            self.address = self._await_address()
        except BaseException:
            self.stop()
            raise
        threading.Thread(target=self._discard_log, name="vmafd log", daemon=True).start()

    def stop(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()
        self._token_file.close()
        self._process.wait()

    def _await_address(self) -> str:
        line = ""
        for line in self._process.stderr or ():
            if listening := re.search(r"listening on (\S+)", line):
                return listening[1]
        raise UnavailableError(f"vmafd did not start: {line.strip()}", "UNAVAILABLE")

    def _discard_log(self) -> None:
        assert self._process.stderr is not None
        with self._process.stderr as log:
            deque(log, maxlen=0)
