"""A real API server on loopback, and Helm."""

import json
import subprocess

from support import ROOT, eventually, free_port, make_identity, run

CHART = ROOT / "deploy/chart"


def helm(*command, values, **options):
    return run("helm", *command, CHART, "--values=-", input=json.dumps(values), **options)


def start_api_server(spawn, tmp_path, monkeypatch):
    """Sets $KUBECONFIG to an administrator's."""
    store, peers, port = (
        f"http://127.0.0.1:{free_port()}",
        f"http://127.0.0.1:{free_port()}",
        free_port(),
    )
    cert, key = make_identity(tmp_path, "cluster")
    (tmp_path / "tokens.csv").write_text("secret,admin,admin,system:masters\n")
    spawn(
        "etcd",
        f"--data-dir={tmp_path}/etcd",
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    )
    server, log = spawn(
        "kube-apiserver",
        f"--etcd-servers={store}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        f"--tls-cert-file={cert}",
        f"--tls-private-key-file={key}",
        f"--token-auth-file={tmp_path}/tokens.csv",
        "--service-account-issuer=test",
        f"--service-account-key-file={cert}",
        f"--service-account-signing-key-file={key}",
        "--service-cluster-ip-range=10.96.0.0/24",
    )
    config = {
        "clusters": [
            {
                "name": "test",
                "cluster": {
                    "server": f"https://127.0.0.1:{port}",
                    "certificate-authority": str(cert),
                },
            }
        ],
        "users": [{"name": "test", "user": {"token": "secret"}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (tmp_path / "kubeconfig").write_text(json.dumps(config))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    monkeypatch.setenv("HOME", str(tmp_path))

    def ready():
        assert server.poll() is None, log.read_text()
        return (
            subprocess.run(["kubectl", "get", "--raw=/readyz"], capture_output=True).returncode == 0
        )

    eventually(ready, seconds=180)
