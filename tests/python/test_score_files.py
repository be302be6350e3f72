"""The Python package without a daemon."""

import dataclasses
import math
import os
import signal
import socket
import subprocess
import sys

import pytest

import vmafd
from support import ROOT, Clip, column, eventually, run, vmafc_log

pytestmark = pytest.mark.usefixtures("made_up_model", "programs_on_path")


def test_each_encode_has_the_bits_of_vmafc(pair, tmp_path, made_up_model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small = Clip(tmp_path, 80, 46, 7, 3).path.rename("-small: é.y4m")
    model = made_up_model.rename(tmp_path / "my:model.json")
    results = vmafd.score(
        pair[0].path,
        pair[1].path,
        small,
        models=[vmafd.Model(path=model, name="mine", disable_clip=True)],
        features=[vmafd.Feature("psnr", {"enable_apsnr": True})],
        subsample=2,
        strict=False,
    )
    flags = ["-m", r"path=my\:model.json:name=mine:disable_clip", "--subsample=2"]
    for result, encode in zip(results, [pair[1].path, small], strict=True):
        log = vmafc_log(pair[0].path, encode, *flags, "--feature=psnr=enable_apsnr=true")
        assert result.name == str(encode)
        assert result.table["frame"].tolist() == [frame["frameNum"] for frame in log["frames"]]
        assert result.table["mine"].tolist() == column(log, "mine")
        assert {k: dataclasses.asdict(v) for k, v in result.pooled.items()} == log["pooled_metrics"]
        assert result.aggregates == log["aggregate_metrics"]
        assert result.warnings == log["vmafd"]["warnings"]
    assert results[1].warnings


def test_an_input_takes_its_flags_and_may_be_a_pipe(pair):
    log = vmafc_log(pair[0].path, pair[1].path, "--offset=2", "--frame_cnt=5")
    with subprocess.Popen(["cat", pair[0].path], stdout=subprocess.PIPE) as cat:
        (result,) = vmafd.score(cat.stdout, vmafd.Input(pair[1].path, offset=2), frame_cnt=5)
    assert result.scores["vmaf"].tolist() == column(log)


def test_more_encodes_than_one_job_takes_come_in_order(tmp_path):
    clips = [Clip(tmp_path, 32, 32, 2, distortion).path for distortion in range(19)]
    results = vmafd.score(*clips, no_prediction=True, features=["psnr"])
    assert [result.name for result in results] == list(map(str, clips[1:]))
    # The second time, vmafc finds its rows done, beside the table.
    for table in (None, tmp_path / "t.csv", tmp_path / "t.csv"):
        with pytest.raises(vmafd.JobError, match="nope") as caught:
            vmafd.score(
                *clips, tmp_path / "nope", no_prediction=True, features=["psnr"], table=table
            )
        assert [r.pooled for r in caught.value.results] == [r.pooled for r in results]


def test_a_score_that_is_not_finite_is_nan(pair):
    (result,) = vmafd.score(pair[0].path, pair[0].path, features=["ciede"], frame_cnt=1)
    assert math.isnan(result.scores["ciede2000"][0])
    assert math.isnan(result.pooled["ciede2000"].mean)


def test_a_failure_has_vmafcs_words_and_what_was_scored(pair, tmp_path):
    def failure(*inputs, **flags):
        with pytest.raises(vmafd.JobError) as caught:
            vmafd.score(*inputs, **flags)
        return caught.value

    missed = failure(pair[0].path, pair[1].path, require=["vmaf.min>=0", "vmaf.mean>=1000"])
    assert (missed.status, len(missed.results[0].frames)) == (3, 100)
    assert "vmaf.mean>=1000" in str(missed)
    os.truncate(pair[1].path, pair[1].path.stat().st_size // 10)
    cut = failure(pair[0].path, pair[1].path)
    assert (cut.status, cut.results[0].details["complete"]) == (234, False)
    missing = failure(pair[0].path, tmp_path / "nope.mp4")
    assert "nope.mp4" in str(missing)
    assert missing.results == []
    assert "--nope" in str(failure(pair[0].path, pair[1].path, nope=1))


def test_a_missing_program_is_named_with_where_to_get_it(pair, monkeypatch):
    monkeypatch.setenv("PATH", "/nonexistent")
    with pytest.raises(vmafd.ProgramNotFoundError, match=r"vmafc is not on the PATH.*wheel"):
        vmafd.score(pair[0].path, pair[1].path)
    with pytest.raises(vmafd.ProgramNotFoundError, match="vmafd is not on the PATH"):
        vmafd.Client.local()


def test_frames_need_no_daemon(pair, monkeypatch):
    scores = column(vmafc_log(pair[0].path, pair[1].path))
    # These are for some other daemon.
    monkeypatch.setenv("VMAFD_TLS_CERT", "/nonexistent")
    with vmafd.Client.local("cpu") as client, client.open(vmafd.Format(160, 90)) as session:
        assert [s.scores["vmaf"] for s in session.score(pair[0].frames, pair[1].frames)] == scores
        with vmafd.Client(client._address) as stranger, pytest.raises(vmafd.AccessDeniedError):
            stranger.open(vmafd.Format(160, 90))
    assert not is_listening(client._address)


def is_listening(address):
    host, port = address.split(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0


def test_the_private_daemon_ends_with_a_program_that_is_killed():
    program = "import os, vmafd; c = vmafd.Client.local('cpu'); print(c._address, flush=True)"
    program += "; os.kill(os.getpid(), 9)"
    environment = {"PYTHONPATH": ROOT / "client/python"}
    done = run(sys.executable, "-B", "-c", program, env=environment, status=-signal.SIGKILL)
    eventually(lambda: not is_listening(done.stdout.strip()))


def test_a_private_daemon_that_cannot_start_says_why(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(vmafd.UnavailableError, match=r"did not start.*(GPU|CUDA)"):
        vmafd.Client.local("cuda")
