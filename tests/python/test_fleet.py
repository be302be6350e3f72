"""One clip across real daemons."""

import json
import subprocess

import pytest

from support import VMAFC, Clip, eventually, free_port, make_identity, run, vmafc_log

SCORES = ("frames", "pooled_metrics", "aggregate_metrics")
EXACT = ["--json", "--precision=max"]


def scores_of(log):
    return [log[part] for part in SCORES]


@pytest.mark.parametrize("model", ["vmaf_v0.6.1", "vmaf_v1.0.16_hfr_3d0h"])
class TestThreeDaemons:
    @pytest.fixture(autouse=True)
    def set_up(self, shared, start_daemon, tmp_path, model):
        self.clips = [Clip(tmp_path, 352, 288, 300, n, content="banded") for n in (0, 2)]
        self.daemons = [start_daemon("--drain_seconds=0.2", "--threads=1") for _ in range(3)]
        flags = ["-m", f"version={model}", "--feature", "psnr=enable_apsnr=true"]
        self.expected = scores_of(vmafc_log(self.clips[0].path, self.clips[1].path, *flags))
        assert "apsnr_y" in self.expected[2]
        self.log = tmp_path / "log.json"
        servers = ",".join(daemon.address for daemon in self.daemons)
        self.command = [
            VMAFC,
            "-r",
            self.clips[0].path,
            "--server",
            servers,
            *flags,
            *EXACT,
            "-o",
            self.log,
        ]

    def test_a_clip_has_the_bits_of_a_single_run(self):
        run(*self.command, "-d", self.clips[1].path, "--segment_frames=20")
        assert scores_of(json.loads(self.log.read_text())) == self.expected
        assert all(daemon.sample("frames_total") > 0 for daemon in self.daemons)

    @pytest.mark.parametrize(
        "flags",
        [["--segment_frames=25"], ["--segment_frames=0", "--buffer_mib=2", "--no_shared_memory"]],
    )
    def test_a_pipe_survives_one_killed_and_one_drained(self, spawn, flags):
        data = self.clips[1].path.read_bytes()
        process, told = spawn(*self.command, "-d", "-", *flags, stdin=subprocess.PIPE)
        left = list(self.daemons)
        # Each third ends inside a frame, so a session is waiting for the rest.
        cuts = [0, len(data) * 37 // 100, len(data) * 71 // 100]
        for begin, end, stop in zip(cuts, cuts[1:], ["kill", "terminate"], strict=False):
            process.stdin.write(data[begin:end])
            process.stdin.flush()

            def the_one_waiting(seen=[]):  # noqa: B006
                seen.append([(d.sample("sessions_active"), d.sample("frames_total")) for d in left])
                busy = [d for d, (sessions, _) in zip(left, seen[-1], strict=True) if sessions]
                return seen[-15:] == 15 * seen[-1:] and len(busy) == 1 and busy[0]

            victim = eventually(the_one_waiting)
            left.remove(victim)
            getattr(victim.process, stop)()
            assert victim.process.wait() == (-9 if stop == "kill" else 0)
        process.communicate(data[cuts[-1] :])
        assert process.returncode == 0, told.read_text()
        assert told.read_text().count("going on from frame") >= 2
        assert scores_of(json.loads(self.log.read_text())) == self.expected


def test_a_name_keeps_its_certificate_and_a_dead_entry_is_passed_over(
    made_up_model, start_daemon, tmp_path, pair
):
    # The resolver knows the name 127.1 without asking anyone.
    cert, key = make_identity(tmp_path, "daemon", names="DNS:127.1")
    port = start_daemon(f"--tls_cert={cert}", f"--tls_key={key}").address.split(":")[1]
    servers = f"--server=127.1:{port},127.0.0.1:{free_port()}"
    paths = [clip.path for clip in pair]
    assert scores_of(
        vmafc_log(*paths, servers, f"--tls_ca={cert}", "--segment_frames=9")
    ) == scores_of(vmafc_log(*paths))


def test_with_no_daemon_each_is_named(made_up_model, pair):
    servers = [f"127.0.0.1:{free_port()}" for _ in range(2)]
    told = run(
        VMAFC, "-r", pair[0].path, "-d", pair[1].path, "--server", ",".join(servers), status=255
    ).stderr
    assert all(f"cannot reach a daemon at {server}" in told for server in servers)
