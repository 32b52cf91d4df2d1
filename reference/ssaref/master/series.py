"""Uniformisation: the law on a region as a Poisson mixture of the steps of a discrete chain.

docs/law.md derives each term of the error bound. [implements CME-1]
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ssaref.analysis.domains.estimates import RELATIVE_ERROR, SLACK, UNIT
from ssaref.array_types import Floats, Integers
from ssaref.master.chains import Chain, one_step
from ssaref.master.limits import CALL_WORK, rough
from ssaref.master.regions import Region

TAIL = 2.0**-52  # The Poisson probability left out of a sum.
BLOCK_ENTRIES = 2**16
MAX_SUMS = 2**22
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
    """The work of a sum whose number of steps has this mean, if it takes them one at a time."""
    entries = (len(region.jumps.sources) + 2 * len(region)) * starts
    entries *= 1 if precision is np.float64 else EXTENDED_COST
    return float(_window(mean)[1] * (entries + 2.5 * CALL_WORK) + 200 * CALL_WORK)


def series_rounding(region: Region, mean: float, precision: type[Any]) -> float:
    """The most that such a sum adds to the error, apart from its leak."""
    roundings = sum(region.most_jumps) + region.most_alike
    return float(_rounding(mean, roundings, 1, precision))


def sum_series(
    region: Region,
    initial: Floats,
    durations: Sequence[Fraction],
    most_leak: float,
    most_rounding: float,
    precision: type[Any],
) -> Step:
    """The laws after increasing durations, giving up on those that must leak too much.

    With a stride of m, term i·m + j is P^j (P^m)^i p. The terms of each j are summed first, and
    the powers P^j are applied at the end by Horner's rule.
    """
    means = np.array([rough(Fraction(region.top_rate) * duration) for duration in durations])
    single = one_step(region, precision)
    chain = _with_stride(single, means, initial.shape[1], most_rounding, precision)
    sums, leaks, stay, products = _weighted_sums(chain, initial, means, most_leak, region)
    laws = sums[:, -1]
    if chain.stride > 1 and len(sums):
        columns = np.moveaxis(sums, 0, 2).reshape(chain.stride, len(region), -1)
        total = columns[-1]
        for part in columns[-2::-1]:
            total = single.matrix @ total + part
        laws = total.reshape(len(region), len(sums), -1).swapaxes(0, 1).astype(np.float64)
    # What has leaked is a sum of positive terms, and no term of it has more roundings than this.
    depth = len(region) * chain.stride + len(region.changes) + 2 * products
    work = products * chain.work(initial.shape[1]) + 200 * CALL_WORK
    return Step(
        laws,
        leaks * (1 + 4 * UNIT * depth),
        _rounding(means[: len(sums)], chain.roundings, chain.stride, precision),
        stay * region.exits.rates / region.top_rate,
        work * (1 if precision is np.float64 else EXTENDED_COST),
    )


def _rounding(mean: Any, roundings: float, stride: int, precision: type[Any]) -> Any:
    left, right = _window(mean)
    products = roundings * float(np.finfo(precision).epsneg) * mean / stride
    if stride > 1:
        # The law and its leak are read at different terms, so their errors count apart.
        products = 2 * products + 3 * (roundings + stride) * UNIT
    weights = (6 * (right - left) + 8) * UNIT + 2 * TAIL
    rates = (RELATIVE_ERROR + 2 * UNIT) * np.sqrt(2 * mean)
    return SLACK * (products + weights + rates)


def _with_stride(
    chain: Chain, means: Floats, starts: int, most_rounding: float, precision: type[Any]
) -> Chain:
    """The power of the chain that is quickest, as far as rounding and memory allow."""
    terms, horner = _window(means[-1])[1], chain.work(len(means) * starts)

    def work(power: Chain) -> float:
        return float(terms / power.stride * power.work(starts) + power.stride * horner)

    # A leak is bounded by that of whole strides, which must be a small part of the sum.
    longest = min(means[-1] / 16, MAX_SUMS / (len(means) * len(chain.leaving) * starts))
    while 2 * chain.stride <= longest:
        outlay = chain.squaring_work() + chain.stride * horner
        # A square is never smaller, so at best it saves the calls and a little more.
        if outlay > terms / chain.stride * (2 * CALL_WORK + 2 * len(chain.leaving)):
            break
        square = chain.squared()
        rounding = _rounding(means[-1], square.roundings, square.stride, precision)
        if work(square) > work(chain) or rounding > most_rounding:
            break
        chain = square
    return chain


def _weighted_sums(
    chain: Chain, initial: Floats, means: Floats, most_leak: float, region: Region
) -> tuple[Floats, Floats, Floats, int]:
    """Sums by mean, j, state and start; their leaks; the visits to each exit; the product count."""
    (size, starts), stride = initial.shape, chain.stride
    lefts, rights, weights = _poisson_weights(means)
    firsts, lasts = lefts // stride, rights // stride
    matrix = chain.for_many_products() if lasts[-1] > 200 else chain.matrix
    advance = matrix.dot if isinstance(matrix, np.ndarray) else matrix.__matmul__
    edge = np.flatnonzero(chain.leaving)
    length: int = min(max(BLOCK_ENTRIES // (size * starts), 16), 512, int(lasts[-1]) + 1)
    block = np.empty((length, size, starts), matrix.dtype)
    rows = list(block[:, :, 0] if starts == 1 else block)
    sums, leaks = np.zeros((len(means) * stride, size * starts)), np.zeros((len(means), starts))
    leaked, stay = np.zeros((1, starts)), np.zeros(len(region.exits.sources))
    vector, done, wanted = initial.reshape(rows[0].shape).astype(matrix.dtype), 0, len(means)
    while wanted and done <= lasts[wanted - 1]:
        count = min(length, int(lasts[wanted - 1]) + 1 - done)
        for row in rows[:count]:
            row[...] = vector
            vector = advance(vector)
        iterates = block[:count].astype(np.float64, copy=False)
        stay += iterates[:, region.exits.sources].sum(axis=(0, 2))
        flows = chain.leaving[edge] @ iterates[:, edge]
        sinks = np.cumsum(np.concatenate([leaked, flows]), axis=0, dtype=np.float64)
        first = int(lasts.searchsorted(done))
        last = min(int(firsts.searchsorted(done + count)), wanted)
        if first < last:
            places = np.arange(done * stride, (done + count) * stride) + 1 - lefts[first:last, None]
            slab = np.take_along_axis(weights[first:last], places.clip(0, weights.shape[1] - 1), 1)
            slab = slab.reshape(-1, count, stride).swapaxes(1, 2)
            sums[first * stride : last * stride] += slab.reshape(-1, count) @ iterates.reshape(
                count, -1
            )
            # Leaks only grow, so the one at the end of a stride bounds those within it.
            leaks[first:last] += slab.sum(axis=1) @ (sinks[1:] if stride > 1 else sinks[:-1])
        leaked, done = sinks[-1:], done + count
        if leaked.max() > 4 * most_leak:
            wanted = min(wanted, int(means.searchsorted(done * stride)))
    return sums.reshape(-1, stride, size, starts)[:wanted], leaks[:wanted], stay, done


def _window(mean: Any) -> tuple[Any, Any]:
    """The first and last terms that hold all but TAIL of a Poisson law, by Bernstein's bound."""
    logarithm = math.log(2 / TAIL)
    below = np.sqrt(2 * logarithm * mean)
    above = logarithm / 3 + np.sqrt(logarithm**2 / 9 + 2 * logarithm * mean)
    return np.maximum(np.floor(mean - below), 0), np.ceil(mean + above)


def _poisson_weights(means: Floats) -> tuple[Integers, Integers, Floats]:
    """The ends of each window, and a row of its weights with a 0 on either side."""
    lefts, rights = _window(means)
    terms = lefts[:, None] + np.arange(1, (rights - lefts).max() + 1)
    weights = np.zeros((len(means), terms.shape[1] + 3))
    weights[:, 1] = 1  # The mode is under e^80 times the first term, so nothing overflows.
    ratios = np.where(terms <= rights[:, None], means[:, None] / terms, 0)
    np.cumprod(ratios, axis=1, out=weights[:, 2:-1])
    weights /= weights.sum(axis=1, keepdims=True)
    return lefts.astype(np.int64), rights.astype(np.int64), weights
