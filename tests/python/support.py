"""The built programs, and what tests need around them."""

import json
import os
import re
import shutil
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / "bazel-bin"
VMAFC = BIN / "client/vmafc"
SHARED = Path(os.environ.get("VMAFD_SHARED") or "/nonexistent")
TEST_MODEL = re.search(r'R"\((.*)\)";', (ROOT / "tests/support/test_model.h").read_text(), re.S)[1]


def is_switched_on(variable):
    return os.environ.get(variable, "") not in ("", "0")


def skip_unless(present, variable, why):
    if not present:
        (pytest.fail if is_switched_on(variable) else pytest.skip)(why)


def need(*programs):
    """For the system_programs of tools/env.sh. `./dev test` puts all others on the PATH."""
    for program in programs:
        skip_unless(shutil.which(program), "VMAFD_REQUIRE_TOOLS", f"{program} is not installed")


def run(*command, status=0, env=None, **options):
    """Its output. `env` adds to this process's variables."""
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        env={**os.environ, **{key: str(value) for key, value in (env or {}).items()}},
        timeout=1800,
        **options,
    )
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
    return done


def eventually(condition, seconds=60):
    """The condition's first true result. It may fail to connect meanwhile."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := condition():
                return result
        except OSError:
            pass
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        url, timeout=10
    ) as answer:
        return answer.read().decode()


def sample(address, name):
    """One series of the /metrics at that address."""
    text = fetch(f"http://{address}/metrics")
    return float(re.search(f"^vmafd_{re.escape(name)} (.*)", text, re.M)[1])


class Daemon:
    """A process that becomes a daemon, once it listens."""

    def __init__(self, process, log):
        self.process, self.log = process, log
        self.address = self.logged("listening on ")
        self.metrics = self.logged("metrics on http://").removesuffix("/metrics")

    def logged(self, lead):
        def find():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(re.escape(lead) + r'([^\s"]+).*\n', self.log.read_text())

        return eventually(find)[1]

    def sample(self, name):
        return sample(self.metrics, name)


class Clip:
    """Generated 4:2:0 video, as a Y4M file and as flat frames."""

    def __init__(self, folder, width, height, count, distortion, depth=8, content="scene"):
        recipe = f"{width}x{height}:420:{depth}:{content}:{count}:{distortion}"
        data = subprocess.check_output([BIN / "tests/support/make_clip", recipe])
        self.path = folder / (recipe.replace(":", "_") + ".y4m")
        self.path.write_bytes(data)
        records = np.frombuffer(data, np.uint8, offset=data.index(b"\n") + 1).reshape(count, -1)
        self.frames = records[:, len("FRAME\n") :].copy().view("<u2" if depth > 8 else "u1")


def vmafc_log(reference, distorted, *flags):
    """The exact log of a run in process."""
    command = [
        "-r",
        reference,
        "-d",
        distorted,
        "--backend=cpu",
        "--json",
        "--precision=max",
        "-o-",
    ]
    return json.loads(run(VMAFC, *command, *flags).stdout)


def peak_mib(*flags):
    """Of a job that succeeds. A small parent keeps this process's memory out of the figure."""
    script = "import os, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=-3)"
    script += "; import resource; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    return int(run("python3", "-S", "-c", script, VMAFC, "--backend=cpu", *flags).stdout) / 1024


def column(log, name="vmaf"):
    return [frame["metrics"][name] for frame in log["frames"]]


def make_identity(folder, name, names="IP:127.0.0.1,DNS:scorer.test"):
    """A certificate that is its own authority, and its key."""
    cert, key = folder / f"{name}.pem", folder / f"{name}.key"
    request = "openssl req -config /dev/null -x509 -newkey rsa:2048 -nodes -days 2"
    run(
        *request.split(),
        "-subj",
        f"/CN={name}",
        "-addext",
        f"subjectAltName={names}",
        "-keyout",
        key,
        "-out",
        cert,
    )
    return cert, key
