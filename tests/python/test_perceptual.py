"""XPSNR, Butteraugli, ColorVideoVDP and PU-PSNR, as users meet them."""

import json
import math
import subprocess

import pytest

import vmafd
from support import VMAFC, Clip, column, eventually, run, vmafc_log

NAMES = ["xpsnr", "butteraugli", "cvvdp", "pu_psnr"]
ALL = ["-n", *(f"--feature={name}" for name in NAMES)]
SCORES = ("frames", "pooled_metrics", "aggregate_metrics")

pytestmark = pytest.mark.usefixtures("shared")


@pytest.fixture
def clips(tmp_path):
    """At 60 frames a second, where cvvdp reads 16 frames back and xpsnr two."""
    made = [Clip(tmp_path, 96, 64, 90, distortion) for distortion in (0, 2, 4)]
    for clip in made:
        header, frames = clip.path.read_bytes().split(b"\n", 1)
        words = [b"F60:1" if word.startswith(b"F") else word for word in header.split()]
        clip.path.write_bytes(b" ".join(words) + b"\n" + frames)
    return made


def scores_of(log):
    return [log[part] for part in SCORES]


def test_ranges_and_skips_have_the_bits_of_the_whole_run(clips):
    paths = clips[0].path, clips[1].path
    whole = vmafc_log(*paths, *ALL)
    for first, last in ((0, 0), (1, 1), (5, 20), (40, 89), (89, 89)):
        part = vmafc_log(*paths, *ALL, f"--frames={first}-{last}")
        assert part["frames"] == whole["frames"][first : last + 1]
    skipping = vmafc_log(*paths, *ALL, "--subsample=7")
    assert skipping["frames"] == whole["frames"][::7]
    for name in ("axpsnr_y", "pu_apsnr"):
        assert skipping["aggregate_metrics"][name] == whole["aggregate_metrics"][name]


def test_each_rendition_has_the_bits_of_its_own_run(clips, tmp_path):
    flags = [part for n in (1, 2) for part in ("-d", clips[n].path, "-o", tmp_path / f"{n}.json")]
    run(VMAFC, "-r", clips[0].path, *flags, *ALL, "--json", "--precision=max", "--backend=cpu")
    for n in (1, 2):
        alone = vmafc_log(clips[0].path, clips[n].path, *ALL)
        assert scores_of(json.loads((tmp_path / f"{n}.json").read_text())) == scores_of(alone)


def test_segments_and_a_lost_daemon_change_no_bit(clips, start_daemon, spawn, tmp_path):
    expected = scores_of(vmafc_log(clips[0].path, clips[1].path, *ALL))
    daemons = [start_daemon("--threads=1") for _ in range(3)]
    fleet = ["--server", ",".join(daemon.address for daemon in daemons)]
    cut = vmafc_log(clips[0].path, clips[1].path, *ALL, *fleet, "--segment_frames=7")
    assert scores_of(cut) == expected

    log = tmp_path / "log.json"
    flags = [*ALL, *fleet, "--segment_frames=0", "--json", "--precision=max", "-o", log]
    before = [daemon.sample("frames_total") for daemon in daemons]
    process, told = spawn(VMAFC, "-r", clips[0].path, "-d-", *flags, stdin=subprocess.PIPE)
    data = clips[1].path.read_bytes()
    process.stdin.write(data[: len(data) // 2])
    process.stdin.flush()
    busy = eventually(
        lambda: [
            d for d, n in zip(daemons, before, strict=True) if d.sample("frames_total") > n + 30
        ]
    )
    busy[0].process.kill()
    process.stdin.write(data[len(data) // 2 :])
    process.stdin.close()
    assert process.wait(60) == 0, told.read_text()
    assert scores_of(json.loads(log.read_text())) == expected


def test_one_frame_is_a_still_picture_and_the_first_of_two_is_not(clips):
    paths = clips[0].path, clips[1].path
    still = vmafc_log(*paths, *ALL, "--frame_cnt=1")
    video = vmafc_log(*paths, *ALL, "--frame_cnt=2")
    assert still["aggregate_metrics"]["cvvdp_jod"] == column(still, "cvvdp")[0]
    ratio = column(still, "cvvdp_q")[0] / column(video, "cvvdp_q")[0]
    assert ratio == pytest.approx(0.577918291091919, rel=1e-4)


def test_equal_pictures_get_each_metrics_best(clips):
    log = vmafc_log(clips[0].path, clips[0].path, *ALL, "--frame_cnt=3")
    assert log["frames"][2]["metrics"] == {
        **dict.fromkeys(["xpsnr_y", "xpsnr_cb", "xpsnr_cr", "pu_psnr"]),
        **dict.fromkeys(["butteraugli_max", "butteraugli_3norm", "cvvdp_q"], 0),
        "cvvdp": 10,
    }
    assert log["aggregate_metrics"]["cvvdp_jod"] == 10


@pytest.mark.parametrize("resume", [False, True])
def test_python_gets_the_bits_of_vmafc(clips, start_daemon, resume):
    log = vmafc_log(clips[0].path, clips[1].path, *ALL)
    with vmafd.Client(start_daemon().address, resume=resume) as client:
        with pytest.raises(vmafd.InvalidRequestError, match="frame_rate=RATE"):
            client.open(vmafd.Format(96, 64), models=[], features=["cvvdp"])
        with client.open(vmafd.Format(96, 64, frame_rate=60), models=[], features=NAMES) as session:
            frames = list(session.score(clips[0].frames, clips[1].frames))
            (summary,) = session.finish()
    assert [frame.scores for frame in frames] == [frame["metrics"] for frame in log["frames"]]
    assert summary.aggregates == log["aggregate_metrics"]


def test_a_2160p60_session_fits_the_default_budgets(start_daemon):
    deep = vmafd.Format(3840, 2160, 10, frame_rate=60, matrix=9, transfer=16)
    with (
        vmafd.Client(start_daemon().address, retry_seconds=0) as client,
        client.open(deep, models=[], features=["cvvdp"]) as session,
    ):
        assert session.columns[0] == ["cvvdp", "cvvdp_q"]


def test_a_missing_table_is_named(clips, tmp_path):
    flags = ["-r", clips[0].path, "-d", clips[1].path, "-n", "--feature=cvvdp"]
    done = run(VMAFC, *flags, status=255, env={"VMAFD_MODEL_DIR": tmp_path, "HOME": tmp_path})
    assert "cvvdp" in done.stderr
    assert "models" in done.stderr


@pytest.mark.parametrize(
    ("transfer", "display"),
    [("smpte2084", "standard_hdr_pq"), ("arib-std-b67", "standard_hdr_hlg")],
)
def test_hdr_tags_choose_the_display_and_are_recorded(both, transfer, display):
    tags = f"-D 10 --bframes 0 --colormatrix bt2020nc --colorprim bt2020 --transfer {transfer}"
    both.make(f"""
        y4m r8.y4m deep.y4m -pix_fmt yuv420p10le
        hevc deep.y4m r.mp4 --crf 10 {tags}; hevc deep.y4m d.mp4 --crf 30 {tags}
        y4m r.mp4 plain_r.y4m; y4m d.mp4 plain_d.y4m""")
    advice = both.score("-r r.mp4 -d d.mp4").text("sdr_metric")
    flags = advice.partition("-d DISTORTED ")[2].partition(" scores")[0]
    tagged = both.sound(f"-r r.mp4 -d d.mp4 {flags}")
    options = f"display={display}:matrix=9"
    told = both.score(
        f"-r plain_r.y4m -d plain_d.y4m -n --feature cvvdp={options} --feature pu_psnr={options}"
    )
    assert scores_of(tagged.log) == scores_of(told.log)
    assert display in json.dumps(tagged.details["features"])
    assert math.isfinite(tagged.mean("pu_psnr"))
    unfit = both.score("-r r.mp4 -d d.mp4 -n --feature cvvdp=display=standard_fhd")
    assert unfit.codes() == {"metric_display"}
