"""What a session answers. Scores have the names of libvmaf's logs, and may be infinite or NaN."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class FrameScores:
    """Of one frame of one rendition. Both count from 0.

    `maps` has an array of rows and columns for each feature with the option `map`.
    """

    rendition: int
    frame: int
    scores: Mapping[str, float]
    maps: Mapping[str, NDArray[np.float32]] = field(default_factory=dict, repr=False, compare=False)


@dataclass(frozen=True)
class Pooled:
    min: float
    max: float
    mean: float
    harmonic_mean: float


@dataclass(frozen=True)
class Summary:
    """Of one rendition. `aggregates` has figures of the whole clip, such as apsnr_y."""

    frame_count: int
    pooled: Mapping[str, Pooled]
    aggregates: Mapping[str, float]


def summary_from_wire(summary: Any, terms: Any) -> Summary:
    pooled = (Pooled(p.min, p.max, p.mean, p.harmonic_mean) for p in summary.pooled)
    figures = zip(
        [*terms.aggregates, *terms.mean_aggregates],
        [*summary.aggregates, *summary.mean_aggregates],
        strict=False,
    )
    return Summary(
        summary.frame_count,
        dict(zip(terms.columns, pooled, strict=False)),
        {aggregate.name: value for aggregate, value in figures},
    )


def maps_from_wire(pieces: bytearray, terms: Any) -> dict[str, NDArray[np.float32]]:
    """The arrays share the memory of `pieces`."""
    maps = {}
    offset = 0
    for shape in terms.maps:
        pixels = np.frombuffer(pieces, "<f4", shape.width * shape.height, offset)
        maps[shape.name] = pixels.reshape(shape.height, shape.width)
        offset += pixels.nbytes
    return maps
