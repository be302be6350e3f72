"""Live streams: their names in the metrics, and their alignment."""

import json
import re
import subprocess

import numpy as np
import pytest

import vmafd
from peers import shell
from support import VMAFC, eventually, fetch, run, vmafc_log

FORMAT = vmafd.Format(160, 90)


def series(daemon, name, stream="news"):
    page = fetch(f"http://{daemon.metrics}/metrics")
    found = re.findall(rf'^vmafd_stream_{name}\{{(.*stream="{stream}".*)\}} (.*)', page, re.M)
    return {
        re.sub(r'principal="other",|,stream="[^"]*"', "", key): float(value) for key, value in found
    }


@pytest.mark.usefixtures("made_up_model")
def test_a_named_live_stream_has_series_until_it_ends(start_daemon, pair):
    daemon = start_daemon("--max_named_streams=1")
    with vmafd.Client(daemon.address) as client:
        assert not client.open(FORMAT, name="a batch job").is_monitored
        with pytest.raises(vmafd.InvalidRequestError, match="a name starts with"):
            client.open(FORMAT, name='"} 1\n', live_frame_rate=25)
        models = [vmafd.Model(), vmafd.Model(name="<b>")]
        options = {"live_frame_rate": 1000, "models": models, "features": ["psnr"]}
        session = client.open(FORMAT, FORMAT, FORMAT, name="news", **options)
        assert not client.open(FORMAT, name="one too many", live_frame_rate=25).is_monitored
        for reference, distorted in zip(pair[0].frames, pair[1].frames, strict=True):
            session.write(reference, distorted, reference)
        frames = [frame for _, frame in zip(range(2 * (100 - session.lag)), session, strict=False)]
        scores = [frame.scores["vmaf"] for frame in frames if frame.rendition == 0]
        means, least = series(daemon, "score"), series(daemon, "score_min")
        assert len(means) == 2 * 4
        assert means['metric="vmaf",rendition="0"'] == pytest.approx(np.mean(scores))
        assert least['metric="vmaf",rendition="0"'] == pytest.approx(min(scores))
        assert means['metric="psnr_y",rendition="1"'] == 60
        eventually(lambda: series(daemon, "lag_seconds")['rendition="0"'] > 0.5)
        session.finish()
        assert "vmafd_stream_" not in fetch(f"http://{daemon.metrics}/metrics")
        assert client.open(FORMAT, name="the next", live_frame_rate=25).is_monitored


def test_by_default_no_name_becomes_a_label(daemon, pair):
    flags = ["-r", pair[0].path, "-d", pair[1].path, "--server", daemon.address, "--live=25"]
    assert "--max_named_streams" in run(VMAFC, *flags, "--name=news").stderr
    assert "--name: a name" in run(VMAFC, *flags, "--name==1+1", status=1).stderr


class Cutter:
    """Makes Y4M files of chosen frames of the seeking clip and of its encode."""

    def __init__(self, shared, folder):
        self.folder, self._parts = folder, {}
        for name, clip in {"r": "seeking_480p", "d": "seeking_480p_crf35"}.items():
            flags = "-vf scale=192:108,setsar=1 -frames:v 120"
            shell(f"ffmpeg -v error -i {shared}/clips/{clip}.mp4 {flags} {name}.y4m", folder)
            header, data = (folder / f"{name}.y4m").read_bytes().split(b"\n", 1)
            self._parts[name] = header + b"\n", np.frombuffer(data, np.uint8).reshape(120, -1)

    def __call__(self, source, frames, name=None):
        header, records = self._parts[source]
        path = self.folder / f"{name or source}_cut.y4m"
        path.write_bytes(header + records[list(frames)].tobytes())
        return path


@pytest.fixture
def cut(shared, tmp_path):
    return Cutter(shared, tmp_path)


def span(*bounds):
    return [
        n for begin, end in zip(bounds[::2], bounds[1::2], strict=True) for n in range(begin, end)
    ]


ALL = span(0, 120)
FROZEN = [*span(0, 30), 29, 29, *span(32, 120)]
# What each input has, what is scored of each, and what is told.
CASES = {
    "in step": (ALL, ALL, ALL, ALL, []),
    "late": (ALL, span(37, 120), span(37, 120), span(37, 120), ["0, .* lacks 37 frames"]),
    "early": (span(12, 120), ALL, span(12, 120), span(12, 120), ["0, .* has 12 frames too many"]),
    "drops": (
        ALL,
        span(0, 20, 21, 50, 75, 120),
        ALL,
        [*span(0, 20), 19, *span(21, 50), *[49] * 25, *span(75, 120)],
        ["20, .* lacks 1 frame", "50, .* lacks 25 frames"],
    ),
    "repeats": (ALL, [*span(0, 30), *[29] * 6, *span(30, 120)], ALL, ALL, ["30, .* has 6 frames"]),
    "a freeze": (ALL, FROZEN, ALL, FROZEN, []),
    "the reference drops": (
        span(0, 60, 63, 120),
        ALL,
        span(0, 60, 63, 120),
        span(0, 60, 63, 120),
        ["60, .* has 3 frames"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_pipes_are_realigned_and_each_event_is_told(cut, case):
    reference, distorted, scored_reference, scored_distorted, events = CASES[case]
    expected = vmafc_log(cut("r", scored_reference), cut("d", scored_distorted))
    inputs = f"-r <(cat {cut('r', reference)}) -d <(cat {cut('d', distorted)})"
    flags = "--realign 40 --backend cpu --json --precision max -o - --lines lines"
    log = json.loads(shell(f"$VMAFC {inputs} {flags}", cut.folder).stdout)
    assert log["frames"] == expected["frames"]
    lines = [json.loads(line) for line in (cut.folder / "lines").read_text().splitlines()]
    told = [line["text"] for line in lines if line["type"] == "warning"]
    assert told == log["vmafd"]["warnings"]
    assert len(told) == len(events), told
    assert all(
        re.match(f"realigned: at frame {e}", t) for e, t in zip(events, told, strict=True)
    ), told


def test_a_ladder_starts_where_all_have_and_each_follows_by_itself(cut):
    inputs = [
        "-r",
        cut("r", ALL),
        "-d",
        cut("d", span(5, 100), "a"),
        "-d",
        cut("d", span(9, 120), "b"),
    ]
    logs = [cut.folder / "a.json", cut.folder / "b.json"]
    run(VMAFC, *inputs, "--realign=20", "--json", "--precision=max", "-o", logs[0], "-o", logs[1])
    for log, end in zip(logs, (100, 120), strict=True):
        expected = vmafc_log(cut("r", span(9, end)), cut("d", span(9, end)))
        assert json.loads(log.read_text())["frames"] == expected["frames"]


@pytest.mark.parametrize("realigns", [False, True])
@pytest.mark.parametrize("in_fleet", [False, True])
def test_the_daemon_hears_of_slips_and_of_a_lost_alignment(
    cut, start_daemon, spawn, realigns, in_fleet
):
    daemon = start_daemon("--max_named_streams=1")
    # The second slip is beyond the reach.
    data = cut("d", [*span(0, 20, 22, 50), *span(110, 120) * 6]).read_bytes()
    server = ",".join([daemon.address] * (1 + in_fleet))
    flags = ["--server", server, "--live=25", "--name=news", *(["--realign=5"] if realigns else [])]
    job, told = spawn(VMAFC, "-r", cut("r", ALL), "-d-", *flags, stdin=subprocess.PIPE, bufsize=0)
    job.stdin.write(data)
    eventually(lambda: series(daemon, "aligned") == {'rendition="0"': 0})
    assert series(daemon, "slips_total")['rendition="0"'] >= 1
    job.stdin.close()
    assert job.wait(60) == 0
    assert ("[realigned]" in told.read_text()) == realigns
    assert "[alignment]" in told.read_text()
