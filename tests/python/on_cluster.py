"""The image and the chart under a real kubelet. Only `./dev cluster` may run this."""

import itertools
import json
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import vmafd
from control_plane import helm, start_api_server
from peers import shell
from support import VMAFC, Clip, column, eventually, fetch, make_identity, run, vmafc_log

SERVICE = "vmafd.default.svc.cluster.local"
NODE_ADDRESS = "10.244.0.1"
FORMAT = vmafd.Format(160, 90)
RATE = 25
JOBS = 50
VALUES = {
    "backend": "cpu",
    "replicas": 3,
    "cores": 1,
    "maxSessions": 32,
    "maxNamedStreams": 3,
    "memory": {"pinnedBudgetMiB": 1024, "deviceBudgetMiB": 512, "headroomMiB": 256},
    "preStopSeconds": 2,
    "drainSeconds": 3,
}


def kubectl(*words):
    return run("kubectl", *words).stdout


def pods():
    """Those that are not on their way out."""
    listed = json.loads(kubectl("get", "pods", "-ojson"))["items"]
    return [pod for pod in listed if "deletionTimestamp" not in pod["metadata"]]


def ctr(*words):
    run("ctr", "--namespace=k8s.io", *words)


def start_runtime(spawn, folder):
    network = {"type": "host-local", "subnet": "10.244.0.0/24", "gateway": NODE_ADDRESS}
    bridge = {"type": "bridge", "bridge": "pods", "isGateway": True, "ipam": network}
    (folder / "cni").mkdir()
    (folder / "cni/pods.conflist").write_text(
        json.dumps({"cniVersion": "0.4.0", "name": "pods", "plugins": [bridge]})
    )
    (folder / "containerd.toml").write_text(f"""
        version = 2
        root = "{folder}/containerd"
        disabled_plugins = ["io.containerd.internal.v1.opt"]
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "docker.io/library/debian:12-slim"
        restrict_oom_score_adj = true
        disable_apparmor = true
        cni = {{bin_dir = "/usr/lib/cni", conf_dir = "{folder}/cni"}}
        """)
    run("ip", "link", "add", "name", "pods", "up", "type", "bridge")
    run("ip", "address", "add", f"{NODE_ADDRESS}/24", "dev", "pods")
    spawn("containerd", f"--config={folder}/containerd.toml")
    eventually(Path("/run/containerd/containerd.sock").exists)
    ctr("images", "import", os.environ["CLUSTER_IMAGES"])


@pytest.fixture
def node(spawn, tmp_path, monkeypatch):
    assert os.uname().nodename == "node", "run this with ./dev cluster"
    start_runtime(spawn, tmp_path)
    with monkeypatch.context() as patch:
        start_api_server(spawn, tmp_path, patch)
        config = os.environ["KUBECONFIG"]
    monkeypatch.setenv("KUBECONFIG", config)
    for program in ("kube-controller-manager", "kube-scheduler"):
        spawn(program, f"--kubeconfig={config}", "--leader-elect=false", "--secure-port=0")
    settings = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "address": "127.0.0.1",
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "cgroupsPerQOS": False,
        "enforceNodeAllocatable": [],
        "failSwapOn": False,
        "makeIPTablesUtilChains": False,
        "oomScoreAdj": int(Path("/proc/self/oom_score_adj").read_text()) or 1,
        "evictionHard": {"nodefs.available": "0%"},
        "imageGCHighThresholdPercent": 100,
        "clusterDNS": [NODE_ADDRESS],
    }
    (tmp_path / "kubelet.json").write_text(json.dumps(settings))
    flags = [f"--config={tmp_path}/kubelet.json", f"--root-dir={tmp_path}/kubelet"]
    kubelet, log = spawn("kubelet", f"--kubeconfig={config}", f"--node-ip={NODE_ADDRESS}", *flags)
    (tmp_path / "Corefile").write_text(
        f". {{\n bind 127.0.0.1\n kubernetes cluster.local {{\n kubeconfig {config} test\n }}\n}}\n"
    )
    spawn("coredns", f"-conf={tmp_path}/Corefile")

    def is_ready():
        assert kubelet.poll() is None, log.read_text()[-3000:]
        return " Ready " in kubectl("get", "nodes")

    eventually(is_ready, seconds=120)
    kubectl("label", "namespace/default", "pod-security.kubernetes.io/enforce=restricted")


def roll_out(tag):
    values = {**VALUES, "image": {"repository": "localhost/vmafd", "tag": tag}}
    manifest = helm("template", "vmafd", "--namespace=default", values=values).stdout
    # So that they fit a small machine.
    run("kubectl", "apply", "-f-", input=manifest.replace("cpu: 1\n", "cpu: 100m\n"))
    await_pods()


def await_pods():
    done = subprocess.run(["kubectl", "rollout", "status", "deployment/vmafd", "--timeout=180s"])
    assert done.returncode == 0, kubectl("describe", "pods")


class Clients:
    """Each method is one job or stream. It gives its scores, and notes what it was told."""

    def __init__(self, folder, cert):
        self.folder, self.cert = folder, cert
        self.clips = [Clip(folder, 160, 90, 100, distortion) for distortion in (0, 2)]
        shell(f"x264 --quiet -o encode.mkv {self.clips[1].path}", folder)
        self.flags = [
            f"--server={SERVICE}:50051",
            f"--tls_ca={cert}",
            f"--token_file={folder}/token",
        ]
        self.told = []

    def frames(self, has_ended, pause):
        for number in itertools.count():
            if has_ended(number):
                return
            time.sleep(pause)
            yield [clip.frames[number % 100] for clip in self.clips]

    def vmafc_on_files(self, distorted):
        command = ["-r", self.clips[0].path, "-d", distorted, "--json", "--precision=max", "-o-"]
        done = run(VMAFC, *command, *self.flags)
        self.told.append(done.stderr)
        return column(json.loads(done.stdout))

    def vmafc_on_pipes(self, name, pairs, *flags):
        fifos = [self.folder / f"{name}.{side}" for side in "rd"]
        for fifo in fifos:
            os.mkfifo(fifo)
        raw = ["-w160", "-h90", "-p420", "-b8", "--json", "--precision=max", "-o-", *flags]
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(run, VMAFC, "-r", fifos[0], "-d", fifos[1], *raw, *self.flags)
            with fifos[0].open("wb", 0) as reference, fifos[1].open("wb", 0) as distorted:
                for pair in pairs:
                    reference.write(pair[0])
                    distorted.write(pair[1])
        self.told.append(job.result().stderr)
        return column(json.loads(job.result().stdout))

    def python(self, pairs, **options):
        with (
            vmafd.Client(f"{SERVICE}:50051", tls=vmafd.Tls(self.cert), token="secret") as client,
            client.open(FORMAT, **options) as session,
        ):
            for pair in pairs:
                session.write(*pair)
            session.finish()
            return [frame.scores["vmaf"] for frame in session.ready()]

    def job(self, number):
        """Gives the distorted file too."""
        pairs = self.frames(lambda frame: frame == 100, pause=0.04)
        path = self.folder / "encode.mkv" if number % 6 == 0 else self.clips[1].path
        if number % 2 == 1:
            return path, self.python(pairs)
        return path, self.vmafc_on_pipes(number, pairs) if number % 6 == 2 else self.vmafc_on_files(
            path
        )


@pytest.mark.usefixtures("node")
def test_no_job_and_no_stream_is_lost_while_pods_are_upgraded_and_killed(tmp_path, caplog):
    cert, key = make_identity(tmp_path, "pods", f"DNS:{SERVICE}")
    (tmp_path / "token").write_text("secret")
    kubectl("create", "secret", "tls", "vmafd-tls", f"--cert={cert}", f"--key={key}")
    kubectl("create", "secret", "generic", "vmafd-tokens", f"--from-file=tokens={tmp_path}/token")
    roll_out("old")
    clients = Clients(tmp_path, cert)

    def kill_one():
        container = pods()[0]["status"]["containerStatuses"][0]["containerID"]
        ctr("tasks", "kill", "--signal=SIGKILL", container.removeprefix("containerd://"))

    def exported_streams():
        pages = "".join(fetch(f"http://{pod['status']['podIP']}:9464/metrics") for pod in pods())
        return pages.count("\nvmafd_stream_frames_total{")

    troubles = [
        lambda: roll_out("new"),
        kill_one,
        lambda: kubectl("delete", "pods", "--all"),
        lambda: roll_out("old"),
        kill_one,
    ]
    is_over = threading.Event()
    copies = [itertools.tee(clients.frames(lambda _: is_over.is_set(), 1 / RATE)) for _ in range(3)]
    live = [first for first, _ in copies]
    with ThreadPoolExecutor(JOBS + 4) as pool:
        try:
            streams = [
                pool.submit(clients.vmafc_on_pipes, "a", live[0], f"--live={RATE}", "--name=a"),
                pool.submit(clients.vmafc_on_pipes, "b", live[1], f"--live={RATE}", "--name=b"),
                pool.submit(clients.python, live[2], live_frame_rate=RATE, name="c"),
            ]
            eventually(lambda: exported_streams() == 3)
            jobs = []
            for trouble in troubles:
                for number in range(JOBS // len(troubles)):
                    jobs.append(pool.submit(clients.job, len(jobs)))
                    if number == 2:
                        troubling = pool.submit(trouble)
                    time.sleep(1.5)
                troubling.result()
                await_pods()
            eventually(lambda: exported_streams() == 3)
        finally:
            is_over.set()

    for job in jobs:
        path, scores = job.result()
        assert scores == column(vmafc_log(clients.clips[0].path, path))
    sent = [list(second) for _, second in copies]
    for stream, pairs in zip(streams, sent, strict=True):
        for side, name in enumerate("rd"):
            (tmp_path / name).write_bytes(b"".join(pair[side] for pair in pairs))
        log = vmafc_log(tmp_path / "r", tmp_path / "d", "-w160", "-h90", "-p420", "-b8")
        assert stream.result() == column(log)
    told = "".join(clients.told) + caplog.text
    moves, waits = told.count("going on from frame"), told.count("waiting up to")
    print(f"\n{len(jobs)} jobs, and streams of {list(map(len, sent))} frames, have their bits.")
    print(f"vmafc moved {moves} sessions to another pod, and clients waited {waits} times for one.")
    assert moves >= 2 * 3
    assert waits > 0
