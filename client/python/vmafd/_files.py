"""Scores files, by running vmafc."""

import io
import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vmafd._errors import VmafdError
from vmafd._programs import find_program
from vmafd._requests import Feature, Model, feature_to_flag, model_to_flag
from vmafd._results import Pooled

Video: TypeAlias = str | os.PathLike[str] | IO[bytes]

# vmafc's exit statuses, as the nearest of gRPC's.
_CODES = {1: "INVALID_ARGUMENT", 2: "FAILED_PRECONDITION", 3: "OUT_OF_RANGE", 234: "DATA_LOSS"}


class Input:
    """A video with vmafc's flags for one input, as in `Input("source.mov", crop="auto")`."""

    def __init__(self, video: Video, **flags: object) -> None:
        self.video = video
        self.flags = flags


@dataclass(frozen=True)
class Result:
    """Of one encode. Scores have the names of libvmaf's logs. One that is not finite is NaN.

    Attributes:
        frames: The numbers of the frames that were scored.
        scores: For each name, a value for each of those.
        aggregates: Figures of the whole clip, such as apsnr_y.
        details: The part named "vmafd" of vmafc's log: inputs, remarks, statistics and more.
    """

    name: str
    pooled: Mapping[str, Pooled] = field(repr=False)
    frames: NDArray[np.int64] = field(repr=False)
    scores: Mapping[str, NDArray[np.float64]] = field(repr=False)
    aggregates: Mapping[str, float] = field(repr=False)
    warnings: Sequence[str]
    details: Mapping[str, Any] = field(repr=False)

    @property
    def table(self) -> dict[str, NDArray[Any]]:
        """A column for the frames and for each score, as `pandas.DataFrame` takes them."""
        return {"frame": self.frames, **self.scores}


class JobError(VmafdError):
    """vmafc has failed, or a gate is missed. Its text is vmafc's.

    Attributes:
        status: vmafc's exit status.
        results: As far as the encodes were scored. `details["complete"]` says if that is all.
    """

    def __init__(self, message: str, status: int = 255, results: Sequence[Result] = ()) -> None:
        super().__init__(message, _CODES.get(status, "UNKNOWN"))
        self.status = status
        self.results = list(results)


def score(
    reference: Video | Input,
    *encodes: Video | Input,
    models: Sequence[Model | str] = (),
    features: Sequence[Feature | str] = (),
    **flags: object,
) -> list[Result]:
    """Gives a result for each encode, with vmafc's bits. It needs no daemon.

    Args:
        reference: A path, or for one of the inputs an open pipe.
        models: Versions, or `Model`s. The default is vmaf_v0.6.1.
        flags: Any other flags of vmafc, such as `frames="0-99"`, `strict=True`, `server=address` or
            `require=["vmaf.mean>=93", "vmaf.min>=80"]`. False and None leave a flag out.
    """
    if isinstance(models, str) or isinstance(features, str):
        raise TypeError("models and features are sequences, such as ['psnr']")
    if not encodes:
        raise TypeError("give at least one encode after the reference")
    if taken := {"output", "json", "xml", "csv", "sub", "precision", "probe", "jobs"} & set(flags):
        raise TypeError(f"score does not take the flag {min(taken)}")
    inputs = [item if isinstance(item, Input) else Input(item) for item in (reference, *encodes)]
    command = [find_program("vmafc"), "--json", "--precision=max", "--quiet"]
    command += _words({"model": [model_to_flag(model) for model in models]})
    command += _words({"feature": [feature_to_flag(feature) for feature in features]})
    pipe = None
    for index, input in enumerate(inputs):
        if isinstance(input.video, str | os.PathLike):
            path = os.fspath(input.video)
        elif isinstance(input.video, io.IOBase):
            path, pipe = "-", input.video
        else:
            raise TypeError(f"a video is a path or an open pipe, not {type(input.video).__name__}")
        command += _words({"distorted" if index else "reference": path, **input.flags})
    with tempfile.TemporaryDirectory() as folder:
        logs = [Path(folder, f"{index}.json") for index in range(len(encodes))]
        done = subprocess.run(
            command + _words({**flags, "output": logs}),
            stdin=pipe,
            stderr=subprocess.PIPE,
            errors="replace",
        )
        # With stream="all" their names have a second number, and after a failure another ending.
        written = [*Path(folder).glob("[0-9]*.json"), *Path(folder).glob("[0-9]*.json.partial")]
        results = [_read_log(log) for log in sorted(written, key=_numbers_in_name)]
    if done.returncode != 0:
        message = done.stderr.strip() or f"vmafc ended with the status {done.returncode}"
        raise JobError(message, done.returncode, results)
    return results


def _words(flags: Mapping[str, object]) -> list[str]:
    return [
        f"--{name}" if value is True else f"--{name}={value}"
        for name, given in flags.items()
        for value in (given if isinstance(given, list | tuple) else [given])
        if value is not None and value is not False
    ]


def _numbers_in_name(log: Path) -> list[int]:
    return [int(part) for part in log.name.split(".") if part.isdigit()]


def _read_log(path: Path) -> Result:
    def numbers(values: Mapping[str, float | None]) -> dict[str, float]:
        return {name: np.nan if value is None else float(value) for name, value in values.items()}

    log = json.loads(path.read_bytes())
    frames, details = log["frames"], log["vmafd"]
    return Result(
        details["distorted"]["name"],
        {name: Pooled(**numbers(pooled)) for name, pooled in log["pooled_metrics"].items()},
        np.array([frame["frameNum"] for frame in frames], np.int64),
        {
            name: np.array([frame["metrics"][name] for frame in frames], np.float64)
            for name in log["pooled_metrics"]
        },
        numbers(log["aggregate_metrics"]),
        details["warnings"],
        details,
    )
