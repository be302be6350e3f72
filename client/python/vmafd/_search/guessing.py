"""Which setting to try next. It assumes that a score gets no better as the setting rises."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

# Scores that near a ceiling as quality rises, by the start of their names. The logarithm of what
# they lack is almost a straight line over a CRF. VMAF is clipped a little below its true ceiling.
_CEILINGS = {"vmaf": 101.0, "ssimulacra2": 101.0, "float_ssim": 1.0, "float_ms_ssim": 1.0}
# How much that logarithm grows over an encoder's whole range, until two probes say better.
_USUAL_RISE = 7.0
# A line says little far from its probes, since scores level off at both ends of the range.
_LONGEST_JUMP_SHARE = 0.2
# Later probes halve the range, which bounds their number whatever the curve.
_MOST_INTERPOLATED_PROBES = 6


@dataclass(frozen=True)
class Probe:
    """One encode: its setting, the target's statistic, and its size."""

    value: float
    score: float
    bytes: int
    met: bool


@dataclass(frozen=True)
class Target:
    """One of vmafc's requirements. A number alone stands for `vmaf.mean>=NUMBER`."""

    text: str
    threshold: float
    is_lower_bound: bool

    @classmethod
    def parse(cls, given: str | float) -> "Target":
        text = str(given).strip()
        parts = re.fullmatch(r"(?:([^<>]+)([<>])=?)?\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)", text)
        if parts is None:
            raise ValueError(f"a target is a number, or a rule such as 'vmaf.p5>=90', not {text!r}")
        return cls(text if parts[1] else f"vmaf.mean>={text}", float(parts[3]), parts[2] != "<")

    @property
    def ceiling(self) -> float | None:
        for name, ceiling in _CEILINGS.items():
            if self.is_lower_bound and self.text.startswith(name) and self.threshold < ceiling:
                return ceiling
        return None

    def shortfall(self, score: float) -> float:
        """0 at the threshold, and more for a worse score."""
        if self.ceiling is None:
            return self.threshold - score if self.is_lower_bound else score - self.threshold
        return math.log(max(self.ceiling - score, 1e-9) / (self.ceiling - self.threshold))


def next_value(
    values: Sequence[float], target: Target, probes: Sequence[Probe], neighbour: Sequence[Probe]
) -> float | None:
    """One of the rising `values`, or None once the highest that meets the target is known.

    `neighbour` has the probes of a scene nearby, if there is one.
    """
    passed = max((p.value for p in probes if p.met), default=-math.inf)
    failed = min((p.value for p in probes if not p.met), default=math.inf)
    untried = [value for value in values if passed < value < failed]
    if not untried:
        return None
    crossing = _crossing(target, probes or neighbour, neighbour, values[-1] - values[0])
    if crossing is None or len(probes) >= _MOST_INTERPOLATED_PROBES:
        return untried[(len(untried) - 1) // 2]
    return max((value for value in untried if value <= crossing), default=untried[0])


def _nearest(target: Target, probes: Sequence[Probe]) -> list[tuple[float, float]]:
    """Values and shortfalls, from the probe that is nearest to the target."""
    points = [(p.value, target.shortfall(p.score)) for p in probes if math.isfinite(p.score)]
    return sorted(points, key=lambda point: abs(point[1]))


def _slope(points: Sequence[tuple[float, float]]) -> float | None:
    """From the nearest to the next across the target, or else to the next. None if it falls."""
    if len(points) < 2:
        return None
    value, shortfall = points[0]
    other = next((point for point in points if point[1] * shortfall < 0), points[1])
    slope = (other[1] - shortfall) / (other[0] - value)
    return slope if slope > 0 else None


def _crossing(
    target: Target, probes: Sequence[Probe], neighbour: Sequence[Probe], span: float
) -> float | None:
    points = _nearest(target, probes)
    usual = _USUAL_RISE / span if target.ceiling is not None and span > 0 else None
    slope = _slope(points) or usual or _slope(_nearest(target, neighbour))
    if not points or slope is None:
        return None
    value, shortfall = points[0]
    longest = _LONGEST_JUMP_SHARE * span
    return value - min(max(shortfall / slope, -longest), longest)
