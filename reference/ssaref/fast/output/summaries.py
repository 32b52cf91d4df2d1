"""Exact statistics of a stream of blocks, from a histogram at each chosen time and species."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.core.exact.irrationals import power
from ssaref.core.exact.rationals import Rational
from ssaref.fast.blocks import STATUSES, RunBlock

QUANTILES = ("0", "0.05", "0.25", "0.5", "0.75", "0.95", "1")
HELD_CELLS = 2**20

Place = tuple[int, int]  # The indices of a time and of a species or variable.


class Statistics(NamedTuple):
    """A quantile q is the least count that at least a share q of the runs do not exceed."""

    mean: Fraction
    sd: Rational | None  # With the divisor runs − 1, so there is none for one run.
    quantiles: dict[str, int | float]
    histogram: list[tuple[int | float, int]]  # Each value, in order, with its number of runs.


def excerpt(block: RunBlock, places: Sequence[Place]) -> RunBlock:
    """A block with only the counts that a summary needs: run by place."""
    points, species = np.array(places, int).reshape(-1, 2).T
    return replace(block, counts=block.counts[:, points, species])


class EnsembleSummary:
    """The histograms. Memory grows with the number of different counts, and not of runs."""

    def __init__(self, places: Sequence[Place], points: int) -> None:
        self.statuses = dict.fromkeys(STATUSES, 0)
        self.events = 0
        self.known = points  # How many of the times every run reached.
        self._tallies: dict[Place, Counter[int | float]] = {place: Counter() for place in places}
        self._held: list[NDArray[Any]] = []
        self._held_cells = 0
        self._undefined: set[Place] = set()

    def add(self, part: RunBlock) -> None:
        for status, runs in zip(STATUSES, np.bincount(part.status).tolist(), strict=False):
            self.statuses[status] += runs
        self.events += int(part.events.sum())
        self.known = min(self.known, int(part.known.min()))
        self._held.append(part.counts)
        self._held_cells += part.counts.size + 1
        if self._held_cells >= HELD_CELLS:
            self._tally()

    def _tally(self) -> None:
        if self._held:
            columns = np.concatenate(self._held).T
            for (place, tally), column in zip(self._tallies.items(), columns, strict=True):
                if (column != column).any():  # Only NaN differs from itself.
                    self._undefined.add(place)
                    continue
                counts, runs = np.unique(column, return_counts=True)
                tally.update(dict(zip(map(_plain, counts.tolist()), runs.tolist(), strict=True)))
            self._held, self._held_cells = [], 0

    def at(self, point: int, species: int) -> Statistics | None:
        """None if some run has no value there, as the rest are a biased sample.

        [implements ENS-4]
        """
        self._tally()
        if point >= self.known or (point, species) in self._undefined:
            return None
        tally = sorted(self._tallies[point, species].items())
        reached = list(accumulate(runs for _, runs in tally))
        runs = reached[-1]
        exact = [(x if isinstance(x, int) else Fraction(x), weight) for x, weight in tally]
        mean = Fraction(sum(x * weight for x, weight in exact), runs)
        squares = sum(x * x * weight for x, weight in exact) - mean * mean * runs
        ranks = {share: math.ceil(Fraction(share) * runs) for share in QUANTILES}
        return Statistics(
            mean,
            power(squares / (runs - 1), Fraction(1, 2)) if runs > 1 else None,
            {share: tally[bisect_left(reached, rank)][0] for share, rank in ranks.items()},
            tally,
        )


def _plain(value: int | float) -> int | float:
    """A count as an int again, where it has shared an array with variables."""
    return (
        int(value)
        if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53
        else value
    )
