"""The Python package, against the real daemon."""

import dataclasses
import itertools
import math
import threading

import numpy as np
import pytest

import vmafd
from support import Clip, column, eventually, make_identity, vmafc_log

FORMAT = vmafd.Format(160, 90)


@pytest.fixture
def client(daemon):
    with vmafd.Client(daemon.address) as client:
        yield client


def planes(frame):
    return frame[:14400].reshape(90, 160), *frame[14400:].reshape(2, 45, 80)


def test_scores_have_the_bits_of_vmafc(client, pair):
    log = vmafc_log(pair[0].path, pair[1].path, "--feature", "psnr=enable_apsnr=true")
    with client.open(FORMAT, features=[vmafd.Feature("psnr", {"enable_apsnr": True})]) as session:
        scores = list(session.score(pair[0].frames, pair[1].frames))
        (summary,) = session.finish()
    assert [(s.frame, s.scores) for s in scores] == [
        (f["frameNum"], f["metrics"]) for f in log["frames"]
    ]
    assert {k: dataclasses.asdict(v) for k, v in summary.pooled.items()} == log["pooled_metrics"]
    assert summary.aggregates == log["aggregate_metrics"]
    assert (summary.frame_count, session.backend) == (100, "cpu")


def test_scores_come_while_frames_are_written(client, pair):
    with client.open(FORMAT) as session:
        scores = iter(session)
        for index in range(20):
            session.write(pair[0].frames[index], pair[1].frames[index])
            if index >= session.lag:
                assert next(scores).frame == index - session.lag
        assert session.ready() == []
        session.finish()
        assert [s.frame for s in session.ready()] == [19]


def test_a_writer_that_takes_no_scores_is_not_held_up(client):
    frame = np.zeros((8, 8), np.uint8)
    with client.open(vmafd.Format(8, 8, chroma="400"), models=[], features=["psnr"]) as session:
        for _ in range(2000):
            session.write(frame, frame)
        assert session.finish()[0].frame_count == len(session.ready()) == 2000


def test_each_rendition_has_the_bits_of_a_run_alone(client, pair, tmp_path):
    small = Clip(tmp_path, 80, 46, 7, 3, depth=10)
    with client.open(FORMAT, FORMAT, vmafd.Format(80, 46, 10), scaler="lanczos") as session:
        scores = list(session.score(pair[0].frames, pair[1].frames[:90], small.frames))
    assert "Lanczos" in str(session.conversions[1])
    for rendition, (clip, count) in enumerate([(pair[1], 90), (small, 7)]):
        log = vmafc_log(pair[0].path, clip.path, "--scaler=lanczos", f"--frame_cnt={count}")
        assert [s.scores["vmaf"] for s in scores if s.rendition == rendition] == column(log)


def test_every_form_of_frame_gives_the_same(client, pair):
    def score(form, format=FORMAT, features=("psnr",)):
        with client.open(format, features=features) as session:
            return list(session.score(*(map(form, clip.frames[:3]) for clip in pair)))

    def strided(frame):
        return [np.repeat(plane, 2, axis=1)[:, ::2] for plane in planes(frame)]

    def nv12(frame):
        return planes(frame)[0], np.dstack(planes(frame)[1:])

    expected = score(lambda frame: frame)
    assert score(planes) == score(strided) == score(lambda f: f.reshape(135, 160)) == expected
    assert score(nv12, vmafd.Format(160, 90, semi_planar=True)) == expected
    assert score(lambda frame: planes(frame)[0], features=()) == score(planes, features=())


def test_models_are_named_sent_and_overridden(client, pair, made_up_model):
    still = [vmafd.Feature("motion", {"motion_force_zero": True})]
    models = ["vmaf_v0.6.1", vmafd.Model(path=made_up_model, overrides=still)]
    with client.open(FORMAT, models=models, model_scores_only=True, subsample=7) as session:
        scores = list(session.score(pair[0].frames, pair[1].frames))
    assert session.columns == [["vmaf", "vmaf_v0.6.1"]]
    log = vmafc_log(
        pair[0].path, pair[1].path, "-m", "version=vmaf_v0.6.1:motion.motion_force_zero=true"
    )
    assert [s.scores["vmaf_v0.6.1"] for s in scores] == column(log)[::7]


def test_an_infinite_score_stays_infinite(client, pair):
    with client.open(FORMAT, models=[], features=["ciede"]) as session:
        (scores,) = session.score(pair[0].frames[:1], pair[0].frames)
    assert scores.scores["ciede2000"] == math.inf


def test_a_bad_frame_is_refused_and_nothing_is_lost(client, pair):
    good = pair[0].frames[0]
    with client.open(FORMAT, features=["psnr"]) as session:
        for bad, cause in [
            (good[:-1], "frame 0 of rendition 0: plane 0 has the shape"),
            (good.astype(np.float32), "holds float32, not uint8"),
            (np.zeros((90, 160, 3), np.uint8), r"\(90, 160, 3\), not \(90, 160\)"),
            (planes(good)[0], "reads 3 planes, and it has 1"),
        ]:
            with pytest.raises(ValueError, match=cause):
                session.write(good, bad)
        with pytest.raises(ValueError, match="each of 2 inputs"):
            session.write(good)
        session.write(good, good)
        assert session.finish()[0].frame_count == 1
        with pytest.raises(ValueError, match="after its end"):
            session.write(good, good)


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        ({"features": ["nope"]}, "INVALID_ARGUMENT", "unknown feature 'nope'"),
        ({"models": ["nope"]}, "NOT_FOUND", "unknown model 'nope'"),
        ({"backend": "cuda"}, "FAILED_PRECONDITION", "cuda"),
        ({"scale_to": (4, 4)}, "INVALID_ARGUMENT", "needs frames of at least"),
    ],
)
def test_a_refusal_carries_the_daemons_message(client, options, code, cause):
    with pytest.raises(vmafd.InvalidRequestError, match=cause) as caught:
        client.open(FORMAT, **options)
    assert caught.value.code == code


def test_failures_in_the_middle_reach_the_caller(client, daemon, pair):
    def broken():
        yield pair[1].frames[0]
        raise KeyError("the caller's own")

    with client.open(FORMAT) as session, pytest.raises(KeyError):
        list(session.score(pair[0].frames, broken()))
    with (
        client.open(FORMAT) as session,
        pytest.raises(vmafd.InvalidRequestError, match="no frames"),
    ):
        list(session.score(pair[0].frames, []))
    deep = itertools.repeat(np.full((90, 160), 2000, np.uint16))
    with (
        client.open(vmafd.Format(160, 90, 10)) as session,
        pytest.raises(vmafd.InvalidRequestError, match="out of range"),
    ):
        list(session.score(deep, deep))
    with client.open(FORMAT) as session:
        scores = session.score(itertools.cycle(pair[0].frames), itertools.cycle(pair[1].frames))
        next(scores)
        daemon.process.kill()
        with pytest.raises(vmafd.UnavailableError):
            list(scores)
    with pytest.raises(vmafd.UnavailableError):
        client.capabilities()


def test_a_draining_daemon_tells_the_last_frame_scored(made_up_model, start_daemon, pair):
    daemon = start_daemon("--drain_seconds=0")
    with vmafd.Client(daemon.address) as client, client.open(FORMAT) as session:
        for index in range(2):
            session.write(pair[0].frames[index], pair[1].frames[index])
        assert next(iter(session)).frame == 0
        daemon.process.terminate()
        with pytest.raises(vmafd.UnavailableError) as caught:
            list(session)
    assert caught.value.last_scored_frames == (0,)


def test_a_full_daemon_is_waited_for(made_up_model, start_daemon):
    daemon = start_daemon("--max_sessions=1")
    with (
        vmafd.Client(daemon.address, retry_seconds=0) as hasty,
        vmafd.Client(daemon.address) as patient,
    ):
        first = hasty.open(FORMAT)
        with pytest.raises(vmafd.BusyError) as caught:
            hasty.open(FORMAT)
        assert caught.value.retry_after > 0
        threading.Timer(0.3, first.cancel).start()
        patient.open(FORMAT).cancel()
        eventually(lambda: daemon.sample("sessions_active") == 0)


def test_tls_and_tokens(made_up_model, start_daemon, tmp_path, pair):
    ca, key = make_identity(tmp_path, "daemon")
    identity = make_identity(tmp_path, "client")
    (tmp_path / "tokens").write_text("secret\n")
    daemon = start_daemon(
        f"--tls_cert={ca}",
        f"--tls_key={key}",
        f"--tls_client_ca={identity[0]}",
        f"--token_file={tmp_path}/tokens",
    )
    tls = vmafd.Tls(ca, *identity, server_name="scorer.test")
    with vmafd.Client(daemon.address, tls=tls, token=(tmp_path / "tokens").read_text) as client:
        assert "psnr" in client.capabilities().features
        assert len(list(client.open(FORMAT).score(pair[0].frames, pair[1].frames))) == 100
    for options, error in [
        ({"tls": tls, "token": "wrong"}, vmafd.AccessDeniedError),
        ({"tls": vmafd.Tls(ca), "token": "secret"}, vmafd.UnavailableError),
        ({"token": "secret"}, vmafd.UnavailableError),
    ]:
        with vmafd.Client(daemon.address, **options) as client, pytest.raises(error):
            client.open(FORMAT)
