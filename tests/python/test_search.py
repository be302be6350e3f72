"""The search for a target quality."""

import json
import math
import random
import sys
from pathlib import Path

import pytest

import vmafd
from support import ROOT, Clip, run, vmafc_log
from vmafd._search.guessing import Target, next_value

pytestmark = pytest.mark.usefixtures("programs_on_path")
FAST = ["--preset", "veryfast", "--threads", "1"]


@pytest.fixture
def source(shared, tmp_path, monkeypatch):
    """Three scenes of 24 frames."""
    monkeypatch.chdir(tmp_path)
    graph = "[0]trim=end_frame=24,split[a][b];[b]negate,hflip[c];[a]split[d][e];[d][c][e]concat=3"
    clip = shared / "clips/src01_160x90_ref.y4m"
    run(
        "ffmpeg", "-stream_loop", "9", "-i", clip, "-lavfi", graph, "-c:v", "ffv1", "file:-a: b.mkv"
    )
    return Path("-a: b.mkv").absolute()


def command(*words, status=0):
    environment = {"PYTHONPATH": ROOT / "client/python"}
    return run(
        sys.executable, "-B", "-m", "vmafd", "search", *words, env=environment, status=status
    )


def guess(curve, target, values, neighbour=()):
    rule, probes = Target.parse(target), []
    while (value := next_value(values, rule, probes, neighbour)) is not None:
        score = curve(value)
        met = score >= rule.threshold if rule.is_lower_bound else score <= rule.threshold
        probes.append(vmafd.Probe(value, score, 0, met))
    return probes


@pytest.mark.parametrize("target", ["93", "vmaf.min>=100", "psnr_y.mean>=60", "cambi.max<=-60"])
def test_any_falling_curve_gives_what_a_full_scan_gives(target):
    seeded, values, neighbour = random.Random(1), range(1, 52), ()
    for _ in range(300):
        drops = [seeded.choice([0, seeded.random(), seeded.expovariate(0.3)]) for _ in values]
        top, sign = seeded.choice([50, 100, 200]), -1 if "<" in target else 1
        curve = {v: sign * min(top - sum(drops[:v]), 100) for v in values}
        if seeded.random() < 0.2:
            curve[51] = math.nan
        neighbour = probes = guess(curve.get, target, values, neighbour)
        scan = [v for v in values if sign * curve[v] >= sign * Target.parse(target).threshold]
        assert max((p.value for p in probes if p.met), default=0) == max(scan, default=0)
        assert len(probes) <= 12


def test_the_title_gets_the_last_crf_that_reaches_the_target(source):
    (title,) = vmafd.search(source, "vmaf.p5>=80", arguments=FAST, step=0.5)
    assert (title.start, title.end, title.reached) == (0, 72, True)
    run("ffmpeg", "-i", source, "source.y4m")
    found = []
    for crf in (title.best.value, title.best.value + 0.5):
        run("x264", *FAST, "--crf", crf, "-o", "encode.264", "source.y4m")
        statistics = vmafc_log("source.y4m", "encode.264", "--stats")["vmafd"]["statistics"]
        found.append(next(row["p5"] for row in statistics if row["name"] == "vmaf"))
    assert found[0] == title.best.score >= 80 > found[1]


def test_scenes_are_detected_or_listed_and_give_zones(source):
    done = command(source, "--scenes=detect", "--json=r.json", "--zones=z.txt", "--", *FAST)
    report = json.loads(Path("r.json").read_text())
    crfs = [int(scene["best"]["value"]) for scene in report["scenes"]]
    assert Path("z.txt").read_text().splitlines() == [
        f"{24 * index} {24 * index + 24} x264 --crf {crf}" for index, crf in enumerate(crfs)
    ]
    assert done.stderr.count(" gives ") == sum(len(scene["probes"]) for scene in report["scenes"])
    listed = [{"start_frame": s, "end_frame": s + 24, "zone_overrides": None} for s in (0, 24, 48)]
    Path("av1an.json").write_text(json.dumps({"scenes": listed, "frames": 72}))
    Path("cuts.txt").write_bytes(b"\xef\xbb\xbf24,\r\n\r\n48\r\n72\r\n")
    for name in ("av1an.json", "cuts.txt"):
        scenes = vmafd.search(source, scenes=name, arguments=FAST, side_by_side=1)
        assert [(s.end, s.best.value) for s in scenes] == list(zip((24, 48, 72), crfs, strict=True))


@pytest.mark.parametrize(
    "options",
    [
        {"encoder": "x265", "arguments": ["--preset", "ultrafast"]},
        {"encoder": "svt-av1", "arguments": ["--preset", "11"]},
        {"encoder": "libvpx-vp9", "arguments": ["-deadline", "realtime", "-cpu-used", "8"]},
        {"encoder": "mpeg4", "option": "q:v", "between": (2, 31)},
    ],
    ids=lambda options: options["encoder"],
)
def test_other_encoders_and_metrics(made_up_model, tmp_path, shared, options):
    source = shared / "clips/src01_160x90_ref.y4m"
    scoring = {"features": ["psnr"], "no_prediction": True}
    (title,) = vmafd.search(source, "psnr_y.mean>=35", **options, **scoring)
    beyond = next(probe for probe in title.probes if probe.value == title.best.value + 1)
    assert title.best.score >= 35 > beyond.score


def test_a_target_out_of_reach_is_said(source):
    done = command(source, "--target=99", "--between", 40, 51, "--zones=z", "--", *FAST, status=3)
    assert "frames 0-71: the target cannot be reached; crf 40 gives" in done.stdout
    assert Path("z").read_text() == "0 72 x264 --crf 40\n"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "vmaf=3"}, "a target is"),
        ({"target": "nope.mean>=3"}, "nope"),
        ({"encoder": "mpeg4"}, "give FFmpeg's option"),
        ({"arguments": ["--preset", "nope"]}, "(?s)x264 has failed.*nope"),
        ({"arguments": ["--preset", "nope"], "scenes": [1, 2, 3, 4, 5, 6]}, "x264 has failed"),
        ({"between": (9, 3)}, "from low to high"),
        ({"scenes": [-1]}, "not at -1"),
        ({"scenes": __file__}, "neither Av1an's list"),
        ({"source": __file__}, "ffmpeg has failed"),
        ({"source": __file__, "scenes": []}, "ffmpeg has failed"),
        ({"source": "nope.mp4"}, "nope.mp4 is not a file"),
    ],
)
def test_bad_input_is_named(made_up_model, tmp_path, options, cause):
    with pytest.raises((vmafd.VmafdError, ValueError), match=cause):
        vmafd.search(**{"source": Clip(tmp_path, 64, 64, 8, 0).path, **options})


def test_a_failure_keeps_old_results_and_the_scenes_that_are_done(source):
    Path("r.json").write_text("old")
    Path("cuts").write_text("24 500")
    flags = ["--scenes=cuts", "--side_by_side=1", "--between", 30, 31]
    assert "starts at 500" in command(source, *flags, "--json=r.json", status=255).stderr
    partial = json.loads(Path("r.json.partial").read_text())
    assert (partial["complete"], len(partial["scenes"])) == (False, 2)
    assert Path("r.json").read_text() == "old"
    assert "would overwrite" in command(source, "--json", source, status=255).stderr
    assert "cannot write no/z" in command(source, "--zones=no/z", status=255).stderr
