"""The Python package's sessions of packets, and those that lose their daemon."""

import itertools
import json
from types import SimpleNamespace

import pytest

import vmafd
from support import Clip, column, free_port, run, vmafc_log

FORMAT = vmafd.Format(160, 90)
H264 = vmafd.Coding("h264", FORMAT)


def encode(clip, *flags):
    """With B-frames, so that coding order is not the frames'."""
    path = clip.path.with_suffix(".264")
    run("x264", "--crf=30", "--bframes=5", "--b-adapt=0", *flags, "-o", path, clip.path)
    listed = json.loads(run("ffprobe", "-show_packets", "-of", "json", path).stdout)["packets"]
    data = path.read_bytes()
    packets = [
        vmafd.Packet(data[int(p["pos"]) :][: int(p["size"])], key="K" in p["flags"]) for p in listed
    ]
    return SimpleNamespace(path=path, packets=packets)


def vmaf(scores, rendition=0):
    return [s.scores["vmaf"] for s in scores if s.rendition == rendition]


def test_packets_have_the_bits_of_their_files_whichever_input_ends_first(daemon, pair):
    master, coded = map(encode, pair)
    whole = column(vmafc_log(pair[0].path, coded.path))
    with vmafd.Client(daemon.address) as client:
        with client.open(FORMAT, H264) as session:
            assert vmaf(session.score(itertools.cycle(pair[0].frames), coded.packets)) == whole
            assert session.decoders[1].startswith("software: ")
            assert session.damaged_frames == {1: []}
        # The last of these frames is coded after later ones.
        with client.open(FORMAT, H264) as session:
            scores = vmaf(session.score(pair[0].frames[:21], coded.packets))
        assert scores == column(vmafc_log(pair[0].path, coded.path, "--frame_cnt=21"))
        with client.open(H264, H264, FORMAT) as session:
            scores = list(session.score(master.packets, coded.packets, pair[1].frames[:21]))
        assert vmaf(scores) == column(vmafc_log(master.path, coded.path))
        assert vmaf(scores, 1) == column(vmafc_log(master.path, pair[1].path, "--frame_cnt=21"))


def test_a_long_run_of_packets_keeps_to_its_credit(daemon, tmp_path):
    noise = encode(
        Clip(tmp_path, 160, 90, 10, 0, content="noise"), "--qp=1", "--keyint=1", "--no-cabac"
    )
    with (
        vmafd.Client(daemon.address) as client,
        client.open(H264, models=[], features=["psnr"], subsample=1000) as session,
    ):
        for packet in 150 * noise.packets:
            session.write(packet, packet)
        assert session.finish()[0].frame_count == 2
    assert 150 * noise.path.stat().st_size > 16 << 20


def test_what_is_wrong_with_packets_is_named(made_up_model, start_daemon, daemon, pair):
    packets = encode(pair[1]).packets
    packets[30] = vmafd.Packet(packets[30].data[:-20] + bytes(range(20)))
    with vmafd.Client(daemon.address) as client, client.open(FORMAT, H264) as session:
        with pytest.raises(ValueError, match="packet 0 of rendition 0: it must be a Packet"):
            session.write(pair[0].frames[0], pair[1].frames[0])
        assert len(list(session.score(pair[0].frames, packets))) == 100
        assert session.damaged_frames[1]
    with (
        vmafd.Client(start_daemon("--packets=off").address) as client,
        pytest.raises(vmafd.InvalidRequestError, match="packets"),
    ):
        client.open(FORMAT, H264)


@pytest.mark.parametrize("subsample", [1, 7])
def test_a_resumed_session_has_the_bits_of_one_that_is_not(
    made_up_model, start_daemon, pair, subsample
):
    features = [vmafd.Feature("psnr", {"enable_apsnr": subsample == 1})]
    listen = f"--listen=127.0.0.1:{free_port()}"
    daemons = [start_daemon(listen)]

    def score(client, lose_at):
        with client.open(FORMAT, FORMAT, FORMAT, features=features, subsample=subsample) as session:
            for index, (reference, distorted) in enumerate(
                zip(*(c.frames for c in pair), strict=True)
            ):
                session.write(reference, distorted if index < 30 else None, distorted)
                if index in lose_at:
                    daemons[-1].process.kill()
                    daemons[-1].process.wait()
                    daemons.append(start_daemon(listen))
            summaries = session.finish()
            return summaries, sorted(session.ready(), key=lambda s: (s.rendition, s.frame))

    with vmafd.Client(daemons[0].address, resume=True) as client:
        assert score(client, ()) == score(client, (25, 80, 99))
    assert len(daemons) == 4


def test_a_session_is_not_resumed_with_other_models(made_up_model, start_daemon, pair):
    listen = f"--listen=127.0.0.1:{free_port()}"
    first = start_daemon(listen)
    with (
        vmafd.Client(first.address, resume=True, retry_seconds=3) as client,
        client.open(FORMAT) as session,
    ):
        for index in range(2):
            session.write(pair[0].frames[index], pair[1].frames[index])
        assert next(iter(session)).frame == 0
        first.process.kill()
        first.process.wait()
        model = json.loads(made_up_model.read_text())
        model["model_dict"]["slopes"][0] *= 2
        made_up_model.write_text(json.dumps(model))
        start_daemon(listen)
        with pytest.raises(vmafd.UnavailableError, match="models differ") as caught:
            session.finish()
    assert caught.value.last_scored_frames == (0,)
