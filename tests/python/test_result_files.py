"""A result is never lost, and no other file is harmed."""

import ctypes
import errno
import json
import resource
import struct
import subprocess

import pytest

from peers import Reader, encode, feed, shell
from support import VMAFC, Clip, column, eventually, vmafc_log

EXACT = "--backend=cpu --json --precision=max"
libc = ctypes.CDLL(None)


@pytest.fixture
def job(made_up_model, pair, tmp_path):
    """Runs a script in a folder that has the pair as r and d. `$JOB` scores them."""
    (tmp_path / "r").symlink_to(pair[0].path)
    (tmp_path / "d").symlink_to(pair[1].path)
    start = f'JOB="$VMAFC -r r -d d {EXACT}"; '
    return lambda script, **options: shell(start + script, tmp_path, **options)


def frames_in(path):
    return len(column(json.loads(path.read_text())))


def test_a_draft_that_a_killed_job_has_left_is_in_no_way(job, tmp_path):
    job("touch .vmafc-$$.part; exec $JOB -o log")
    assert frames_in(tmp_path / "log") == 100


@pytest.mark.parametrize("error", [errno.EBUSY, errno.EPERM], ids=["mounted", "sticky"])
def test_a_file_that_cannot_be_replaced_is_written(job, tmp_path, error):
    def fail_renames():
        """A seccomp filter, since a real mount or another user would need privileges."""
        load_call, if_equal, give, rename = 0x20, 0x15, 0x06, 82
        steps = [(load_call, 0, 0, 0), (if_equal, 0, 1, rename)]
        steps += [(give, 0, 0, 0x50000 | error), (give, 0, 0, 0x7FFF0000)]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *s) for s in steps))
        no_new_privileges, seccomp = 38, 22
        assert libc.prctl(no_new_privileges, 1, 0, 0, 0) == 0
        assert libc.prctl(seccomp, 2, struct.pack("HP", 4, ctypes.addressof(code)), 0, 0) == 0

    job("echo old >log; $JOB -o log", preexec_fn=fail_renames)
    assert frames_in(tmp_path / "log") == 100
    assert not list(tmp_path.glob(".*"))


def test_a_full_disk_leaves_the_old_log_in_a_read_only_folder(job, tmp_path):
    def as_a_user(limit=resource.RLIM_INFINITY):
        drop_capability, override_permissions = 24, 1
        libc.prctl(drop_capability, override_permissions, 0, 0, 0)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    job("mkdir kept; echo old >kept/log; chmod a-w kept")
    script = "trap '' XFSZ; TMPDIR=$PWD $JOB -o kept/log"
    told = job(script, status=255, preexec_fn=lambda: as_a_user(9000)).stderr
    assert "cannot write kept/log: File too large" in told
    assert (tmp_path / "kept/log").read_text() == "old\n"
    job(script, preexec_fn=as_a_user)
    assert frames_in(tmp_path / "kept/log") == 100


def test_a_log_whose_folder_has_gone_is_saved_elsewhere(job, tmp_path):
    script = "mkdir gone; { head -c 1500000 d; rmdir gone; tail -c +1500001 d; } | "
    script += f"TMPDIR=$PWD $VMAFC -r r -d - {EXACT} -o gone/log"
    assert f"it is in {tmp_path}/vmafc-log instead" in job(script, status=255).stderr
    assert frames_in(tmp_path / "vmafc-log") == 100


@pytest.mark.parametrize(
    "command",
    [
        "$JOB -d d -o new -o ./new",
        "$JOB -o new --html ./new",
        "ln -s new link; $JOB -o new --lines link",
        "cp d kept; $VMAFC -r r -d - -o kept <kept",
        "cp d kept; ln kept link; $VMAFC -r r -d kept --lines link",
        "cp models/* kept; $JOB -m path=kept -o kept",
        "ln models/* kept; $JOB -o models/vmaf_v0.6.1.json",
        "echo secret >kept; $JOB --server 127.0.0.1:1 --token_file kept -o kept",
    ],
)
def test_two_names_of_one_file_are_refused(job, tmp_path, command):
    assert "would replace" in job(command, status=255).stderr
    assert not (tmp_path / "new").exists()
    kept = tmp_path / "kept"
    assert not kept.exists() or b"frames" not in kept.read_bytes()[:100]


def test_streams_may_be_shared_and_keep_what_they_hold(job, tmp_path):
    job("echo old >both; $JOB -o /dev/stdout --lines /dev/stderr >>both 2>&1")
    text = (tmp_path / "both").read_text()
    assert text.startswith("old\n")
    assert text.count('"type":"frame"') == text.count('"frameNum"') == 100


def test_a_link_to_nothing_is_followed(job, tmp_path):
    job("mkdir logs; ln -s logs/new link; $JOB -o link")
    assert (tmp_path / "link").is_symlink()
    assert frames_in(tmp_path / "logs/new") == 100


@pytest.mark.parametrize(("flags", "status"), [("--worst_by vamf", 255), ("--frames 500-", 234)])
def test_a_run_without_a_frame_leaves_the_old_lines(job, tmp_path, flags, status):
    job(f"echo old >lines; $JOB --lines lines --subsample 2 {flags}", status=status)
    assert (tmp_path / "lines").read_text() == "old\n"


CONTAINERS = {
    "mkv": [".mkv"],
    "ts": [".ts"],
    "m2ts": [".m2ts"],
    "mp4": [".mp4", "-movflags", "faststart"],
    "fragments": [".mp4", "-movflags", "frag_keyframe+empty_moov"],
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_cut_container_gives_its_frames_up_to_the_first_gap(
    job, daemon, pair, tmp_path, container
):
    whole = encode(pair[1], *CONTAINERS[container])
    expected = column(vmafc_log(pair[0].path, whole, "--strict"))
    psnr = column(vmafc_log(pair[0].path, whole, "--feature=psnr"), "psnr_y")
    data = whole.read_bytes()
    ways = ["-d cut", "-d - <cut", "-d <(cat cut)"]
    ways += [f"{way} --server {daemon.address}" for way in ways]
    for size in range(len(data) // 3 | 1, len(data) // 2, len(data) // 34 & ~1):
        (tmp_path / "cut").write_bytes(data[:size])
        logs = [
            json.loads(job(f"$VMAFC -r r {w} {EXACT} -o- --feature psnr", status=234).stdout)
            for w in ways
        ]
        scores = column(logs[0])
        assert len(scores) > 10
        assert column(logs[0], "psnr_y") == psnr[: len(scores)]
        # The last frame has no successor for its motion.
        assert scores[:-1] == expected[: len(scores) - 1]
        assert all(column(log) == scores and not log["vmafd"]["complete"] for log in logs)
    for way in ways:
        job(f"$VMAFC -r r {way} --frame_cnt 8")
    job("VMAFD_FFMPEG_DIR=$(dirname $(command -v ffmpeg)) $VMAFC -r r -d cut", status=234)


def test_an_mp4_without_its_index_is_cut_short(job, pair):
    told = job(f"head -c 5000 {encode(pair[1], '.mp4')} >cut; $VMAFC -r r -d cut", status=234)
    assert "cut short" in told.stderr


def test_a_file_that_grows_gets_a_warning(job):
    script = "head -c $(($(head -1 r | wc -c) + 90 * 21606)) r >growing; "
    script += "{ head -c 1500000 d; tail -c 216060 r >>growing; tail -c +1500001 d; }"
    log = json.loads(job(f"{script} | $VMAFC -r growing -d - {EXACT} -o- || test $? = 141").stdout)
    assert "growing has grown while it was read" in str(log["vmafd"]["warnings"])


@pytest.mark.parametrize("by_daemon", [False, True])
@pytest.mark.parametrize("fault", ["marker", "sample"])
def test_an_input_that_goes_bad_is_cut_short(job, daemon, tmp_path, fault, by_daemon):
    reference, distorted = (Clip(tmp_path, 160, 90, 60, n, depth=10) for n in (0, 2))
    good, data = distorted.path, bytearray(distorted.path.read_bytes())
    place = len(data) - 20 * (len("FRAME\n") + distorted.frames[0].nbytes)
    place += 0 if fault == "marker" else 100
    data[place : place + 2] = b"\xff\xff"
    (tmp_path / "bad").write_bytes(data)
    where = f"--server {daemon.address}" if by_daemon else ""
    told = job(f"$VMAFC -r {reference.path} -d bad {where} {EXACT} -o log", status=234).stderr
    assert "frame 40" in told
    log = json.loads((tmp_path / "log").read_text())
    assert not log["vmafd"]["complete"]
    # The engine finds a bad sample only when it wants the frame for the motion of the one before.
    assert len(column(log)) == (39 if fault == "sample" else 40)
    assert column(log)[:39] == column(vmafc_log(reference.path, good))[:39]


def test_a_killed_daemon_is_named_and_the_partial_log_goes_beside_the_old(daemon, pair, tmp_path):
    for name in ("log", "log.partial", "page"):
        (tmp_path / name).write_text("old")
    lines = Reader()
    flags = f"-d- --server {daemon.address} --lines=- {EXACT} -o log --html page"
    with subprocess.Popen(
        [VMAFC, "-r", pair[0].path, *flags.split()],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stdout=lines.write_end,
        stderr=subprocess.PIPE,
    ) as job:
        data = pair[1].path.read_bytes()
        feed(job.stdin, data[: len(data) * 505 // 1000])
        eventually(lambda: lines.text().count('"type":"frame"') == 49)
        daemon.process.kill()
        assert job.wait(20) == 255
        told = job.stderr.read().decode()
    assert f"lost the daemon at {daemon.address}; the last frame scored is 48" in told
    assert "the frames scored so far are in log.partial.2" in told
    assert {(tmp_path / name).read_text() for name in ("log", "log.partial", "page")} == {"old"}
    partial = json.loads((tmp_path / "log.partial.2").read_text())
    assert not partial["vmafd"]["complete"]
    assert column(partial) == column(vmafc_log(pair[0].path, pair[1].path))[:49]
    assert "incomplete: lost the daemon" in (tmp_path / "page.partial").read_text()
