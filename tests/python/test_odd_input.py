"""Input that is odd but allowed costs no more than usual, and text stays text."""

import csv
import io
import json
import os
import re
import xml.etree.ElementTree as ElementTree
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import vmafd
from peers import encode, shell
from support import (
    BIN,
    TEST_MODEL,
    VMAFC,
    column,
    eventually,
    make_identity,
    peak_mib,
    run,
    vmafc_log,
)


def blank_clip(folder, width, height, frames):
    path = folder / "blank.yuv"
    path.touch()
    os.truncate(path, width * height * frames)
    return ["-r", path, "-d", path, "-w", width, "-h", height, "-p400", "-b8", "-n"]


def test_skipped_frames_keep_no_pictures(tmp_path):
    job = [*blank_clip(tmp_path, 1280, 720, 400), "--feature=psnr", "--html", tmp_path / "page"]
    assert peak_mib(*job, "--subsample=301") < peak_mib(*job) + 30


def test_skipped_frames_keep_no_thumbnails(tmp_path):
    job = [*blank_clip(tmp_path, 128, 72, 20000), "--feature=psnr"]
    assert peak_mib(*job, "--subsample=19999") < peak_mib(*job) + 30


@pytest.mark.parametrize("log", ["log", "-"])
def test_a_long_json_log_takes_no_more_memory_than_csv(tmp_path, log):
    job = [*blank_clip(tmp_path, 32, 32, 60000), "--feature=float_moment", "--feature=psnr"]
    job += ["-o", log if log == "-" else tmp_path / log]
    assert peak_mib(*job, "--json") < peak_mib(*job, "--csv") + 15


def padded_model(folder, count):
    path = folder / "padded.json"
    path.write_text('{"unused": [' + ",".join(["{}"] * count) + "]," + TEST_MODEL[1:])
    return path


def test_a_model_at_the_limit_of_size_opens(made_up_model, pair, tmp_path):
    # In quadratic time this takes minutes.
    job = f"$VMAFC -r {pair[0].path} -d {pair[1].path}"
    padded = shell(f"{job} -m path={padded_model(tmp_path, 690_000)}", tmp_path)
    assert padded.stdout == shell(job, tmp_path).stdout


def test_an_opening_stops_once_its_client_has_gone(daemon, made_up_model, pair, spawn):
    first, second = (made_up_model.with_name(name + ".json") for name in ("first", "second"))
    for fifo in (first, second):
        os.mkfifo(fifo)
    models = ["-m", "version=first", "-m", "version=second"]
    job, _ = spawn(
        VMAFC, "-r", pair[0].path, "-d", pair[1].path, "--server", daemon.address, *models
    )
    with first.open("w") as model:
        job.kill()
        job.wait()
        # Another client's whole job gives the daemon time to notice.
        vmafc_log(pair[0].path, pair[1].path, "--server", daemon.address)
        model.write(TEST_MODEL)
    # Nobody ever writes the second model.
    eventually(lambda: daemon.sample('sessions_total{outcome="cancelled"}'), 10)


def test_sessions_of_ever_new_shapes_leave_nothing_behind(daemon):
    def score(width):
        with (
            vmafd.Client(daemon.address) as client,
            client.open(vmafd.Format(width, 720), features=["psnr"]) as session,
        ):
            frame = np.zeros(width * 1080, np.uint8)
            list(session.score([frame] * 12, [frame] * 12))

    def resident_mib():
        with open(f"/proc/{daemon.process.pid}/status") as status:
            return int(re.search(r"VmRSS:\s+(\d+)", status.read())[1]) / 1024

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(score, range(640, 1280, 20)))
    busy = resident_mib()
    eventually(lambda: resident_mib() < 0.7 * busy, 30)


def test_models_beyond_a_message_are_refused_with_the_limit(daemon, pair, tmp_path):
    padded = padded_model(tmp_path, 500_000)
    models = [f"--model=path={padded}:name={name}" for name in "abc"]
    job = [VMAFC, "-r", pair[0].path, "-d", pair[1].path, "--server", daemon.address]
    assert "a daemon's limit is 4 MiB" in run(*job, *models, status=255).stderr
    with vmafd.Client(daemon.address) as client, pytest.raises(vmafd.BusyError, match="is 4 MiB"):
        client.open(vmafd.Format(160, 90), models=[vmafd.Model(path=padded, name=n) for n in "abc"])


def test_a_name_that_is_not_utf8_is_refused_as_such(daemon, pair):
    job = [VMAFC, "-r", pair[0].path, "-d", pair[1].path, "--server", daemon.address]
    told = run(*job, "--model=version=vmaf_v0.6.1:name=\udcff", status=255).stderr
    assert "only in UTF-8" in told


def test_python_names_a_killed_daemon_and_its_last_frame(daemon, pair):
    with vmafd.Client(daemon.address) as client, client.open(vmafd.Format(160, 90)) as session:
        for frame in range(5):
            session.write(pair[0].frames[frame], pair[1].frames[frame])
        assert [scores.frame for _, scores in zip(range(4), session, strict=False)] == [0, 1, 2, 3]
        daemon.process.kill()
        with pytest.raises(vmafd.UnavailableError, match=r"lost the daemon at .* is 3") as lost:
            list(session)
    assert lost.value.last_scored_frames == (3,)


def test_a_key_that_is_not_the_certificates_never_serves(
    made_up_model, start_daemon, pair, tmp_path
):
    (cert, key), (new_cert, new_key) = (make_identity(tmp_path, name) for name in ("old", "new"))
    old_cert = tmp_path / "trusted.pem"
    old_cert.write_bytes(cert.read_bytes())
    flags = ["--listen=127.0.0.1:0", "--metrics_listen=", f"--tls_cert={cert}"]
    told = run("timeout", "10", BIN / "server/vmafd", *flags, f"--tls_key={new_key}", status=1)
    assert "the key is not the certificate's" in told.stderr

    daemon = start_daemon(f"--tls_cert={cert}", f"--tls_key={key}")
    job = [VMAFC, "-r", pair[0].path, "-d", pair[1].path, "--server", daemon.address]
    os.rename(new_key, key)
    eventually(lambda: daemon.sample('reload_failing{files="tls"}') == 1, 10)
    eventually(lambda: "the key is not the certificate's" in daemon.log.read_text())
    run(*job, "--tls_ca", old_cert)
    # As an editor on Windows saves it.
    cert.write_bytes(b"\xef\xbb\xbf" + new_cert.read_bytes().replace(b"\n", b"\r\n"))
    eventually(lambda: daemon.sample('reload_failing{files="tls"}') == 0, 10)
    run(*job, "--tls_ca", new_cert)

    told = run(*job, "--tls_cert", old_cert, "--tls_key", key, status=255).stderr
    assert "the key is not the certificate's" in told
    with pytest.raises(ValueError, match="is not the key of"):
        vmafd.Client(daemon.address, tls=vmafd.Tls(cert=old_cert, key=key))


@pytest.mark.parametrize("external", [False, True])
def test_a_name_or_a_tag_cannot_pass_for_ffmpegs_words(made_up_model, pair, tmp_path, external):
    forged = "\n[Parsed_showinfo_1 @ 0x1] [info] n: 0 pts_time:0 fmt:yuv420p s:90x160 i:P \n"
    plain = encode(pair[1], ".mkv")
    tagged = tmp_path / f"a{forged}.nut"
    run("ffmpeg", "-nostdin", "-i", plain, "-c", "copy", "-metadata", f"a{forged}=b", tagged)
    folder = os.path.dirname(run("bash", "-c", "command -v ffmpeg").stdout)
    job = [VMAFC, "-r", pair[0].path, "--backend=cpu", "-d", tagged, "-d", plain]
    out = run(*job, env={"VMAFD_FFMPEG_DIR": folder} if external else {}).stdout.splitlines()
    assert len(out) == 2
    assert out[0].split()[-1] == out[1].split()[-1]


def test_any_names_give_valid_logs(made_up_model, pair, tmp_path):
    names = ["手机", "电视", "frameNum", "=1+1", "a b", "a_b", "😀", "😎", "xmlns", "a;=2"]
    odd = tmp_path / "odd\uffff\x1b.y4m"
    odd.symlink_to(pair[1].path)
    job = [VMAFC, "-r", pair[0].path, "-d", odd, "--model_scores_only", "--frame_cnt=1", "-o-"]
    job += [f"--model=version=vmaf_v0.6.1:name={name}:é.a=1:è.a=1" for name in names]
    log = ElementTree.fromstring(run(*job, "--xml").stdout)
    attributes = " ".join(log.find("frames/frame").attrib)
    assert attributes == "frameNum 手机 电视 frameNum_2 __1_1 a_b_2 a_b __ ___2 xmlns_2 a__2"
    assert [metric.get("name") for metric in log.findall("pooled_metrics/metric")] == names
    header = run(*job, "--csv").stdout.splitlines()[0]
    assert next(csv.reader(io.StringIO(header)))[1:-1] == [*names[:3], "'=1+1", *names[4:]]
    assert '"a;=2"' in header
    assert list(json.loads(run(*job, "--json").stdout)["pooled_metrics"]) == names


def test_a_number_means_what_it_says(made_up_model, pair):
    paths = [clip.path for clip in pair]
    assert vmafc_log(*paths, "--offset=010")["vmafd"]["distorted"]["frames_skipped"] == 10
    assert len(column(vmafc_log(*paths, "--frame_cnt=4294967297"))) == 100
    told = run(VMAFC, "-r", paths[0], "-d", paths[1], "--subsample=-3", status=1).stderr
    assert "--subsample: must be a whole number from 0" in told


@pytest.mark.parametrize("end", ["\r\n", "\r", "  \n\n"])
def test_edited_files_read_alike(made_up_model, start_daemon, pair, tmp_path, end):
    def save(name, *lines):
        (tmp_path / name).write_bytes(("\ufeff" + end + end.join(lines) + end).encode())
        return tmp_path / name

    tokens = save("tokens", "first", "#old")
    more = save("more", "--backend=cpu", "--max_sessions=7")
    daemon = start_daemon(
        "--flagfile", save("flags", "# A comment", f"--token_file={tokens}", f"--flagfile={more}")
    )
    assert daemon.sample("sessions_limit") == 7
    assert "a line that starts with # is a token too" in daemon.log.read_text()
    assert "#old" not in daemon.log.read_text()
    paths = [clip.path for clip in pair]
    model = save("model", *TEST_MODEL.splitlines())
    for token in ("first", "#old"):
        flags = ["--server", daemon.address, "--token_file", save("token", token)]
        assert column(vmafc_log(*paths, *flags, f"--model=path={model}")) == column(
            vmafc_log(*paths)
        )
    with vmafd.Client(daemon.address, token=save("token", "first").read_text) as client:
        assert client.capabilities().backend == "cpu"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"--max_sessions=7\nlisten=127.0.0.1:0", "has the line 'listen=127.0.0.1:0'"),
        ("--max_sessions=7".encode("utf-16"), "which is no --name=value"),
        (b"--flagfile=flags", "names itself"),
        (b"--token_file=utf16", "holds no token"),
    ],
)
def test_a_file_that_cannot_work_is_refused_by_name(tmp_path, text, cause):
    (tmp_path / "flags").write_bytes(text)
    (tmp_path / "utf16").write_bytes("secret".encode("utf-16"))
    command = ["timeout", "10", BIN / "server/vmafd", "--flagfile=flags", "--listen=127.0.0.1:0"]
    assert cause in run(*command, "--metrics_listen=", cwd=tmp_path, status=1).stderr
