"""Uniformisation: the law on a region as a Poisson mixture of the steps of a discrete chain.

docs/law.md derives each term of the error bound. [CME-1]
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ssaref.floating.estimates import RELATIVE_ERROR, SLACK, UNIT, Floats
from ssaref.master.limits import CALL_WORK, rough
from ssaref.master.regions import Region

TAIL = 2.0**-55  # The Poisson probability left out of a sum.
MAX_FULL_MATRIX = 128  # Up to here a full matrix is as quick as a sparse one.
BLOCK_ENTRIES = 2**16
EXTENDED_COST = 5


@dataclass(frozen=True)
class Step:
    """The laws after the first few of the durations asked for, and what they add to the error."""

    laws: Floats  # Duration by state by start.
    leaks: Floats  # Duration by start: a bound on the probability that left the region.
    rounding: Floats  # For each duration, a bound on every other error.
    outflow: Floats  # For each exit, roughly in proportion to what left by it.
    work: float


def series_work(region: Region, starts: int, mean: float, precision: type[Any]) -> float:
    """The work of a sum whose number of steps has this mean."""
    entries = (len(region.jumps.sources) + 2 * len(region)) * starts
    entries *= 1 if precision is np.float64 else EXTENDED_COST
    return float(_window(mean)[1] * (entries + 2.5 * CALL_WORK) + 200 * CALL_WORK)


def series_rounding(region: Region, mean: Any, precision: type[Any]) -> Any:
    """The bound on the errors other than the leak, after `mean` steps on average."""
    jumps = region.jumps
    outgoing = np.bincount(jumps.sources).max(initial=0)
    incoming = np.bincount(jumps.targets + 1)[1:].max(initial=0)
    left, right = _window(mean)
    products = (outgoing + incoming + 1) * np.finfo(precision).epsneg.astype(float) * (mean + 1)
    weights = (6 * (right - left) + 8) * UNIT + 2 * TAIL
    rates = (RELATIVE_ERROR + 2 * UNIT) * np.sqrt(2 * mean)
    return SLACK * (products + weights + rates)


def sum_series(
    region: Region,
    initial: Floats,
    durations: Sequence[Fraction],
    most_leak: float,
    precision: type[Any],
) -> Step:
    """The laws after increasing durations, giving up on those that must leak too much."""
    top, exits = Fraction(region.top_rate), region.exits
    means = np.array([rough(top * duration) for duration in durations])
    lefts, weights = _poisson_weights(means)
    rights = _window(means)[1].astype(np.int64)
    size, starts = initial.shape
    advance, chances = _stepper(region, precision), exits.rates / region.top_rate
    length = min(max(BLOCK_ENTRIES // initial.size, 8), 512, rights[-1] + 1)
    block = np.empty((length, size, starts), precision)
    rows = list(block[:, :, 0] if starts == 1 else block)
    laws, leaks = np.zeros((len(means), size * starts)), np.zeros((len(means), starts))
    leaked, outflow = np.zeros(starts), np.zeros(len(chances))
    vector, term, wanted = initial.reshape(rows[0].shape).astype(precision), 0, len(means)
    while wanted and term <= rights[wanted - 1]:
        count = min(length, rights[wanted - 1] + 1 - term)
        for row in rows[:count]:
            row[...] = vector
            vector = advance(vector)
        iterates = block[:count].astype(np.float64, copy=False)
        at_exits = iterates[:, exits.sources]
        outflow += at_exits.sum(axis=(0, 2))
        sinks = np.cumsum(np.concatenate([leaked[None], chances @ at_exits]), axis=0)
        first, last = rights.searchsorted(term), min(lefts.searchsorted(term + count), wanted)
        if first < last:
            places = np.arange(term + 1, term + count + 1) - lefts[first:last, None]
            slab = np.take_along_axis(weights[first:last], places.clip(0, weights.shape[1] - 1), 1)
            laws[first:last] += slab @ iterates.reshape(count, -1)
            leaks[first:last] += slab @ sinks[:-1]
        leaked, term = sinks[-1], term + count
        if leaked.max() > 4 * most_leak:
            wanted = min(wanted, int(means.searchsorted(term)))
    return Step(
        laws.reshape(-1, size, starts)[:wanted],
        leaks[:wanted] * (1 + 4 * UNIT * (len(chances) + 2 * term)),
        series_rounding(region, means[:wanted], precision),
        outflow * chances,
        series_work(region, starts, min(term, means[-1]), precision),
    )


def _window(mean: Any) -> tuple[Any, Any]:
    """The terms that hold all but TAIL of a Poisson law, by Bernstein's inequality."""
    logarithm = math.log(2 / TAIL)
    below = np.sqrt(2 * logarithm * mean)
    above = logarithm / 3 + np.sqrt(logarithm**2 / 9 + 2 * logarithm * mean)
    return np.maximum(np.floor(mean - below), 0), np.ceil(mean + above)


def _poisson_weights(means: Floats) -> tuple[np.typing.NDArray[np.int64], Floats]:
    """The first term of each window, and the weights from there on with a 0 at each end."""
    lefts, rights = _window(means)
    terms = lefts[:, None] + np.arange(1, (rights - lefts).max() + 1)
    weights = np.zeros((len(means), terms.shape[1] + 3))
    weights[:, 1] = 1  # The mode is under e^80 times the first term, so nothing overflows.
    ratios = np.where(terms <= rights[:, None], means[:, None] / terms, 0)
    np.cumprod(ratios, axis=1, out=weights[:, 2:-1])
    return lefts.astype(np.int64), weights / weights.sum(axis=1, keepdims=True)


def _stepper(region: Region, precision: type[Any]) -> Callable[[Any], Any]:
    """One step of the discrete chain, by whichever kind of matrix is quickest."""
    size, jumps = len(region), region.jumps
    chances, inside = jumps.rates.astype(precision) / region.top_rate, jumps.targets >= 0
    staying = np.ones(size, precision)
    np.subtract.at(staying, jumps.sources, chances)
    values = np.concatenate([staying, chances[inside]])
    rows = np.concatenate([np.arange(size), jumps.targets[inside]])
    columns = np.concatenate([np.arange(size), jumps.sources[inside]])
    if size <= (MAX_FULL_MATRIX if precision is np.float64 else 16):
        matrix = np.zeros((size, size), precision)
        np.add.at(matrix, (rows, columns), values)
        return matrix.dot
    from scipy import sparse  # Slow to import, and many jobs never get here.

    places = rows.astype(np.int32), columns.astype(np.int32)
    entries = sparse.coo_array((values, places), shape=(size, size))
    diagonals = np.count_nonzero(np.bincount(rows - columns + size))
    banded = diagonals <= 64 and diagonals * size <= 1.5 * len(values)
    return (entries.tocsr().todia() if banded else entries.tocsr()).__matmul__
