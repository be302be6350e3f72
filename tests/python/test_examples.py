import os
import re

from support import BIN, ROOT, Clip, column, run, vmafc_log


def test_x264_live_has_the_scores_of_the_stream_that_it_writes(daemon, tmp_path):
    source = Clip(tmp_path, 320, 180, 150, 0)
    (tmp_path / "source.yuv").write_bytes(source.frames.tobytes())
    with (tmp_path / "source.yuv").open() as raw:
        out = run(
            BIN / "examples/x264_live",
            daemon.address,
            320,
            180,
            32,
            tmp_path / "out.264",
            stdin=raw,
        ).stdout
    assert (
        "B"
        in run(
            "ffprobe", "-show_entries", "frame=pict_type", "-of", "csv", tmp_path / "out.264"
        ).stdout
    )
    log = vmafc_log(source.path, tmp_path / "out.264")
    assert out.splitlines() == [
        *(f"frame {index}: {score:.6f}" for index, score in enumerate(column(log))),
        f"mean: {log['pooled_metrics']['vmaf']['mean']:.6f}",
    ]


def test_crf_search_finds_the_last_crf_that_reaches_the_target(shared, start_daemon):
    # From a shell that has none of the pinned programs.
    python = ["env", f"PATH={os.defpath}", ROOT / "dev", "python"]
    search = [*python, ROOT / "examples/crf_search.py", "--server", start_daemon().address]
    source = shared / "clips/src01_160x90_ref.y4m"
    out = run(*search, source, "--target=85").stdout
    probes = {int(crf): float(vmaf) for crf, vmaf in re.findall(r"CRF (\d+): VMAF ([\d.]+)", out)}
    best = int(out.split()[-1])
    assert probes[best] >= 85 > probes[best + 1]
    assert "no CRF reaches" in run(*search, source, "--target=101", status=1).stderr
