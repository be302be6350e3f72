"""No peer can stall a job or the daemon, and a signal is always answered."""

import json
import os
import re
import signal
import socket
import subprocess
import time

import grpc
import pytest

import vmafd
from peers import Reader, encode, feed, shell
from support import BIN, VMAFC, Clip, column, eventually, free_port, sample, vmafc_log

EXACT = ["--backend=cpu", "--json", "--precision=max"]
SERVING, NOT_SERVING = b"\x08\x01", b"\x08\x02"


def health(address, service):
    with grpc.insecure_channel(address) as channel:
        check = channel.unary_unary("/grpc.health.v1.Health/Check")
        return check(bytes([0x0A, len(service)]) + service.encode(), timeout=10)


def score_a_frame(client, clip):
    with client.open(vmafd.Format(160, 90), models=[], features=["psnr"]) as session:
        session.write(clip.frames[0], clip.frames[0])
        return session.finish()


def test_one_producer_feeds_both_inputs_through_an_encoder(made_up_model, tmp_path):
    source = "ffmpeg -nostdin -v error -f lavfi -i testsrc2=640x360:r=25:d=4 -y"
    shell(
        f"""mkfifo live
        {source} -f yuv4mpegpipe live -f yuv4mpegpipe - |
          x264 --quiet --demuxer y4m --rc-lookahead 60 --muxer mkv -o - - 2>/dev/null | tee coded |
          $VMAFC -r live -d - --lines lines {" ".join(EXACT)} -o log
        {source} source.y4m""",
        tmp_path,
    )
    scores = column(json.loads((tmp_path / "log").read_text()))
    assert len(scores) == (tmp_path / "lines").read_text().count('"type":"frame"') == 100
    assert scores == column(vmafc_log(tmp_path / "source.y4m", tmp_path / "coded"))


@pytest.mark.parametrize("order", ["r d", "d r"])
def test_pipes_may_be_opened_filled_and_read_in_any_order(made_up_model, pair, tmp_path, order):
    shell(
        f"""mkfifo r d lines log; ln -s {pair[0].path} r.y4m; ln -s {pair[1].path} d.y4m
        $VMAFC -r r -d d --lines lines {" ".join(EXACT)} -o log &
        for pipe in {order}; do cat $pipe.y4m >$pipe; done
        cat log >log.json; cat lines >lines.json; wait $!""",
        tmp_path,
    )
    expected = column(vmafc_log(pair[0].path, pair[1].path))
    assert column(json.loads((tmp_path / "log.json").read_text())) == expected
    assert (tmp_path / "lines.json").read_text().count('"type":"frame"') == 100


def test_a_lag_beyond_the_buffer_is_an_error_that_says_so(made_up_model, tmp_path):
    clip = Clip(tmp_path, 640, 360, 20, 0).path
    job = f"rm -f r d; mkfifo r d; (cat {clip} >r && cat {clip} >d) & $VMAFC -r r -d d"
    told = shell(job + " --pipe_buffer_mib 2 --pipe_stall_seconds 1", tmp_path, status=255).stderr
    assert "r is ahead by the whole buffer of 2 MiB" in told
    shell(job + " --pipe_buffer_mib 8 --pipe_stall_seconds 10", tmp_path)


def test_a_log_that_nobody_reads_stalls_neither_sessions_nor_the_exit(made_up_model, pair):
    log = Reader()
    metrics = f"127.0.0.1:{free_port()}"
    flags = ["--backend=cpu", "--listen=127.0.0.1:0", f"--metrics_listen={metrics}"]
    daemon = subprocess.Popen([BIN / "server/vmafd", *flags], stderr=log.write_end)
    try:
        address = eventually(lambda: re.search(r"listening on (.*)\n", log.text()))[1]
        log.stall(fill=True)

        def dropped():
            return sample(metrics, "log_lines_dropped_total")

        assert dropped() == 0
        with vmafd.Client(address) as client:
            for _ in range(400):
                assert score_a_frame(client, pair[0])[0].frame_count == 1
            # Each refusal is a long line.
            while dropped() == 0:
                for _ in range(300):
                    with pytest.raises(vmafd.InvalidRequestError):
                        client.open(vmafd.Format(160, 90), features=["\x01" * 120])
            log.resume()
            eventually(lambda: score_a_frame(client, pair[0]) and "were dropped" in log.text())
            log.stall(fill=True)
        assert health(address, "liveness") == SERVING
        daemon.terminate()
        assert daemon.wait(10) == 0
    finally:
        daemon.kill()


def test_liveness_fails_while_no_session_can_open(made_up_model, start_daemon, spawn, pair):
    daemon = start_daemon("--hang_seconds=2")
    # As a file server that hangs.
    frozen = made_up_model.with_name("frozen.json")
    os.mkfifo(frozen)
    assert health(daemon.address, "liveness") == SERVING
    inputs = ["-r", pair[0].path, "-d", pair[1].path]
    job, _ = spawn(VMAFC, *inputs, "--server", daemon.address, "-m", "version=frozen")
    eventually(lambda: health(daemon.address, "liveness") == NOT_SERVING, 20)
    assert health(daemon.address, "") == NOT_SERVING
    frozen.write_text(made_up_model.read_text())
    assert job.wait(20) == 0
    eventually(lambda: health(daemon.address, "liveness") == health(daemon.address, "") == SERVING)


def test_a_token_file_that_hangs_delays_no_timeout(start_daemon, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text("secret")
    daemon = start_daemon(f"--token_file={tokens}", "--idle_seconds=2")
    os.mkfifo(tmp_path / "frozen")
    os.rename(tmp_path / "frozen", tokens)
    with vmafd.Client(daemon.address, token="secret") as client:
        client.open(vmafd.Format(160, 90), models=[], features=["psnr"])
        eventually(lambda: daemon.sample('sessions_total{outcome="timed_out"}'), 10)


def test_scrapers_that_stall_keep_no_other_waiting(daemon):
    host, port = daemon.metrics.split(":")
    stalled = [socket.create_connection((host, int(port))) for _ in range(20)]
    for connection in stalled:
        connection.sendall(b"GET /metrics HTTP/1.1\r\n")
    assert daemon.sample("sessions_active") == 0
    daemon.process.terminate()
    assert daemon.process.wait(10) == 0


def test_a_hangup_leaves_the_daemon_serving(daemon, pair):
    daemon.process.send_signal(signal.SIGHUP)
    with vmafd.Client(daemon.address) as client:
        assert score_a_frame(client, pair[0])[0].frame_count == 1


@pytest.mark.parametrize("stalled", ["lines", "daemon", "messages"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_is_answered_with_the_frames_so_far(daemon, pair, tmp_path, stalled, number):
    lines, messages, log = Reader(), Reader(), tmp_path / "log"
    command = [VMAFC, "-r", pair[0].path, "-d-", "--server", daemon.address, "--lines=-", *EXACT]
    job = subprocess.Popen(
        # Under nohup, vmafc would rightly go on ignoring SIGHUP.
        ["env", "--default-signal=HUP", *command, "-o", log],
        stdin=subprocess.PIPE,
        stdout=lines.write_end,
        stderr=messages.write_end,
    )
    try:
        data = pair[1].path.read_bytes()
        feed(job.stdin, data[: len(data) // 2])
        eventually(lambda: lines.text().count("\n") >= 48)
        if stalled == "daemon":
            daemon.process.send_signal(signal.SIGSTOP)
        else:
            {"lines": lines, "messages": messages}[stalled].stall(fill=True)
        feed(job.stdin, data[len(data) // 2 : len(data) * 3 // 4])
        time.sleep(0.3)
        job.send_signal(number)
        assert job.wait(8) == 128 + number
    finally:
        job.kill()
    written = json.loads(log.read_text())
    assert not written["vmafd"]["complete"]
    assert column(written)[:48] == column(vmafc_log(pair[0].path, pair[1].path))[:48]


def test_a_signal_during_the_reports_loses_no_log(made_up_model, pair, spawn, tmp_path):
    os.mkfifo(tmp_path / "unread")
    log = tmp_path / "log"
    outputs = ["-o", tmp_path / "unread", "-o", log]
    job, _ = spawn(VMAFC, "-r", pair[0].path, *["-d", pair[1].path] * 2, *EXACT, *outputs)
    eventually(log.exists, 20)
    job.terminate()
    assert job.wait(8) == 143
    assert len(column(json.loads(log.read_text()))) == 100


def test_a_signal_ends_segments_at_a_frame_with_its_true_scores(daemon, spawn, tmp_path):
    clips = [encode(Clip(tmp_path, 160, 90, 1500, n), ".mp4") for n in (0, 2)]
    lines, log = tmp_path / "lines", tmp_path / "log"
    flags = ["--server", daemon.address, "--segment_frames=50", "--lines", lines, "-o", log]
    job, _ = spawn(VMAFC, "-r", clips[0], "-d", clips[1], *EXACT, *flags)
    eventually(lambda: lines.read_text().count("\n") > 60)
    job.send_signal(signal.SIGINT)
    assert job.wait(8) == 130
    scores = column(json.loads(log.read_text()))
    assert scores == column(vmafc_log(*clips))[: len(scores)]
    assert len(scores) > 60
