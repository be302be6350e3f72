"""Pictures of where each metric finds its error."""

import json

import numpy as np
import pytest

import vmafd
from support import VMAFC, Clip, column, run, vmafc_log

WIDTH, HEIGHT = 320, 256
SQUARE = np.s_[96:160, 192:256]
AROUND = np.s_[64:192, 160:288]
MAPPED = ["butteraugli", "cambi", "cvvdp", "psnr", "ssimulacra2"]

pytestmark = pytest.mark.usefixtures("shared")


@pytest.fixture
def damaged():
    """Two frames of noise, and the same with one square of smooth bands."""
    luma = np.random.default_rng(1).integers(50, 80, (HEIGHT, WIDTH), np.uint8)
    banded = luma.copy()
    banded[SQUARE] = 60 + np.arange(64) // 8
    grey = np.full((HEIGHT // 2, WIDTH // 2), 128, np.uint8)
    return [[(picture, grey, grey)] * 2 for picture in (luma, banded)]


def last_frame(address, name, format, clips, **options):
    feature = vmafd.Feature(name, options)
    with (
        vmafd.Client(address) as client,
        client.open(format, models=[], features=[feature]) as session,
    ):
        return list(session.score(*clips))[-1]


def pooled(name, pixels):
    """The scores that follow from a map."""
    if name == "psnr":
        return {"psnr_y": 10 * np.log10(255**2 / pixels.mean())}
    if name == "butteraugli":
        norms = [np.mean(pixels**p) ** (1 / p) for p in (3, 6, 12)]
        return {"butteraugli_max": pixels.max(), "butteraugli_3norm": np.mean(norms)}
    if name == "ssimulacra2":
        s = pixels.mean() * 0.9562382616834844
        s = 2.326765642916932 * s - 0.020884521182843837 * s**2 + 6.248496625763138e-05 * s**3
        return {"ssimulacra2": 100 - 10 * s**0.6276336467831387}
    return {}


@pytest.mark.parametrize("name", MAPPED)
def test_a_map_shows_the_damaged_square_and_pools_to_the_score(start_daemon, damaged, name):
    address, format = start_daemon().address, vmafd.Format(WIDTH, HEIGHT, frame_rate=30)
    frame = last_frame(address, name, format, damaged, map=True)
    plain = last_frame(address, name, format, damaged)
    assert (frame.scores, plain.maps) == (plain.scores, {})
    pixels = frame.maps[name].astype(float)
    outside = np.ones(pixels.shape, bool)
    outside[AROUND] = False
    assert pixels[SQUARE].mean() > 10 * pixels[outside].mean()
    for score, value in pooled(name, pixels).items():
        assert frame.scores[score] == pytest.approx(value, rel=1e-5)


def test_the_map_of_cvvdp_is_that_of_its_authors(start_daemon, shared):
    def frames(name):
        data = (shared / f"clips/src01_576x324_{name}.y4m").read_bytes()
        records = np.frombuffer(data, np.uint8, offset=data.index(b"\n") + 1)
        return records.reshape(-1, 6 + 576 * 324 * 3 // 2)[:2, 6:]

    format, clips = vmafd.Format(576, 324, frame_rate=30), [frames("ref"), frames("dis")]
    frame = last_frame(
        start_daemon().address, "cvvdp", format, clips, map=True, display="standard_fhd"
    )
    assert frame.maps["cvvdp"][100, 100] == pytest.approx(0.0641, abs=1e-3)


def test_the_worst_frames_get_the_same_files_in_every_way(everywhere, here):
    flags = f"-r r8.y4m -d d8.mp4 --maps {','.join(MAPPED)} --worst 2 --html page.html --map_dir"
    verdict = everywhere.score(f"{flags} maps")
    assert verdict.scores() == everywhere.score("-r r8.y4m -d d8.mp4").scores()
    worst = [frame["frame"] for frame in verdict.details["worst"]]
    assert [frame["frame"] for frame in verdict.details["mapped"]] == worst
    here.run(f"{flags} expected")
    for frame in worst:
        for name in MAPPED:
            file = f"frame{frame:06d}_{name}.png"
            png = (here.folder / "maps" / file).read_bytes()
            assert png == (here.folder / "expected" / file).read_bytes()
            assert png[16:24] == (384).to_bytes(4, "big") + (216).to_bytes(4, "big")


def test_chosen_frames_of_a_ladder_with_offsets_are_the_right_ones(tmp_path):
    clips = [Clip(tmp_path, 64, 48, 12, distortion).path for distortion in (0, 2, 4)]
    logs = [tmp_path / "a.json", tmp_path / "b.json"]
    inputs = ["-r", clips[0], "-d", clips[1], "--offset=2", "-d", clips[2], "--offset=-3"]
    flags = ["-n", "--feature=psnr=enable_mse=true", "--json", "--precision=max", "--backend=cpu"]
    maps = ["--maps=psnr", "--map_frames=0,5", "--map_dir", tmp_path / "maps"]
    run(VMAFC, *inputs, *flags, *maps, "-o", logs[0], "-o", logs[1])
    for log in (json.loads(path.read_text()) for path in logs):
        means = [frame["maps"][0]["mean"] for frame in log["vmafd"]["mapped"]]
        assert means == pytest.approx([column(log, "mse_y")[frame] for frame in (0, 5)])
    assert len(list((tmp_path / "maps").iterdir())) == 4


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--maps vif --map_dir m", 1, "has no map"),
        ("--maps psnr", 1, "--map_dir or --html"),
        ("--map_frames 1", 1, "needs --maps"),
        ("--maps psnr --map_dir m --map_frames 99 -o log.xml", 255, "frame 99"),
    ],
)
def test_a_map_that_cannot_be_drawn_is_explained(here, flags, status, words):
    assert words in here.run(f"-r r8.y4m -d d8.mp4 {flags}", status).stderr
    assert (here.folder / "log.xml").exists() == (status == 255)


@pytest.mark.parametrize("daemons", [0, 1, 3])
def test_heatmaps_path_gives_the_files_of_libvmaf(tmp_path, start_daemon, daemons):
    clips = [Clip(tmp_path, 320, 240, 5, n, content="banded").path for n in (0, 2)]
    servers = ",".join(start_daemon().address for _ in range(daemons))
    flags = ["-n", *(["--server", servers, "--segment_frames=2"] if servers else [])]
    log = vmafc_log(*clips, *flags, f"--feature=cambi=heatmaps_path={tmp_path}/heat")
    assert log["frames"] == vmafc_log(*clips, *flags, "--feature=cambi")["frames"]
    # The score weighs the mean of each scale's highest 60%. A file's 65535 stands for 4 n^2 / 4.
    score = np.zeros(5)
    for scale, (width, height) in enumerate((320 >> s, 240 >> s) for s in range(5)):
        name = f"heat/cambi_heatmap_scale_{scale}_{width}x{height}_16b.gray"
        levels = np.sort(np.fromfile(tmp_path / name, "<u2").reshape(5, width * height))
        score += (16 >> scale) * levels[:, -int(0.6 * width * height) :].mean(axis=1) / 65535
    assert score == pytest.approx(column(log, "cambi"), abs=1e-3)
    assert score.min() > 0.1
