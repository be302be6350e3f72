"""Clients that know nothing but the proto, or not even that."""

import importlib
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import vmafd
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


def test_a_daemon_that_would_shift_full_range_is_refused():
    def accept(requests, context):
        next(requests)
        # A response whose acceptance has a window of 4, and nothing that the release lacks.
        yield bytes([0x0A, 2, 0x38, 4])

    handlers = {"ScoreStream": grpc.stream_stream_rpc_method_handler(accept)}
    older = grpc.server(
        ThreadPoolExecutor(2),
        [grpc.method_handlers_generic_handler("vmafd.v1.ScoringService", handlers)],
    )
    port = older.add_insecure_port("127.0.0.1:0")
    older.start()
    deep, shallow = vmafd.Format(64, 64, 10), vmafd.Format(64, 64, full_range=True)
    with vmafd.Client(f"127.0.0.1:{port}") as client:
        for formats in ((deep, shallow), (shallow, deep)):
            with pytest.raises(vmafd.InvalidRequestError, match="too old to scale full range"):
                client.open(*formats)
    older.stop(None)
