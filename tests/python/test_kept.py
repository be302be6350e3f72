"""References that a daemon keeps, from vmafc and from Python."""

import json

import pytest

import vmafd
from support import Clip, column, free_port, vmafc_log

HITS = 'kept_reference_sessions_total{outcome="hit"}'
SCORES = ("frames", "pooled_metrics", "aggregate_metrics")


def sent(daemon):
    frames = sum(
        daemon.sample(f'received_bytes_total{{transport="{way}"}}')
        for way in ("grpc", "shared_memory")
    )
    return frames + daemon.sample("packet_bytes_total")


def is_hit(bench, flags):
    """Checks that the result is that of a plain run."""
    plain = bench.score(flags)
    before = bench.daemon.sample(HITS)
    kept = bench.score(f"{flags} --keep_reference")
    assert [kept.log[part] for part in SCORES] == [plain.log[part] for part in SCORES]
    assert kept.details["warnings"] == plain.details["warnings"]
    return bench.daemon.sample(HITS) > before


@pytest.mark.parametrize("reference", ["r.y4m", "master.mp4", "open.mp4"])
def test_any_range_of_a_kept_reference_is_scored_without_sending_it(bench_for, reference):
    bench = bench_for("packets")
    bench.make("""
        h264 r.y4m master.mp4 --crf 12; h264 r.y4m open.mp4 --crf 12 --open-gop
        y4m r.y4m scene.y4m -vf trim=start_frame=14:end_frame=30; h264 scene.y4m scene.mp4""")
    job = f"-r {reference} -d d.mp4"
    assert not is_hit(bench, job)
    before = sent(bench.daemon)
    bench.score(f"{job} --keep_reference")
    assert sent(bench.daemon) - before <= (bench.folder / "d.mp4").stat().st_size
    bench.make(f"cp {reference} copy.{reference[-3:]}")
    for flags in (
        f"-r copy.{reference[-3:]} -d d.mp4",
        f"{job} --frames 23-30",
        f"{job} --subsample 5",
        f"{job} --offset 2",
        f"-r {reference} -d d8.mp4",
        f"-r {reference} -d scene.mp4 --frame_skip_ref 14",
    ):
        assert is_hit(bench, flags), flags
    for flags in (
        f"{job} --feature psnr",
        f"-r {reference} --crop 320x180+2+2 -d d.mp4 --crop 320x180+2+2",
        f"-r {reference} --crop 320x180+4+2 -d d.mp4 --crop 320x180+4+2",
    ):
        assert [is_hit(bench, flags) for _ in range(2)] == [False, True], flags


def test_a_changed_file_is_not_taken_for_the_old_one(bench_for):
    bench = bench_for("packets")
    bench.make("h264 r.y4m master.mp4 --crf 12; cp r.y4m raw.y4m; touch -d 2020-01-01 raw.y4m")
    for name in ("master.mp4", "raw.y4m"):
        assert not is_hit(bench, f"-r {name} -d d.mp4")
    bench.make("""
        h264 r.y4m master.mp4 --crf 13
        printf 'x' | dd of=raw.y4m bs=1 seek=3000000 conv=notrunc; touch -d 2020-01-01 raw.y4m""")
    for name in ("master.mp4", "raw.y4m"):
        assert not is_hit(bench, f"-r {name} -d d.mp4")


def test_a_long_clip_is_kept_in_segments(bench_for):
    bench = bench_for("packets")
    bench.make("""
        ff -f lavfi -i testsrc2=160x90:d=16 -pix_fmt yuv420p long.y4m
        h264 long.y4m master.mp4 --crf 10 --keyint 50; h264 long.y4m a.mp4 --keyint 40
        h264 long.y4m b.mp4 --keyint 70""")
    assert not is_hit(bench, "-r master.mp4 -d a.mp4 --segment_frames 100")
    misses = bench.daemon.sample(HITS.replace("hit", "miss"))
    assert misses > 1
    assert is_hit(bench, "-r master.mp4 -d b.mp4 --segment_frames 100")
    assert bench.daemon.sample(HITS.replace("hit", "miss")) == misses


def test_what_cannot_be_kept_is_said(bench_for, here):
    done = bench_for("packets").run("-r <(cat r8.y4m) -d d8.mp4 --keep_reference")
    assert "is not kept: it cannot be read twice" in done.stderr
    assert "needs --server" in here.run("-r r8.y4m -d d8.mp4 --keep_reference", 1).stderr


@pytest.mark.usefixtures("made_up_model")
def test_clients_go_to_the_daemon_that_has_it_and_survive_its_restart(start_daemon, pair):
    addresses = [f"127.0.0.1:{free_port()}" for _ in range(3)]
    daemons = [start_daemon(f"--listen={address}") for address in addresses]
    expected = column(vmafc_log(pair[0].path, pair[1].path))
    format = vmafd.Format(160, 90)
    hashes = vmafd.hash_frames(pair[0].frames, format)

    def score_with_both():
        flags = ["--server", ",".join(addresses), "--keep_reference"]
        assert column(vmafc_log(pair[0].path, pair[1].path, *flags)) == expected
        with (
            vmafd.Client(",".join(addresses)) as client,
            client.open(format, reference_hashes=hashes) as session,
        ):
            assert session.reference_is_kept
            frames = session.score(pair[0].frames, pair[1].frames)
            assert [frame.scores["vmaf"] for frame in frames] == expected

    for _ in range(3):
        score_with_both()
    assert sorted(daemon.sample(HITS) for daemon in daemons) == [0, 0, 5]
    keeper = max(daemons, key=lambda daemon: daemon.sample(HITS))
    assert sent(keeper) == (1 + 6) * 100 * 160 * 90
    keeper.process.kill()
    keeper.process.wait()
    score_with_both()
    start_daemon(f"--listen={keeper.address}")
    score_with_both()


@pytest.mark.usefixtures("made_up_model")
def test_a_session_on_a_kept_reference_moves_to_a_daemon_without_it(start_daemon, pair):
    first, second = start_daemon(), start_daemon()
    expected = column(
        vmafc_log(pair[0].path, pair[1].path, "--server", first.address, "--keep_reference")
    )
    format = vmafd.Format(160, 90)
    hashes = vmafd.hash_frames(pair[0].frames, format)
    with (
        vmafd.Client(f"{first.address},{second.address}") as client,
        client.open(format, reference_hashes=hashes) as session,
    ):
        assert session.reference_is_kept
        scores = []
        for number, frames in enumerate(zip(pair[0].frames, pair[1].frames, strict=True)):
            session.write(*frames)
            if number == 50:
                scores += [frame for _, frame in zip(range(40), session, strict=False)]
                first.process.kill()
        session.finish()
        assert [frame.scores["vmaf"] for frame in scores + session.ready()] == expected


@pytest.mark.usefixtures("made_up_model")
def test_it_is_private_and_limited_for_each_principal(start_daemon, tmp_path):
    clips = [Clip(tmp_path, 96, 64, 40, 0, content=kind) for kind in ("scene", "noise", "banded")]
    (tmp_path / "tokens").write_text("one\ntwo\n")
    (tmp_path / "principals").write_text(json.dumps({"others": {"kept_mib": 11}}))
    daemon = start_daemon(
        f"--token_file={tmp_path}/tokens", f"--principals_file={tmp_path}/principals"
    )
    format = vmafd.Format(96, 64)

    def score(token, clip, named_as):
        """Whether it was kept. Equal pictures show that it was the right one."""
        hashes = vmafd.hash_frames(named_as.frames, format)
        with (
            vmafd.Client(daemon.address, token=token) as client,
            client.open(format, models=[], features=["psnr"], reference_hashes=hashes) as session,
        ):
            assert {f.scores["psnr_y"] for f in session.score(clip.frames, clip.frames)} == {60}
            session.finish()
            return session.reference_is_kept

    assert not score("one", clips[0], clips[0])
    assert not score("two", clips[1], named_as=clips[0])
    for clip in clips[1:]:
        assert not score("two", clip, clip)
    assert not score("two", clips[0], clips[0]), "its third has pushed out its first"
    assert score("one", clips[0], clips[0])


@pytest.mark.usefixtures("programs_on_path")
def test_a_search_sends_each_scene_once(bench_for):
    bench = bench_for("packets")
    options = {
        "scenes": [0, 24],
        "arguments": ["--preset=ultrafast"],
        "server": bench.daemon.address,
    }
    scenes = vmafd.search(bench.folder / "r.y4m", 90, **options)
    assert bench.daemon.sample(HITS) == sum(len(scene.probes) - 1 for scene in scenes) > 0
