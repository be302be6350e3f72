"""The Helm chart, on a real API server, and its container's arguments on the real daemon."""

import base64
import hashlib
import json
import subprocess

import grpc
import pytest
import yaml

from control_plane import CHART, helm, start_api_server
from support import (
    BIN,
    ROOT,
    Daemon,
    column,
    eventually,
    fetch,
    free_port,
    make_identity,
    run,
    vmafc_log,
)

ON = {"enabled": True}
OFF = {"enabled": False}
TOKEN_HASH = hashlib.sha256(b"secret").hexdigest()
MODES = {
    "default": {},
    "cpu": {"backend": "cpu"},
    "insecure": {
        "insecure": True,
        "preStopSeconds": 0,
        "networkPolicy": OFF,
        "podDisruptionBudget": OFF,
        "dashboards": OFF,
    },
    "mutual": {"tls": {"mutual": True}, "tokens": {"secretName": ""}},
    "everything": {
        "sharedMemory": ON,
        "autoscaling": {**ON, "targetBusy": 0.7, "targetWaitingSeconds": 0.05},
        "maxNamedStreams": 10,
        "principals": {"principals": [{"name": "farm", "token_sha256": [TOKEN_HASH], "weight": 2}]},
        "serviceMonitor": {**ON, "labels": {"release": "stack"}},
        "alerts": {**ON, "labels": {"release": "stack"}},
        "models": {"configMap": {"name": "models"}},
        "memory": {"pinnedBudgetMiB": 512, "deviceBudgetMiB": 1000000, "keptBudgetMiB": 0},
        "podDisruptionBudget": {"maxUnavailable": "10%"},
        "networkPolicy": {"scrapers": []},
        "nodeSelector": {"pool": "gpu"},
        "tolerations": [{"key": "video", "operator": "Exists"}],
        "extraArgs": ["--idle_seconds=30"],
    },
}


def render(values):
    objects = yaml.safe_load_all(helm("template", "vmafd", values=values).stdout)
    return {(item["kind"], item["metadata"]["name"]): item for item in objects if item}


def pod_of(values):
    return render(values)["Deployment", "vmafd"]["spec"]["template"]["spec"]


def operator_kind(kind):
    """Stands in for the Prometheus operator's definition, without its schema."""
    plural = kind.lower() + "s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.monitoring.coreos.com"},
        "spec": {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture
def cluster(spawn, tmp_path, monkeypatch):
    start_api_server(spawn, tmp_path, monkeypatch)
    for kind in ("ServiceMonitor", "PrometheusRule"):
        run("kubectl", "create", "-f-", input=json.dumps(operator_kind(kind)))
    run("kubectl", "wait", "--for=condition=established", "crd", "--all")


@pytest.mark.usefixtures("cluster")
def test_the_api_server_accepts_every_mode_under_the_restricted_level():
    def create_pod(namespace, spec, status=0):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "pod"}, "spec": spec}
        return run(
            "kubectl", "create", "-n", namespace, "-f-", input=json.dumps(pod), status=status
        )

    for mode, values in MODES.items():
        run("kubectl", "create", "namespace", f"mode-{mode}")
        run(
            "kubectl",
            "label",
            "namespace",
            f"mode-{mode}",
            *(f"pod-security.kubernetes.io/{action}=restricted" for action in ("enforce", "warn")),
        )
        run("kubectl", "create", "serviceaccount", "default", "-n", f"mode-{mode}")
        helm("lint", "--strict", values=values)
        manifest = helm("template", "vmafd", "-n", f"mode-{mode}", values=values).stdout
        run(
            "kubectl",
            "create",
            "--dry-run=server",
            "--validate=strict",
            "--warnings-as-errors",
            "-f-",
            input=manifest,
        )
        helm("install", "vmafd", "-n", f"mode-{mode}", values=values)
        # The level is enforced on pods, which no controller makes here.
        create_pod(f"mode-{mode}", pod_of(values))
    refused = create_pod("mode-default", {**pod_of({}), "hostPID": True}, status=1)
    assert "violates PodSecurity" in refused.stderr


@pytest.mark.usefixtures("cluster")
def test_turning_the_autoscaler_on_keeps_the_fleets_size():
    def replicas():
        return int(run("kubectl", "get", "deployment/vmafd", "-ojsonpath={.spec.replicas}").stdout)

    helm("install", "vmafd", values={"replicas": 5})
    helm("upgrade", "vmafd", values={"replicas": 5, "autoscaling": ON})
    assert replicas() == 5
    # As the autoscaler would.
    run("kubectl", "scale", "deployment/vmafd", "--replicas=7")
    helm("upgrade", "vmafd", values={"replicas": 5, "autoscaling": ON, "cores": 4})
    assert replicas() == 7


def probe(spec):
    """As the kubelet does it."""
    service = spec["grpc"].get("service", "").encode()
    with grpc.insecure_channel(f"127.0.0.1:{spec['grpc']['port']}") as channel:
        check = channel.unary_unary("/grpc.health.v1.Health/Check")
        return check(bytes([10, len(service)]) + service, timeout=10) == b"\x08\x01"


@pytest.mark.parametrize("mode", MODES)
def test_the_containers_arguments_start_a_daemon_that_passes_its_probes(
    mode, spawn, tmp_path, made_up_model, pair
):
    ports = {name: free_port() for name in ("grpc", "health", "metrics")}
    (container,) = pod_of({**MODES[mode], "backend": "cpu", "cores": 2, "ports": ports})[
        "containers"
    ]
    cert, key = make_identity(tmp_path, "both")
    (tmp_path / "token").write_text("secret")
    secret = render(MODES["everything"])["Secret", "vmafd-principals"]["data"]
    (tmp_path / "principals").write_bytes(base64.b64decode(secret["principals.json"]))
    volumes = {
        "principals": {"principals.json": tmp_path / "principals"},
        "tls": {"tls.crt": cert, "tls.key": key, "ca.crt": cert},
        "tokens": {"tokens": tmp_path / "token"},
        "models": {"vmaf_v0.6.1.json": made_up_model},
        "sockets": {},
    }
    # The test stays on loopback, and in its folder.
    text = "\n".join(container["args"]).replace("0.0.0.0", "127.0.0.1").replace("$(POD_UID)", "uid")
    for number, mount in enumerate(container["volumeMounts"] or ()):
        (tmp_path / str(number)).mkdir()
        for name, source in volumes[mount["name"]].items():
            (tmp_path / str(number) / name).symlink_to(source)
        text = text.replace(mount["mountPath"], str(tmp_path / str(number)))
    daemon = Daemon(*spawn(BIN / "server/vmafd", *text.split("\n")))

    probes = [container[kind + "Probe"] for kind in ("startup", "readiness", "liveness")]
    assert eventually(lambda: all(map(probe, probes)))
    flags = (
        []
        if mode == "insecure"
        else [
            f"--tls_ca={cert}",
            f"--tls_cert={cert}",
            f"--tls_key={key}",
            f"--token_file={tmp_path}/token",
        ]
    )
    paths = [clip.path for clip in pair]
    assert column(vmafc_log(*paths, f"--server=127.0.0.1:{ports['grpc']}", *flags)) == column(
        vmafc_log(*paths)
    )
    assert "vmafd_frames_total 100" in fetch(f"http://127.0.0.1:{ports['metrics']}/metrics")
    assert daemon.sample('received_bytes_total{transport="shared_memory"}') > 0
    if mode == "everything":
        assert next(tmp_path.glob("*/uid")).stat().st_mode & 0o777 == 0o666
        assert daemon.sample('principal_frames_total{principal="farm"}') == 100

    # A session keeps it draining.
    client, _ = spawn(
        BIN / "client/vmafc",
        "-r",
        paths[0],
        "-d",
        "-",
        f"--server={daemon.address}",
        *flags,
        stdin=subprocess.PIPE,
        bufsize=0,
    )
    client.stdin.write(paths[1].read_bytes()[:50000])
    eventually(lambda: daemon.sample("sessions_active") == 1)
    daemon.process.terminate()
    eventually(lambda: not probe(container["readinessProbe"]))
    assert probe(container["livenessProbe"])


def test_limits_and_grace_follow_the_budgets():
    values = {
        "maxSessions": 10,
        "drainSeconds": 600,
        "memory": {"pinnedBudgetMiB": 4000, "deviceBudgetMiB": 30000},
    }
    pod = pod_of(values)
    (container,) = pod["containers"]
    assert container["resources"]["limits"] == {"memory": "5224Mi", "nvidia.com/gpu": 1}
    assert "--backend=cuda" in container["args"]
    assert container["securityContext"]["readOnlyRootFilesystem"]
    # The daemon gives itself 10 s after the drain.
    assert (
        pod["terminationGracePeriodSeconds"]
        > container["lifecycle"]["preStop"]["sleep"]["seconds"] + 600 + 10
    )
    assert pod_of({**values, "backend": "cpu"})["containers"][0]["resources"]["limits"] == {
        "memory": "35224Mi"
    }


def test_the_autoscaler_keeps_its_metrics_and_offers_two_more():
    def metrics(**values):
        spec = render({"autoscaling": {**ON, **values}})["HorizontalPodAutoscaler", "vmafd"]["spec"]
        return [one["pods"]["metric"]["name"].removeprefix("vmafd_") for one in spec["metrics"]]

    assert metrics() == ["live_load_ratio", "sessions_active"]
    assert metrics(targetSessions=0, targetBusy=0.7, targetWaitingSeconds=0.05) == [
        "live_load_ratio",
        "busy_ratio",
        "waiting_seconds",
    ]


def test_a_part_of_a_gpu_tolerates_the_nodes_taint_and_the_image_asks_for_no_gpu():
    tolerations = pod_of({"gpuResource": "nvidia.com/mig-1g.10gb"})["tolerations"]
    assert [one["key"] for one in tolerations] == ["nvidia.com/gpu", "nvidia.com/mig-1g.10gb"]
    assert len(pod_of({})["tolerations"]) == 1
    assert "NVIDIA_VISIBLE_DEVICES=" not in (ROOT / "deploy/Dockerfile").read_text()


def test_it_carries_the_dashboards_and_alerts_unchanged():
    objects = render(MODES["everything"])
    shipped = objects["ConfigMap", "vmafd-dashboards"]["data"]
    assert {name: json.loads(text) for name, text in shipped.items()} == {
        path.name: json.loads(path.read_text()) for path in CHART.glob("dashboards/*")
    }
    assert objects["PrometheusRule", "vmafd"]["spec"] == yaml.safe_load(
        (CHART / "alerts.yaml").read_text()
    )
    assert '"vmaf\\"} < 85.5' in json.dumps(
        render({"alerts": {**ON, "lowVmaf": 85.5}})["PrometheusRule", "vmafd"]
    )
    assert objects["ServiceMonitor", "vmafd"]["metadata"]["labels"]["release"] == "stack"
    assert "replicas" not in objects["Deployment", "vmafd"]["spec"]
    assert len(objects["NetworkPolicy", "vmafd"]["spec"]["ingress"]) == 1
    version = run(BIN / "client/vmafc", "--version").stderr.strip()
    assert pod_of({})["containers"][0]["image"] == f"vmafd:{version}"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"backend": "tpu"}, "backend"),
        ({"replica": 1}, "replica"),
        ({"memory": {"pinnedBudgetMiB": "8Gi"}}, "pinnedBudgetMiB"),
        ({"tokens": {"secretName": ""}}, "or else insecure"),
        ({"autoscaling": {**ON, "targetLoad": 0.9}}, "below maxLiveLoad"),
    ],
)
def test_a_bad_value_is_named(values, cause):
    assert cause in helm("template", "vmafd", values=values, status=1).stderr
