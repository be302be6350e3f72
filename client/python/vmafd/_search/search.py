"""Encodes and scores probes, scene beside scene."""

import json
import math
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from vmafd._errors import ProgramNotFoundError, VmafdError
from vmafd._files import JobError, score
from vmafd._search.encoders import FFMPEG, Encoder, failure_of, find_encoder
from vmafd._search.guessing import Probe, Target, next_value
from vmafd._search.scenes import Cutter, checked_starts, decoded, detect_starts, read_starts

# vmafc's exit status for a requirement that is missed.
_MISSED = 3


@dataclass(frozen=True)
class Scene:
    """The search's result for the frames from `start` to before `end`.

    Attributes:
        best: The cheapest probe that meets the target. If none does, that of the lowest setting.
        probes: All, in the order in which they were tried.
        warnings: vmafc's, about the best.
    """

    start: int
    end: int
    best: Probe
    probes: Sequence[Probe]
    warnings: Sequence[str]

    @property
    def reached(self) -> bool:
        return self.best.met


@dataclass(frozen=True)
class _Search:
    encoder: Encoder
    arguments: Sequence[str]
    values: Sequence[float]
    target: Target
    scoring: dict[str, Any]
    folder: Path
    on_probe: Callable[[int, Probe], None]
    on_scene: Callable[[Scene], None]
    stopped: threading.Event = field(default_factory=threading.Event)

    def scene(
        self,
        open_frames: Callable[[], AbstractContextManager[IO[bytes]]],
        start: int,
        neighbour: Sequence[Probe],
    ) -> Scene:
        encode = self.folder / f"probe{start}{self.encoder.ending}"
        rows: dict[Probe, Any] = {}
        while (value := next_value(self.values, self.target, list(rows), neighbour)) is not None:
            if self.stopped.is_set():
                raise CancelledError
            with open_frames() as frames:
                self._encode(frames, value, encode)
            with open_frames() as frames:
                row = self._judge(frames, encode)
            verdict = row["requirements"][0]
            found = math.nan if verdict["found"] is None else float(verdict["found"])
            probe = Probe(value, found, encode.stat().st_size, verdict["met"])
            encode.unlink()
            rows[probe] = row
            self.on_probe(start, probe)
        best = max(rows, key=lambda probe: (probe.met, probe.value if probe.met else -probe.value))
        scene = Scene(start, start + rows[best]["frames"], best, list(rows), rows[best]["warnings"])
        self.on_scene(scene)
        return scene

    def scenes(self, source: Path, starts: Sequence[int], side_by_side: int) -> list[Scene]:
        """Each starts from the scene `side_by_side` before it, so no result depends on timing."""

        def search_clip(clip: Path, start: int, neighbour: Sequence[Probe]) -> Scene:
            try:
                return self.scene(lambda: clip.open("rb"), start, neighbour)
            finally:
                clip.unlink()

        searches: list[Future[Scene]] = []
        with ThreadPoolExecutor(side_by_side) as pool:
            try:
                with decoded(source) as stream:
                    cutter = Cutter(stream)
                    for start, end in zip(starts, [*starts[1:], None], strict=True):
                        clip = self.folder / f"scene{start}.y4m"
                        # A list may end with the number of frames.
                        if cutter.cut(clip, None if end is None else end - start) == 0:
                            if end is None and searches and searches[-1].result().end == start:
                                break
                            raise ValueError(f"a scene starts at {start}, after the source's end")
                        earlier = searches[-side_by_side:]
                        is_full = len(earlier) == side_by_side
                        neighbour = earlier[0].result().probes if is_full else ()
                        searches.append(pool.submit(search_clip, clip, start, neighbour))
                return [search.result() for search in searches]
            finally:
                self.stopped.set()

    def _encode(self, frames: IO[bytes], value: float, encode: Path) -> None:
        command = self.encoder.command_line(self.arguments, value, encode)
        done = subprocess.run(command, stdin=frames, capture_output=True, errors="replace")
        if done.returncode != 0 or not encode.exists():
            raise VmafdError(failure_of(command[0], done))

    def _judge(self, frames: IO[bytes], encode: Path) -> Any:
        """The encode's row of vmafc's table."""
        table = encode.with_suffix(".json")
        # A scene lies in a file, which a daemon can keep from one probe to the next.
        reference = Path(frames.name) if frames.seekable() else frames
        flags = {
            "keep_reference": frames.seekable() and bool(self.scoring.get("server")),
            **self.scoring,
        }
        try:
            score(reference, encode, require=self.target.text, table=table, **flags)
        except JobError as error:
            if error.status != _MISSED:
                raise
        return json.loads(table.read_bytes())["rows"][0]


def search(
    source: str | os.PathLike[str],
    target: str | float = 93,
    *,
    encoder: str = "x264",
    arguments: Sequence[str] = (),
    option: str | None = None,
    between: tuple[float, float] | None = None,
    step: float = 1,
    scenes: Sequence[int] | str | os.PathLike[str] | None = None,
    side_by_side: int = 4,
    on_probe: Callable[[int, Probe], None] = lambda start, probe: None,
    on_scene: Callable[[Scene], None] = lambda scene: None,
    **scoring: Any,
) -> list[Scene]:
    """Finds the highest CRF or quantiser that reaches the target, for the title or for each scene.

    It runs the programs ffmpeg, vmafc and the encoder's.

    Args:
        target: A mean VMAF, or a requirement of vmafc's such as "ssimulacra2.p5>=80".
        encoder: "x264", "x265", "svt-av1", or the name of one of FFmpeg's.
        arguments: Your own, for the encoder, such as ["--preset", "slow"].
        option: The option that is searched, if not the encoder's CRF.
        between: Its lowest and highest value. The values tried are `step` apart.
        scenes: Their first frames; a file of those, or Av1an's list; or "detect".
        on_probe: Called with the scene's first frame after each probe, from any thread.
        on_scene: Called with each result once it is known, from any thread.
        scoring: As for `score`, such as `features=["ssimulacra2"]` or `server=address`.
    """
    if isinstance(arguments, str):
        raise TypeError("the arguments are a sequence, such as ['--preset', 'slow']")
    chosen, rule = find_encoder(encoder, option, between), Target.parse(target)
    if not (step > 0 and 0 <= (steps := (chosen.highest - chosen.lowest) / step) <= 100_000):
        raise ValueError("the range must go from low to high, in at most 100,000 steps above 0")
    if side_by_side < 1:
        raise ValueError("at least 1 scene must be searched at a time")
    values = [round(chosen.lowest + index * step, 6) for index in range(int(steps + 1e-9) + 1)]
    for program in (FFMPEG[0], chosen.command[0]):
        if shutil.which(program) is None:
            raise ProgramNotFoundError(f"the program {program} is not on the PATH", "NOT_FOUND")
    path = Path(source)
    if not path.is_file():
        raise ValueError(f"the source {path} is not a file")
    if isinstance(scenes, str | os.PathLike):
        scenes = detect_starts(path) if scenes == "detect" else read_starts(scenes)
    with tempfile.TemporaryDirectory() as folder:
        work = _Search(
            chosen,
            list(map(str, arguments)),
            values,
            rule,
            scoring,
            Path(folder),
            on_probe,
            on_scene,
        )
        if scenes is None:
            # A title is too long to keep decoded.
            return [work.scene(lambda: decoded(path), 0, ())]
        return work.scenes(path, checked_starts(scenes), side_by_side)
