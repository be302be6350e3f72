"""A daemon's summary, for a session that no one daemon has seen whole."""

import math
from typing import Any

import numpy as np

from vmafd._results import Pooled, Summary

_PSNR_OF_MEAN_ROOT = 1
_JOD = 3


def _jod(mean: float) -> float:
    factor, exponent = 0.0439569391310215, 0.9302042722702026
    difference = math.pow(mean + 1e-5, 0.5) - math.pow(1e-5, 0.5)
    if difference > 0.1:
        return 10 - factor * math.pow(difference, exponent)
    return 10 - factor * math.pow(0.1, exponent - 1) * difference


class Pooler:
    """Of one rendition. It takes the frames in order, and adds as the daemon does."""

    def __init__(self, terms: Any) -> None:
        self._terms = terms
        self._seen = 0
        self._reported = 0
        self._totals = [0] * len(terms.aggregates)
        self._real_totals = [0.0] * len(terms.mean_aggregates)
        self._min, self._max, self._sum, self._inverse_sum = np.zeros((4, len(terms.columns)))

    def add(self, scores: Any) -> None:
        self._seen += 1
        for index, term in enumerate(scores.terms):
            self._totals[index] += term
        for index, term in enumerate(scores.mean_terms):
            self._real_totals[index] += term
        if not scores.values:
            return
        values = np.array(scores.values)
        first = self._reported == 0
        with np.errstate(all="ignore"):
            self._min = np.where(first | (values < self._min), values, self._min)
            self._max = np.where(first | (values > self._max), values, self._max)
            self._sum += values
            self._inverse_sum += 1 / (values + 1)
        self._reported += 1

    def summary(self) -> Summary:
        with np.errstate(all="ignore"):
            means = self._sum / self._reported, self._reported / self._inverse_sum - 1
        rows = np.column_stack([self._min, self._max, *means]).tolist() if self._reported else []
        figures = {}
        if self._seen:
            for aggregate, total in zip(self._terms.aggregates, self._totals, strict=True):
                figures[aggregate.name] = self._figure(aggregate, total)
            for aggregate, real in zip(self._terms.mean_aggregates, self._real_totals, strict=True):
                figures[aggregate.name] = self._figure_of_mean(aggregate, real)
        return Summary(
            self._reported,
            {name: Pooled(*row) for name, row in zip(self._terms.columns, rows, strict=False)},
            figures,
        )

    def _figure(self, aggregate: Any, total: int) -> float:
        """As Acceptance.Aggregate in the proto says."""
        if aggregate.peak == 0:
            return float(total)
        peak_squared = aggregate.peak * aggregate.peak
        samples = float(aggregate.frame_sample_count) * self._seen
        most = float(math.ceil(10 * math.log10(2 * peak_squared * samples)))
        if total == 0:
            return most
        decibels = 10 * (math.log10(peak_squared) + math.log10(samples) - math.log10(float(total)))
        return min(decibels, most)

    def _figure_of_mean(self, aggregate: Any, total: float) -> float:
        """As MeanRule in the proto says."""
        if aggregate.rule == _JOD:
            return _jod(total / self._reported) if self._reported else math.nan
        mean = total / self._seen
        if aggregate.rule == _PSNR_OF_MEAN_ROOT:
            mean = mean * mean if mean >= 1 else 0
        energy = aggregate.peak * aggregate.peak * aggregate.frame_sample_count
        return 10 * math.log10(energy / mean) if mean else math.inf
