"""The archive and the wheels, away from the checkout and its build environment."""

import shutil
import sys
from pathlib import Path

import pytest

from support import ROOT, need, run, vmafc_log

BARE = ["env", "-i", "PATH=/usr/bin:/bin"]

PYTHON_PROGRAM = """
import sys, numpy, vmafd
assert vmafd.__file__.startswith(sys.argv[1]), vmafd.__file__
clips = (numpy.fromfile(name, numpy.uint8).reshape(100, -1) for name in ("r.yuv", "d.yuv"))
with vmafd.Client(sys.argv[2]) as client, client.open(vmafd.Format(160, 90)) as session:
    session.score(*clips)
    print(session.finish()[0].pooled["vmaf"].mean)
"""

CPP_PROGRAM = r"""
#include <fstream>
#include <iomanip>
#include <iostream>

#include "client/in_process/in_process.h"
#include "client/remote.h"

void Score(vmafd::Client& client) {
  const vmafd::Format format = {{160, 90}};
  const vmafd::Request request = {.reference = format, .renditions = {format}, .models = {{}}};
  auto stream = client.Open(request, nullptr).value();
  std::ifstream files[] = {std::ifstream("r.yuv"), std::ifstream("d.yuv")};
  std::string frame(format.frame_bytes(), 0);
  for (int i = 0; files[i % 2].read(frame.data(), frame.size()); ++i) {
    const absl::Status status = stream->Write(i % 2, i / 2, {{frame.data()}});
    if (!status.ok()) std::cerr << status;
  }
  const vmafd::Summary summary = stream->Finish().value();
  std::cout << std::setprecision(17) << summary.renditions[0].pooled.back().mean << "\n";
}

int main(int, char** argv) {
  Score(*vmafd::Connect(argv[1]));
  Score(*vmafd::OpenInProcess({}).value());
}
"""


@pytest.fixture
def bare(made_up_model):
    return [*BARE, f"VMAFD_MODEL_DIR={made_up_model.parent}"]


@pytest.fixture
def mean(made_up_model, pair, tmp_path, monkeypatch):
    """Of r.yuv and d.yuv in the current folder."""
    monkeypatch.chdir(tmp_path)
    for clip, name in zip(pair, ["r.yuv", "d.yuv"], strict=True):
        clip.frames.tofile(name)
    return vmafc_log(pair[0].path, pair[1].path)["pooled_metrics"]["vmaf"]["mean"]


def test_everything_loads_from_the_archive_or_from_libc(prefix):
    files = [
        prefix / name
        for name in (
            "bin/vmafd",
            "bin/vmafc",
            "libexec/vmafd-helper",
            "lib/libvmaf.so.3",
            "lib/vmafd/libvmafd_client.so",
            "lib/vmafd/libvmafd_remote.so",
        )
    ]
    for line in run(*BARE, "ldd", *files).stdout.splitlines():
        if "=>" in line and str(prefix) not in line:
            assert line.split()[0].split(".")[0] in (
                "libc",
                "libm",
                "libdl",
                "librt",
                "libpthread",
                "libresolv",
            ), line


def test_vmafc_scores_alone_and_through_the_daemon(prefix, bare, address, mean, pair):
    for flags in ([], ["--server", address]):
        out = run(
            *bare, prefix / "bin/vmafc", "-r", pair[0].path, "-d", pair[1].path, *flags
        ).stdout
        assert f"{mean:.6f}" in out


def test_vmafc_needs_grpc_only_for_a_daemon(prefix, bare, address, mean, pair, tmp_path):
    assert "grpc" not in run(*BARE, "ldd", prefix / "bin/vmafc").stdout
    partial = tmp_path / "partial"
    shutil.copytree(prefix, partial, ignore=shutil.ignore_patterns("libvmafd_remote.so"))
    command = [*bare, partial / "bin/vmafc", "-r", pair[0].path, "-d", pair[1].path]
    assert f"{mean:.6f}" in run(*command).stdout
    assert "libvmafd_remote.so" in run(*command, "--server", address, status=255).stderr


def test_the_models_are_installed_where_they_are_found(prefix, shared, pair, tmp_path):
    home = [*BARE, f"HOME={tmp_path}"]
    run(*home, f"VMAFD_MODEL_URL=file://{tmp_path}", prefix / "bin/vmafd-models", status=1)
    run(*home, f"VMAFD_SHARED={shared}", prefix / "bin/vmafd-models")
    run(
        *home,
        prefix / "bin/vmafc",
        "-r",
        pair[0].path,
        "-d",
        pair[1].path,
        "-m",
        "version=vmaf_4k_v0.6.1",
    )


def test_programs_build_against_it_with_the_systems_compiler(
    prefix, bare, address, mean, made_up_model
):
    need("g++", "pkg-config")
    Path("main.cc").write_text(CPP_PROGRAM)
    script = f"""export PKG_CONFIG_PATH={prefix}/lib/pkgconfig
        g++ -std=c++20 main.cc $(pkg-config --cflags --libs vmafd) -o main && ./main {address} &&
        gcc {ROOT}/tests/python/like_ffmpeg.c $(pkg-config --cflags --libs libvmaf) -o filter &&
        ./filter 160 90 r.yuv d.yuv {made_up_model} a b"""
    lines = run(*bare, "sh", "-c", script).stdout.splitlines()
    assert [float(line.split()[-1]) for line in lines[:3]] == [mean] * 3


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_python_package_installs_and_scores(dist, prefix, address, mean, tmp_path, source):
    target = next(dist.glob("*-any.whl"))
    assert target.name.startswith("vmafd-" + run(prefix / "bin/vmafc", "--version").stderr.strip())
    if source == "git":
        need("git")
        for name in ("client/python", "docs"):
            shutil.copytree(ROOT / name, tmp_path / "repository" / name)
        shutil.copy(ROOT / "pyproject.toml", tmp_path / "repository")
        commit = "git init && git add ."
        commit += " && git -c user.name=test -c user.email=test@localhost commit -m all"
        run(*BARE, "sh", "-c", commit, cwd=tmp_path / "repository")
        target = f"git+file://{tmp_path}/repository"
    run(*BARE, sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv")
    python = [*BARE, tmp_path / "venv/bin/python"]
    run(*python, "-m", "pip", "install", "--no-index", "--no-build-isolation", target)
    assert list(tmp_path.glob("venv/lib/*/site-packages/vmafd/py.typed"))
    assert float(run(*python, "-c", PYTHON_PROGRAM, tmp_path / "venv", address).stdout) == mean


def test_the_platform_wheel_alone_scores_compressed_files(dist, bare, pair, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for clip, name in zip(pair, ["r", "d"], strict=True):
        run("x264", "-o", f"{name}.mkv", clip.path)
        run("ffmpeg", "-i", f"{name}.mkv", "-c", "copy", f"{name}.mp4")
    run(*BARE, sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv")
    python = [*bare, tmp_path / "venv/bin/python"]
    run(*python, "-m", "pip", "install", "--no-index", next(dist.glob("*manylinux*.whl")))
    program = """import vmafd
(result,) = vmafd.score("r.mp4", "d.mp4")
print(result.pooled["vmaf"].mean, vmafd.Client.local("cpu").capabilities().backend)"""
    mean = vmafc_log("r.mp4", "d.mp4")["pooled_metrics"]["vmaf"]["mean"]
    assert run(*python, "-c", program).stdout == f"{mean} cpu\n"
    assert f"{mean:.6f}" in run(*bare, "venv/bin/vmafc", "-r", "r.mp4", "-d", "d.mp4").stdout
    assert "--zones" in run(*bare, "venv/bin/vmafd-search", "--help").stdout
