"""Finds the highest CRF at which x264 reaches a mean VMAF. The source is decoded once.

It needs a daemon, and the programs ffmpeg, ffprobe and x264, which `./dev python` provides.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import vmafd

FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
RAW = ["-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt", "yuv420p"]


def decode(path: Path, format: vmafd.Format) -> Iterator[vmafd.Frame]:
    with subprocess.Popen([*FFMPEG, "-i", str(path), *RAW, "-"], stdout=subprocess.PIPE) as ffmpeg:
        while ffmpeg.stdout and (frame := ffmpeg.stdout.read(format.sample_count)):
            yield np.frombuffer(frame, np.uint8)
    if ffmpeg.returncode != 0:
        raise subprocess.CalledProcessError(ffmpeg.returncode, "ffmpeg")


def search(
    client: vmafd.Client, source: str, target: float, preset: str, folder: Path
) -> int | None:
    raw, encode = folder / "source.yuv", folder / "encode.mkv"
    probe = ["ffprobe", "-v", "error", "-select_streams", "v:0", "-show_streams", "-of", "json"]
    stream = json.loads(subprocess.check_output([*probe, source]))["streams"][0]
    format = vmafd.Format(stream["width"], stream["height"])
    subprocess.check_call([*FFMPEG, "-noautorotate", "-i", source, "-map", "0:v:0", *RAW, str(raw)])
    frames = np.memmap(raw, np.uint8, "r").reshape(-1, format.sample_count)
    x264 = ["x264", "--log-level", "error", "--no-progress", "--preset", preset]
    x264 += ["--input-res", f"{format.width}x{format.height}", "--fps", stream["r_frame_rate"]]

    best, low, high = None, 1, 51
    while low <= high:
        crf = (low + high) // 2
        subprocess.check_call([*x264, "--crf", str(crf), "--output", str(encode), str(raw)])
        with client.open(format, model_scores_only=True) as session:
            session.score(frames, decode(encode, format))
            vmaf = session.finish()[0].pooled["vmaf"].mean
        print(f"CRF {crf}: VMAF {vmaf:.3f}, {encode.stat().st_size} bytes", flush=True)
        if vmaf >= target:
            best, low = crf, crf + 1
        else:
            high = crf - 1
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--target", type=float, default=93)
    parser.add_argument("--preset", default="veryfast")
    parser.add_argument("--server", default="127.0.0.1:50051")
    flags = parser.parse_args()
    try:
        with vmafd.Client(flags.server) as client, tempfile.TemporaryDirectory() as folder:
            best = search(client, flags.source, flags.target, flags.preset, Path(folder))
    except (vmafd.VmafdError, subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"crf_search: {error}")
    if best is None:
        sys.exit(f"crf_search: no CRF reaches a VMAF of {flags.target:g}")
    print(f"The highest CRF that reaches {flags.target:g} is {best}")


if __name__ == "__main__":
    main()
