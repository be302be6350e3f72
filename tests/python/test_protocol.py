"""Clients that know nothing but the proto, or not even that."""

import importlib
import json
import sys

import grpc
import pytest

from support import ROOT, Clip, column, run, vmafc_log


def test_a_generated_client_with_stock_settings_scores_2160p(daemon, tmp_path, monkeypatch):
    run(
        sys.executable,
        "-m",
        "grpc_tools.protoc",
        f"-I{ROOT}/proto/vmafd/v1",
        f"--python_out={tmp_path}",
        f"--grpc_python_out={tmp_path}",
        "vmafd.proto",
    )
    monkeypatch.syspath_prepend(tmp_path)
    request = importlib.import_module("vmafd_pb2").ScoreStreamRequest
    stub = importlib.import_module("vmafd_pb2_grpc").ScoringServiceStub
    clips = [Clip(tmp_path, 3840, 2160, 2, distortion) for distortion in (0, 2)]

    def requests():
        format = {"width": 3840, "height": 2160}
        yield request(opening={"reference": format, "renditions": [format], "models": [{}]})
        for frame in range(2):
            for input, clip in enumerate(clips):
                data = clip.frames[frame].tobytes()
                for offset in range(0, len(data), 1 << 20):
                    place = {"input": input, "frame": frame, "offset_bytes": offset}
                    yield request(chunk={**place, "data": data[offset : offset + (1 << 20)]})
        yield request(end={"inputs": [{"input": input, "frame_count": 2} for input in (0, 1)]})

    with grpc.insecure_channel(daemon.address) as channel:
        responses = list(stub(channel).ScoreStream(requests()))
    scores = [s.values[-1] for response in responses for s in response.progress.scores]
    assert scores == column(vmafc_log(clips[0].path, clips[1].path))
    assert responses[-1].summary.renditions[0].frame_count == 2


def test_grpcurl_lists_and_calls_the_service_as_the_docs_show(daemon):
    assert (
        "vmafd.v1.ScoringService\n" in run("grpcurl", "-plaintext", daemon.address, "list").stdout
    )
    said = run("grpcurl", "-plaintext", daemon.address, "vmafd.v1.ScoringService/GetCapabilities")
    assert json.loads(said.stdout)["backend"] == "BACKEND_CPU"

    page = (ROOT / "docs/protocol.md").read_text()
    script = page[page.index("grpcurl -plaintext -d @") :].split("```")[0]
    out = run("bash", "-c", script.replace("127.0.0.1:50051", daemon.address)).stdout
    summary = json.loads(out[out.rindex("\n{") :])["summary"]
    # One of four samples is off by 2, so the mean squared error is 1.
    assert summary["renditions"][0]["pooled"][0]["mean"] == pytest.approx(48.1308036)
