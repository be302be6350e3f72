import os
import subprocess

import pytest

from deliveries import WAYS, Bench, make_sources
from peers import Reader
from support import BIN, ROOT, SHARED, TEST_MODEL, Clip, Daemon, run, skip_unless


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    """The user's settings and proxies stay out."""
    for name in list(os.environ):
        kept = name.startswith(("VMAFD_REQUIRE", "VMAFD_SHARED", "VMAFD_CACHE", "VMAFD_CUDA"))
        if (name.startswith("VMAFD_") and not kept) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def close_readers():
    yield
    while Reader.all:
        Reader.all.pop().close()


def need_shared():
    why = "$VMAFD_SHARED names no folder of clips, models and golden scores"
    skip_unless((SHARED / "golden").is_dir(), "VMAFD_REQUIRE_SHARED", why)


@pytest.fixture
def shared(plain_environment, monkeypatch):
    """The folder of Netflix's clips and models, and the golden scores."""
    need_shared()
    monkeypatch.setenv("VMAFD_MODEL_DIR", str(SHARED / "models"))
    return SHARED


@pytest.fixture
def made_up_model(plain_environment, tmp_path, monkeypatch):
    """Stands in for the default model."""
    path = tmp_path / "models/vmaf_v0.6.1.json"
    path.parent.mkdir()
    path.write_text(TEST_MODEL)
    monkeypatch.setenv("VMAFD_MODEL_DIR", str(path.parent))
    return path


@pytest.fixture
def programs_on_path(monkeypatch):
    """Where the Python package looks for vmafc and vmafd."""
    monkeypatch.setenv("PATH", f"{BIN}/client:{BIN}/server", prepend=os.pathsep)


@pytest.fixture
def spawn(tmp_path):
    """Starts a process that ends with the test. Gives it, and the file of its output."""
    processes = []

    def start(*command, **options):
        log = tmp_path / f"process{len(processes)}.log"
        with log.open("w") as out:
            processes.append(
                subprocess.Popen(list(map(str, command)), stdout=out, stderr=out, **options)
            )
        return processes[-1], log

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def start_daemon(spawn):
    def start(*flags, program=BIN / "server/vmafd", **options):
        ports = ["--listen=127.0.0.1:0", "--metrics_listen=127.0.0.1:0"]
        return Daemon(*spawn(program, "--backend=cpu", *ports, *flags, **options))

    return start


@pytest.fixture
def daemon(made_up_model, start_daemon):
    return start_daemon()


@pytest.fixture
def pair(tmp_path):
    """A reference and a distorted clip of 160x90, longer than any window."""
    return [Clip(tmp_path, 160, 90, 100, distortion) for distortion in (0, 2)]


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    """The folder of the archive and the wheels, which are made once for all tests."""
    folder = tmp_path_factory.mktemp("dist")
    run(ROOT / "dev", "package", "--quick", folder)
    return folder


@pytest.fixture(scope="session")
def prefix(dist, tmp_path_factory):
    """The folder into which the archive is unpacked."""
    folder = tmp_path_factory.mktemp("unpacked")
    run("tar", "xzf", next(dist.glob("*.tar.gz")), "-C", folder, "--strip-components=1")
    return folder


@pytest.fixture
def address(prefix, made_up_model, start_daemon):
    """Where the archive's daemon listens."""
    return start_daemon(
        f"--model_dir={made_up_model.parent}", program=prefix / "bin/vmafd", env={}
    ).address


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    need_shared()
    return make_sources(tmp_path_factory.mktemp("sources"))


@pytest.fixture
def bench_for(sources, shared, tmp_path, start_daemon):
    return lambda way: Bench(sources, tmp_path, way, start_daemon)


@pytest.fixture(params=WAYS)
def everywhere(request, bench_for):
    return bench_for(request.param)


@pytest.fixture(params=["in_process", "packets"])
def both(request, bench_for):
    """Decoded in the client, and in a daemon."""
    return bench_for(request.param)


@pytest.fixture
def here(bench_for):
    return bench_for("in_process")
