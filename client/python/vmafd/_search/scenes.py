"""Finds a source's scenes, and decodes it."""

import itertools
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from vmafd._errors import VmafdError
from vmafd._search.encoders import FFMPEG, failure_of

# Av1an's shortest scene, unless it is told another.
_SHORTEST_DETECTED_SCENE = 24
_FORMATS = "|".join(
    f"yuv{chroma}p{depth}" for depth in ("", "10le", "12le") for chroma in (420, 422, 444)
)


def _reading(source: Path) -> list[str]:
    return [*FFMPEG, "-i", f"file:{source}", "-an", "-sn", "-dn", "-fps_mode", "passthrough"]


def detect_starts(source: Path) -> list[int]:
    """The first frame of each scene, by FFmpeg's filter scdet."""
    filters = "scdet=threshold=10,metadata=print:key=lavfi.scd.time:file=-"
    command = [*_reading(source), "-vf", filters, "-f", "null", "-"]
    done = subprocess.run(command, capture_output=True, errors="replace")
    if done.returncode != 0:
        raise VmafdError(failure_of("ffmpeg", done))
    starts = [0]
    for cut in map(int, re.findall(r"^frame:(\d+)", done.stdout, re.MULTILINE)):
        if cut - starts[-1] >= _SHORTEST_DETECTED_SCENE:
            starts.append(cut)
    return starts


def read_starts(path: os.PathLike[str] | str) -> list[int]:
    """From Av1an's JSON, or from frame numbers between commas or white space."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        if text.lstrip().startswith("{"):
            listed = json.loads(text)
            return [
                scene["start_frame"] for scene in listed.get("split_scenes") or listed["scenes"]
            ]
        return [int(word) for word in re.findall(r"[^\s,\[\]]+", text)]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(
            f"{path} is neither Av1an's list of scenes nor a list of frame numbers: {error!r}"
        ) from None


def checked_starts(starts: Sequence[int]) -> list[int]:
    for start in starts:
        if not hasattr(start, "__index__") or start < 0:
            raise ValueError(f"a scene starts at a frame number from 0, not at {start!r}")
    return sorted({0, *map(int, starts)})


@contextmanager
def decoded(source: Path) -> Iterator[IO[bytes]]:
    """A pipe of Y4M. FFmpeg's failure is raised ahead of what it has caused."""
    command = [*_reading(source), "-vf", f"format={_FORMATS}", "-strict", "-1"]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(
            [*command, "-f", "yuv4mpegpipe", "-"], stdout=subprocess.PIPE, stderr=log
        )
        assert process.stdout is not None
        try:
            yield process.stdout
        finally:
            # With more to give, it has not failed: its reader has stopped early.
            has_ended = not process.stdout.read(1)
            if not has_ended:
                process.kill()
            process.stdout.close()
            if process.wait() != 0 and has_ended:
                log.seek(0)
                done = subprocess.CompletedProcess(command, process.returncode, "", log.read())
                raise VmafdError(failure_of("ffmpeg", done))


class Cutter:
    """Cuts FFmpeg's Y4M into files."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._header = stream.readline()
        shape = re.search(rb" W(\d+) H(\d+) .* C4(\d\d)(p1\d)?", self._header)
        if shape is None:
            raise VmafdError("the source has no video")
        width, height = int(shape[1]), int(shape[2])
        columns = width if shape[3] == b"44" else (width + 1) // 2
        rows = (height + 1) // 2 if shape[3] == b"20" else height
        samples = width * height + 2 * columns * rows
        self._record_bytes = len(b"FRAME\n") + samples * (2 if shape[4] else 1)

    def cut(self, path: Path, frames: int | None) -> int:
        """Writes that many frames, or all the rest. Says how many there were."""
        written = 0
        with path.open("wb") as file:
            file.write(self._header)
            for _ in itertools.count() if frames is None else range(frames):
                if file.write(self._stream.read(self._record_bytes)) < self._record_bytes:
                    break
                written += 1
        return written
