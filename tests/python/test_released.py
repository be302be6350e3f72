"""Whatever was written against a release still works with today's programs.

Each test reads an interface from a released commit's own files, which come from Git's history.
An interface may grow, but nothing in it may go or change its meaning.
"""

import collections
import ctypes
import itertools
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import yaml

from support import BIN, ROOT, VMAFC, Clip, Daemon, column, fetch, need, run, vmafc_log

# The commit of each release. A line here holds one more release to all the tests below.
RELEASES = {
    "0.1.0": "53a1044e201f04e58fa9b8d98c4e46468f4d4ddf",
}


@pytest.fixture(scope="module", params=RELEASES)
def release(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with the files of a released commit."""
    need("git")
    commit, folder = RELEASES[request.param], tmp_path_factory.mktemp("release")
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE)
    assert archive.returncode == 0, f"no commit {commit}: this test needs a clone with its history"
    subprocess.run(["tar", "x", "-C", folder], input=archive.stdout, check=True)
    return folder


def read_all(folder: Path, pattern: str) -> str:
    """The text of all the files that match."""
    return "\n".join(path.read_text() for path in sorted(folder.glob(pattern)))


def test_the_proto_breaks_neither_the_wire_nor_generated_code(release: Path) -> None:
    # FILE is buf's strictest set of rules. It is named here so that buf.yaml cannot relax it.
    rules = json.dumps({"version": "v2", "breaking": {"use": ["FILE"]}})
    run("buf", "breaking", "--config", rules, "--against", release / "proto", cwd=ROOT / "proto")


# Scores a ladder of two renditions, and meets two refusals. The daemon allows one session.
PYTHON_PROGRAM = """
import dataclasses, json, sys, numpy, vmafd

seen = {"package": vmafd.__file__}
large, small = vmafd.Format(160, 90), vmafd.Format(80, 46, 10)
psnr = vmafd.Feature("psnr", {"enable_apsnr": True})
with vmafd.Client(sys.argv[1], retry_seconds=0) as client:
    seen["features"] = list(client.capabilities().features)
    try:
        client.open(large, models=["absent"])
    except vmafd.InvalidRequestError as error:
        seen["unknown_model"] = error.code
    with client.open(large, large, small, features=[psnr]) as session:
        try:
            client.open(large)
        except vmafd.BusyError as error:
            seen["retry_after"] = error.retry_after
        clips = numpy.load(sys.argv[2]).values()
        seen["frames"] = [dataclasses.asdict(frame) for frame in session.score(*clips)]
        seen["summaries"] = [dataclasses.asdict(summary) for summary in session.finish()]
print(json.dumps(seen))
"""


@pytest.mark.usefixtures("made_up_model")
def test_the_python_package_gets_the_scores_of_vmafc(
    release: Path, start_daemon: Callable[..., Daemon], pair: list[Clip], tmp_path: Path
) -> None:
    clips = [*pair, Clip(tmp_path, 80, 46, 100, 3, depth=10)]
    np.savez(tmp_path / "clips.npz", *(clip.frames for clip in clips))
    address = start_daemon("--max_sessions=1").address
    command = [sys.executable, "-c", PYTHON_PROGRAM, address, tmp_path / "clips.npz"]
    seen = json.loads(run(*command, env={"PYTHONPATH": release / "client/python"}).stdout)

    assert Path(seen["package"]).is_relative_to(release)
    assert "psnr" in seen["features"]
    assert seen["unknown_model"] == "NOT_FOUND"
    assert seen["retry_after"] > 0
    for rendition, clip in enumerate(clips[1:]):
        log = vmafc_log(clips[0].path, clip.path, "--feature", "psnr=enable_apsnr=true")
        frames = [frame for frame in seen["frames"] if frame["rendition"] == rendition]
        assert [(frame["frame"], frame["scores"]) for frame in frames] == [
            (frame["frameNum"], frame["metrics"]) for frame in log["frames"]
        ]
        assert seen["summaries"][rendition]["pooled"] == log["pooled_metrics"]
        assert seen["summaries"][rendition]["aggregates"] == log["aggregate_metrics"]


def test_the_cpp_example_builds_against_the_archive_and_gets_the_scores_of_vmafc(
    release: Path, prefix: Path, address: str, pair: list[Clip], tmp_path: Path
) -> None:
    need("g++", "pkg-config")
    search_path = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    flags = run("pkg-config", "--cflags", "--libs", "vmafd", env=search_path).stdout.split()
    # The pinned x264 has its header and library beside the program.
    x264 = Path(shutil.which("x264")).parents[1]
    flags += [f"-I{x264}/include", x264 / "lib/libx264.so", f"-Wl,-rpath,{x264}/lib"]
    program, source, encode = (tmp_path / name for name in ("x264_live", "source.yuv", "out.264"))
    run("g++", "-std=c++20", release / "examples/x264_live.cc", *flags, "-o", program)

    pair[0].frames.tofile(source)
    with source.open() as frames:
        printed = run(program, address, 160, 90, 32, encode, stdin=frames).stdout
    log = vmafc_log(pair[0].path, encode)
    assert len(log["frames"]) == len(pair[0].frames)
    assert printed.splitlines() == [
        *(f"frame {index}: {score:.6f}" for index, score in enumerate(column(log))),
        f"mean: {log['pooled_metrics']['vmaf']['mean']:.6f}",
    ]


def installed_headers(release: Path) -> set[str]:
    """The paths under include/ in a release's archive, apart from Abseil's."""
    # Its tools/package.sh names some headers after -MM, and installs them with all they include.
    (words,) = re.findall(r" -MM .*\\\n(.*) \|$", (release / "tools/package.sh").read_text(), re.M)
    pending, found = run("bash", "-c", f"echo {words}").stdout.split(), set()
    while pending:
        found.add(header := pending.pop())
        included = re.findall(r'^#include "(.*)"', (release / header).read_text(), re.M)
        pending += [name for name in included if name not in found and (release / name).exists()]
    libvmaf = {f"libvmaf/{path.name}" for path in (release / "client/libvmaf/api").iterdir()}
    return libvmaf | {f"vmafd/{header}" for header in found}


def test_every_header_is_still_installed(release: Path, prefix: Path) -> None:
    headers = installed_headers(release)
    assert {"vmafd/client/remote.h", "vmafd/base/format.h", "libvmaf/libvmaf.h"} <= headers
    assert [header for header in headers if not (prefix / "include" / header).is_file()] == []


def test_libvmaf_still_exports_every_function(release: Path, prefix: Path) -> None:
    functions = set(re.findall(r"\b(vmaf_\w+)\(", read_all(release, "client/libvmaf/api/*.h")))
    assert "vmaf_init" in functions
    library = ctypes.CDLL(prefix / "lib/libvmaf.so.3")
    assert [name for name in functions if not hasattr(library, name)] == []


def daemon_defaults(release: Path) -> dict[str, Any]:
    """The default of each of a release's daemon flags. That of an unset flag is None."""
    source = read_all(release, "server/**/*.cc")
    flags = re.findall(r'^ABSL_FLAG\(([^,]+),\s+(\w+),\s+("[^"]*"|[^,]+),', source, re.M)
    assert len(flags) == source.count("ABSL_FLAG(") > 0
    defaults = {}
    for kind, name, literal in flags:
        value = None if literal == "std::nullopt" else json.loads(literal)
        # A float is written with a point, so a flag that has become an integer refuses it.
        defaults[name] = float(value) if kind == "double" else value
    return defaults


def test_every_flag_of_the_daemon_keeps_its_default(release: Path) -> None:
    # Abseil's help has "--NAME (TEXT); default: VALUE;" over any number of lines, and status 1.
    words = " ".join(run(BIN / "server/vmafd", "--help", status=1).stdout.split())
    today = {
        name: json.loads(literal) if literal else None
        for name, literal in re.findall(r"--(\w+) \(.*?\); default: (.*?);", words)
    }
    released = daemon_defaults(release)
    assert {name: today.get(name, "no such flag") for name in released} == released


@pytest.mark.usefixtures("made_up_model")
def test_the_daemon_starts_and_scores_with_every_flag(
    release: Path, start_daemon: Callable[..., Daemon], pair: list[Clip]
) -> None:
    values = daemon_defaults(release)
    values |= {"backend": "cpu", "listen": "127.0.0.1:0", "metrics_listen": "127.0.0.1:0"}
    daemon = start_daemon(
        *(f"--{name}={'' if value is None else value}" for name, value in values.items())
    )
    paths = [clip.path for clip in pair]
    assert column(vmafc_log(*paths, "--server", daemon.address)) == column(vmafc_log(*paths))


# Values for vmafc's flags, under a flag's name or else under the placeholder in its help.
VMAFC_VALUES = {
    "aom_ctc": [f"v{version}.0" for version in range(1, 8)],
    "backend": ["auto", "cuda", "cpu"],
    "bitdepth": ["8", "10", "12", "16"],
    "feature": ["psnr", "psnr=enable_mse=true:min_sse=1"],
    "model": ["version=vmaf_v0.6.1:name=phone:enable_transform:disable_clip"],
    "nflx_ctc": ["v1.0"],
    "offset": ["2", "-2"],
    "pixel_format": ["420", "422", "444", "400", "nv12", "p010"],
    "scaler": ["bicubic", "lanczos"],
    "BITS": ["0", "255"],
    "FILE": ["file"],
    "FIRST-[LAST]": ["2-", "2-5"],
    "FOLDER": ["."],
    "HOST:PORT[,...]": ["127.0.0.1:1", "127.0.0.1:1,127.0.0.1:2"],
    "KBPS": ["2500"],
    "N": ["8"],
    "NAME": ["vmaf"],
    "N|max": ["8", "max"],
    "P,P...": ["1,5"],
    "RATE": ["60", "29.97", "30000/1001"],
    "WxH": ["640x360"],
    "WxH+X+Y": ["64x64+2+2"],
    "WxH:NAME[:N]": ["640x360:nv12", "640x360:420:10"],
}


def test_vmafc_accepts_every_flag(release: Path, tmp_path: Path) -> None:
    # A row of the table of flags starts with {"NAME", 'LETTER' or 0, "PLACEHOLDER" or nullptr.
    source = read_all(release, "client/cli/**/*.cc")
    flags = re.findall(r"""\{"(\w+)",\s+(?:'(\w)'|0),\s+(?:"([^"]+)"|nullptr),""", source)
    assert {("reference", "r", "FILE"), ("help", "", "")} <= set(flags)
    # vmafc takes a prefix of a name too, so only its help shows that a flag is still itself.
    listed = re.findall(r"--(\w+)", run(VMAFC, "--help").stdout)
    assert [name for name, _, _ in flags if name not in listed] == []

    for name, letter, placeholder in flags:
        spellings = [f"--{name}", f"-{letter}"] if letter else [f"--{name}"]
        values = (VMAFC_VALUES.get(name) or VMAFC_VALUES[placeholder]) if placeholder else [None]
        for spelling, value in itertools.product(spellings, values):
            words = [spelling] if value is None else [spelling, value]
            # With --version it checks each flag, and then opens no file and calls no daemon.
            run(VMAFC, "-r", "reference", "-d", "distorted", *words, "--version", cwd=tmp_path)


def render(chart: Path, values: dict[str, Any]) -> str:
    return run("helm", "template", "vmafd", chart, "--values=-", input=json.dumps(values)).stdout


def other_values(schema: dict[str, Any], default: Any) -> list[Any]:
    """Values that the schema of one key allows, apart from its default."""
    if "enum" in schema:
        return [value for value in schema["enum"] if value != default]
    values: list[Any] = []
    for kind in schema["type"] if isinstance(schema["type"], list) else [schema["type"]]:
        match kind:
            case "boolean":
                values += [not default]
            case "integer":
                values += [default + 1, *(schema[k] for k in ("minimum", "maximum") if k in schema)]
            case "number":
                values += [default * 1.125]
            case "string":
                texts = [f"{default}other", "--other", "30s", "10%"]
                values += [next(t for t in texts if re.search(schema.get("pattern", ""), t))]
            case "array":
                values += [[item] for item in other_values(schema["items"], "")]
            case "object":
                values += [{"other": "value"}]
            case _:
                pytest.fail(f"no value is known for the type {kind}")
    return [value for value in values if value != default]


def changes(
    schema: dict[str, Any], values: dict[str, Any]
) -> Iterator[tuple[str, dict[str, Any], dict[str, Any]]]:
    """For each key of a schema: its name, and whole sets of values that differ in it alone."""
    for key, rule in schema["properties"].items():
        if key == "global":  # Helm's own, which the chart does not read.
            continue
        if "properties" in rule:
            for name, before, after in changes(rule, values[key]):
                yield f"{key}.{name}", values | {key: before}, values | {key: after}
            continue
        # The other keys of a feature count only while it is on.
        before = values | {"enabled": True} if "enabled" in values else values
        others = other_values(rule, before[key])
        assert others, key
        for value in others:
            yield f"{key}={value}", before, before | {key: value}


def test_every_chart_value_is_accepted_and_has_an_effect(release: Path) -> None:
    schema = json.loads((release / "deploy/chart/values.schema.json").read_text())
    defaults = yaml.safe_load((release / "deploy/chart/values.yaml").read_text())
    ignored = [
        name
        for name, before, after in changes(schema, defaults)
        if render(ROOT / "deploy/chart", before) == render(ROOT / "deploy/chart", after)
    ]
    assert ignored == []


@pytest.mark.parametrize("every_feature", [False, True])
def test_the_chart_keeps_its_objects_and_their_selectors(
    release: Path, every_feature: bool
) -> None:
    """An upgrade deletes an object that is renamed, and fails on a Deployment's new selector."""
    values = yaml.safe_load((release / "deploy/chart/values.yaml").read_text())
    for section in values.values():
        if every_feature and isinstance(section, dict) and "enabled" in section:
            section["enabled"] = True

    def selectors(tree: Path) -> dict[tuple[str, str], Any]:
        objects = filter(None, yaml.safe_load_all(render(tree / "deploy/chart", values)))
        return {
            (item["kind"], item["metadata"]["name"]): item.get("spec", {}).get("selector")
            for item in objects
        }

    released, today = selectors(release), selectors(ROOT)
    assert released["Deployment", "vmafd"]
    assert {name: today.get(name, "no such object") for name in released} == released


def test_every_metric_is_still_exported_with_its_labels(
    release: Path, daemon: Daemon, pair: list[Clip]
) -> None:
    vmafc_log(pair[0].path, pair[1].path, "--server", daemon.address)
    page = fetch(f"http://{daemon.metrics}/metrics")
    # The names and the values of the labels of each series, in one set.
    today: dict[str, set[str]] = collections.defaultdict(set)
    for name, labels in re.findall(r"^vmafd_(\w+)(\{.*\})? ", page, re.M):
        today[name].update(*re.findall(r'(\w+)="([^"]*)"', labels))

    # The first table of the release's page on monitoring has names, and labels with their values.
    table = (release / "docs/monitoring.md").read_text().split("\n## ")[0]
    released = {
        name: set(re.findall(r"`(\w+)`", labels))
        for names, labels in re.findall(r"^\| (`[^|]*)\|([^|]*)\|", table, re.M)
        for name in re.findall(r"`(\w+)`", names)
    }
    assert {"outcome", "ok"} <= released["sessions_total"]
    for name, labels in released.items():
        series = f"{name}_bucket" if f"# TYPE vmafd_{name} histogram" in page else name
        assert series in today
        assert labels <= today[series], name

    # Its dashboards and alerts also depend on which metrics are histograms.
    chart = release / "deploy/chart"
    queries = read_all(chart, "dashboards/*.json") + read_all(chart, "alerts.yaml")
    assert set(re.findall(r"\bvmafd_(\w+)", queries)) - set(today) == set()
