"""Counts the search's probes, and compares its result with a scan of every CRF.

Run it as `./dev python tests/bench/search.py`, after `./dev build` and `./dev models`.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import vmafd

FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
ARGUMENTS = ["--preset", "veryfast", "--threads", "1"]
TARGETS = (80, 93, 97)
SCENE_FRAMES = 48
MADE_UP = (
    "testsrc2=320x180",
    "mandelbrot=320x180",
    "life=s=320x180:seed=1:mold=10",
    "gradients=320x180:seed=1:speed=0.05:c0=red:c1=blue,noise=alls=12:allf=t",
    "sierpinski=320x180:seed=1",
)


def scan(clip, folder):
    """The mean VMAF of each CRF."""
    encodes = {crf: folder / f"{crf}.264" for crf in range(1, 52)}
    for crf, encode in encodes.items():
        x264 = ["x264", *ARGUMENTS, "--crf", str(crf), "-o", encode, clip]
        subprocess.run(x264, check=True, capture_output=True)
    results = vmafd.score(clip, *encodes.values(), model_scores_only=True)
    return {crf: result.pooled["vmaf"].mean for crf, result in zip(encodes, results, strict=True)}


def compare(name, clips, folder):
    title = folder / "title.y4m"
    inputs = [word for clip in clips for word in ("-i", clip)]
    subprocess.run([*FFMPEG, *inputs, "-lavfi", f"concat={len(clips)}", title], check=True)
    scans = [scan(clip, folder) for clip in clips]
    starts = [SCENE_FRAMES * index for index in range(len(clips))]
    for target in TARGETS:
        scenes = vmafd.search(title, target, arguments=ARGUMENTS, scenes=starts)
        found = [scene.best.value if scene.reached else None for scene in scenes]
        best = [max((crf for crf in s if s[crf] >= target), default=None) for s in scans]
        probes = sum(len(scene.probes) for scene in scenes) / len(scenes)
        print(f"{name}, VMAF {target}: {probes:.1f} probes a scene find {found}; a scan, {best}")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seeking = Path(os.environ["VMAFD_SHARED"], "clips/seeking_288p.mp4")
        subprocess.run([*FFMPEG, "-i", seeking, folder / "seeking.y4m"], check=True)
        compare("seeking", [folder / "seeking.y4m"], folder)
        clips = [folder / f"scene{index}.y4m" for index in range(len(MADE_UP))]
        for graph, clip in zip(MADE_UP, clips, strict=True):
            output = ["-frames:v", str(SCENE_FRAMES), "-pix_fmt", "yuv420p", clip]
            subprocess.run([*FFMPEG, "-f", "lavfi", "-i", graph, *output], check=True)
        compare("made up", clips, folder)


if __name__ == "__main__":
    main()
