"""The dashboards and the alerts, on a real Prometheus."""

import itertools
import json
import math
import re
import urllib.parse

import pytest
import yaml

import vmafd
from support import ROOT, eventually, fetch, free_port, need, run, vmafc_log

CHART = ROOT / "deploy/chart"
DATA = ROOT / "tests/python/data"
DASHBOARDS = [json.loads(path.read_text()) for path in sorted(CHART.glob("dashboards/*.json"))]
PANELS = [panel for dashboard in DASHBOARDS for panel in dashboard["panels"]]
RULES = yaml.safe_load((CHART / "alerts.yaml").read_text())["groups"][0]["rules"]


@pytest.fixture
def start_prometheus(spawn, tmp_path):
    """Gives a function that evaluates a query as Grafana would, to the labels and values."""
    need("prometheus", "promtool")

    def start(config):
        (tmp_path / "prometheus.yml").write_text(json.dumps(config))
        address = f"127.0.0.1:{free_port()}"
        spawn(
            "prometheus",
            f"--config.file={tmp_path}/prometheus.yml",
            f"--storage.tsdb.path={tmp_path}/data",
            "--storage.tsdb.retention.time=100y",
            f"--web.listen-address={address}",
        )
        eventually(lambda: fetch(f"http://{address}/-/ready"))

        def query(text, instance=".*", **parameters):
            for name, value in {
                "job": "vmafd",
                "instance": instance,
                "stream": ".*",
                "metric": "vmaf",
                "__rate_interval": "5s",
            }.items():
                text = text.replace("$" + name, value)
            form = urllib.parse.urlencode({"query": text, **parameters})
            results = json.loads(fetch(f"http://{address}/api/v1/query?{form}"))["data"]["result"]
            return [(result["metric"], float(result["value"][1])) for result in results]

        return query

    return start


def queries_without_data(query, **parameters):
    texts = [target["expr"] for panel in PANELS for target in panel["targets"]]
    texts += [
        re.fullmatch(r"label_values\((.*), \w+\)", variable["query"])[1]
        for dashboard in DASHBOARDS
        for variable in dashboard["templating"]["list"]
        if variable["type"] == "query"
    ]
    results = ((text, query(text, **parameters)) for text in texts)
    return [
        text for text, rows in results if not rows or not all(math.isfinite(v) for _, v in rows)
    ]


def panel(title):
    return next(panel for panel in PANELS if panel["title"] == title)


@pytest.mark.usefixtures("made_up_model")
def test_every_query_has_data_from_a_working_daemon_and_no_figure_outlives_it(
    start_daemon, start_prometheus, pair, tmp_path
):
    (tmp_path / "principals").write_text("{}")
    daemon = start_daemon("--max_named_streams=1", f"--principals_file={tmp_path}/principals")
    config = yaml.safe_load((ROOT / "deploy/prometheus.yml").read_text())
    config["rule_files"] = [str(ROOT / "deploy" / file) for file in config["rule_files"]]
    config["scrape_configs"][0] |= {
        "scrape_interval": "500ms",
        "static_configs": [{"targets": [daemon.metrics]}],
    }
    query = start_prometheus(config)
    with (
        vmafd.Client(daemon.address) as client,
        client.open(vmafd.Format(160, 90), name="news", live_frame_rate=25) as session,
    ):
        session.score(*(itertools.cycle(clip.frames) for clip in pair))
        eventually(lambda: not queries_without_data(query))
        for name in {name for rule in RULES for name in re.findall(r"vmafd_\w+", rule["expr"])}:
            assert query(name), name
        eventually(lambda: daemon.sample("busy_ratio") > 0 and daemon.sample("waiting_seconds") > 0)
        daemon.process.kill()

    eventually(lambda: query("up == 0"))
    figures = {p["title"]: p["targets"][0] for p in PANELS if p["type"] == "stat"}
    # Grafana shows the last value of a range, however old it is.
    assert all(target["instant"] and not target["range"] for target in figures.values())
    shown = {title: rows[0][1] for title, t in figures.items() if (rows := query(t["expr"]))}
    assert shown == {"Daemons": 0}


def test_a_kernel_has_series_only_once_it_has_run(daemon, pair):
    def kernels():
        return set(re.findall(r'kernel="(\w+)"', fetch(f"http://{daemon.metrics}/metrics")))

    assert kernels() == set()
    assert len(re.findall("^vmafd_", fetch(f"http://{daemon.metrics}/metrics"), re.M)) < 100
    vmafc_log(pair[0].path, pair[1].path, "--server", daemon.address, "-n", "--feature=psnr")
    assert {name.split("_")[0] for name in kernels()} == {"psnr"}


def test_loads_recorded_on_an_h100_name_their_bottleneck(start_prometheus, tmp_path):
    """Each file has two scrapes, of a daemon whose load is bound by what the file's name says."""
    lines = []
    for load in ("wire", "link", "gpu", "decoder"):
        for line in (DATA / f"h100_{load}_bound.txt").read_text().splitlines():
            if line.startswith("# at "):
                time = 1_000_000 + float(line.split()[2])
            elif not line.startswith("#"):
                name, labels, value = re.fullmatch(r"(\w+)(?:\{(.*)\})? (\S+)", line).groups()
                labels = ",".join(filter(None, [f'job="vmafd",instance="{load}"', labels]))
                lines.append(f"{name}{{{labels}}} {value} {time}\n")
                # The same figures from a CPU pod, whose "link" is a copy in memory.
                if load == "link":
                    lines.append(lines[-1].replace('"link"', '"cpu"').replace('"cuda"', '"cpu"'))
    need("promtool")
    (tmp_path / "scrapes").write_text("".join(lines) + "# EOF\n")
    run(
        "promtool",
        "tsdb",
        "create-blocks-from",
        "openmetrics",
        tmp_path / "scrapes",
        tmp_path / "data",
    )
    query = start_prometheus({})

    words = panel("Bottleneck")["fieldConfig"]["defaults"]["mappings"][0]["options"]
    for load in ("wire", "link", "gpu", "decoder"):
        at = {"instance": load, "time": 1_000_004.5}
        # The recorded daemons had none of these, and those that were fed frames no decoders.
        later = "stream|principal|waiting|kept" + ("" if load == "decoder" else "|decoder")
        assert [t for t in queries_without_data(query, **at) if not re.search(later, t)] == []
        ((_, code),) = query(panel("Bottleneck")["targets"][0]["expr"], **at)
        assert words[str(int(code))]["text"].lower() == load
        shares = query(panel("Share of kernel time")["targets"][0]["expr"], **at)
        assert sum(share for _, share in shares) == pytest.approx(1)
        largest = max(shares, key=lambda row: row[1])[0]["kernel"]
        assert largest.startswith("ssimulacra2" if load == "gpu" else "vif")
    bottleneck = panel("Bottleneck")["targets"][0]["expr"]
    ((_, code),) = query(bottleneck, instance="cpu", time=1_000_004.5)
    assert words[str(int(code))]["text"] in ("CPU", "Wire")


def test_each_alert_is_tested_and_has_its_remedy():
    need("promtool")
    run("promtool", "test", "rules", DATA / "alerts_test.yaml")
    tests = yaml.safe_load((DATA / "alerts_test.yaml").read_text())["tests"]
    fired = {
        case["alertname"]
        for test in tests
        for case in test["alert_rule_test"]
        if "exp_alerts" in case
    }
    explained = set(
        re.findall(r"^\| `(Vmafd\w+)`", (ROOT / "docs/monitoring.md").read_text(), re.M)
    )
    assert {rule["alert"] for rule in RULES} == fired == explained
