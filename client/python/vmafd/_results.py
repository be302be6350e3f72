"""What a session answers. Scores have the names of libvmaf's logs, and may be infinite or NaN."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class FrameScores:
    """Of one frame of one rendition. Both count from 0."""

    rendition: int
    frame: int
    scores: Mapping[str, float]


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
    return Summary(
        summary.frame_count,
        dict(zip(terms.columns, pooled, strict=False)),
        dict(zip((a.name for a in terms.aggregates), summary.aggregates, strict=False)),
    )
