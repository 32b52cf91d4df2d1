"""Uniformisation: the law on a projection, as a Poisson mixture of the steps of a discrete chain.

docs/law.md derives each term of the error bound. [implements CME-1]
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ssaref.analysis.domains.doubles import HIGHER_ORDER, UNIT, finite_double
from ssaref.analysis.domains.estimates import RELATIVE_ERROR
from ssaref.array_types import Floats, Integers
from ssaref.master.limits import CALL_WORK, MAX_BYTES
from ssaref.master.projections import Projection

TAIL = 2.0**-52  # The most Poisson probability that a sum leaves out.
BLOCK_ENTRIES = 2**16
MAX_SUMS = 2**22
EXTENDED_COST = 5  # The cost of a long double, in doubles.
MAX_FULL_MATRIX = 128  # Up to here a full matrix is as quick as a sparse one.
MAX_DIAGONALS = 96


@dataclass(frozen=True)
class StepResult:
    """The laws after the first few of the durations asked for, and what they add to the error."""

    laws: Floats  # Duration by state by start.
    leaks: Floats  # Duration by start: a bound on the probability that left the projection.
    rounding: Floats  # For each duration, a bound on every other error.
    # Those errors again, state by state: a bound on the logarithm of the factor by which each
    # probability is off, for each duration, and on the total probability that this does not cover.
    distortion: Floats
    omitted: float
    outflow: Floats  # For each exit, a weight roughly in proportion to the leak through it.
    work: float


@dataclass(frozen=True)
class _Chain:
    """The uniformised chain, `stride` steps at a time. A jump's chance is its rate / top rate."""

    matrix: Any  # Target by source: a NumPy array or a CSR array.
    leaving: Any  # For each state, the chance of leaving the projection.
    stride: int
    defect: float  # A bound on the summed errors of any column, in unit roundoffs.

    @cached_property
    def row_sizes(self) -> Any:
        if isinstance(self.matrix, np.ndarray):
            return np.count_nonzero(self.matrix, axis=1)
        return np.diff(self.matrix.indptr)

    @property
    def roundings(self) -> float:
        """A bound on the error of one product with a law, in unit roundoffs."""
        return self.defect + int(self.row_sizes.max())

    def work(self, columns: int) -> float:
        """The work of a product with so many laws."""
        if isinstance(self.matrix, np.ndarray):
            return self.matrix.size * columns / 8 + CALL_WORK
        return float(self.matrix.nnz + len(self.leaving)) * columns + 2.5 * CALL_WORK

    def squared(self) -> _Chain:
        leaving = self.leaving + self.matrix.T @ self.leaving
        defect = self.defect + self.roundings
        return _Chain(self.matrix @ self.matrix, leaving, 2 * self.stride, defect)

    def squaring_work(self) -> float:
        if isinstance(self.matrix, np.ndarray):
            return len(self.matrix) ** 3 / 10 + 30 * CALL_WORK
        products = float(np.square(self.row_sizes, dtype=np.float64).sum())
        fits = 50 * min(products, len(self.leaving) ** 2) < MAX_BYTES / 4
        return 10 * products + 300 * CALL_WORK if fits else math.inf

    def for_many_products(self) -> Any:
        """The matrix, stored by diagonals if it has few: their products use vector instructions."""
        if isinstance(self.matrix, np.ndarray):
            return self.matrix
        size = len(self.leaving)
        offsets = np.repeat(np.arange(size, 2 * size), self.row_sizes) - self.matrix.indices
        diagonals = np.count_nonzero(np.bincount(offsets))
        banded = diagonals <= MAX_DIAGONALS and diagonals * size <= 1.5 * self.matrix.nnz
        return self.matrix.todia() if banded else self.matrix


def _one_step(space: Projection, precision: type[Any]) -> _Chain:
    size, jumps = len(space), space.jumps
    chances, inside = jumps.rates.astype(precision) / space.top_rate, jumps.targets >= 0
    staying, leaving = np.ones(size, precision), np.zeros(size, precision)
    np.subtract.at(staying, jumps.sources, chances)
    np.add.at(leaving, jumps.sources[~inside], chances[~inside])
    values = np.concatenate([staying, chances[inside]])
    rows = np.concatenate([np.arange(size), jumps.targets[inside]], dtype=np.int32)
    columns = np.concatenate([np.arange(size), jumps.sources[inside]], dtype=np.int32)
    matrix: Any
    if size <= (MAX_FULL_MATRIX if precision is np.float64 else 16):
        matrix = np.zeros((size, size), precision)
        np.add.at(matrix, (rows, columns), values)
    else:
        from scipy import sparse  # Slow to import, and many jobs never get here.

        matrix = sparse.csr_array((values, (rows, columns)), shape=(size, size))
    # A rounding for each subtraction from 1, and for each sum of channels that make the same jump.
    return _Chain(matrix, leaving, 1, space.most_jumps[0] + space.most_alike - 1)


def series_work(space: Projection, starts: int, mean: float, precision: type[Any]) -> float:
    """The work of a series with this Poisson mean, if its stride is 1."""
    entries = (len(space.jumps.sources) + 2 * len(space)) * starts
    entries *= 1 if precision is np.float64 else EXTENDED_COST
    return float(_window(mean)[1] * (entries + 2.5 * CALL_WORK) + 200 * CALL_WORK)


def series_rounding(space: Projection, mean: float, precision: type[Any]) -> float:
    """The most that such a series adds to the error, apart from its leak."""
    roundings = sum(space.most_jumps) + space.most_alike
    return float(_rounding(mean, roundings, 1, precision))


def sum_series(
    space: Projection,
    initial: Floats,
    durations: Sequence[Fraction],
    most_leak: float,
    most_rounding: float,
    precision: type[Any],
) -> StepResult:
    """The laws after increasing durations, giving up on those that must leak too much.

    With a stride of m, term i·m + j is P^j (P^m)^i p. The terms of each j are summed first, and
    the powers P^j are applied at the end by Horner's rule.
    """
    means = np.array([finite_double(Fraction(space.top_rate) * duration) for duration in durations])
    single, tail = _one_step(space, precision), min(TAIL, most_leak)
    chain = _with_stride(single, means, initial.shape[1], most_rounding, precision)
    sums, leaks, visits, products = _weighted_sums(chain, initial, means, most_leak, tail)
    laws = sums[:, -1]
    if chain.stride > 1 and len(sums):
        columns = np.moveaxis(sums, 0, 2).reshape(chain.stride, len(space), -1)
        total = columns[-1]
        for part in columns[-2::-1]:
            total = single.matrix @ total + part
        laws = total.reshape(len(space), len(sums), -1).swapaxes(0, 1).astype(np.float64)
    # The leak is a sum of positive terms, none of which has more roundings than this.
    depth = len(space) * chain.stride + space.most_ways + 2 * products
    work = products * chain.work(initial.shape[1]) + 200 * CALL_WORK
    means = means[: len(sums)]
    return StepResult(
        laws,
        leaks * (1 + 4 * UNIT * depth),
        _rounding(means, chain.roundings, chain.stride, precision, tail),
        _distortion(means, chain, single.defect, tail),
        3 * tail,
        visits[space.exits.sources] * space.exits.rates / space.top_rate,
        work * (1 if precision is np.float64 else EXTENDED_COST),
    )


def _distortion(means: Floats, chain: _Chain, defect: float, tail: float) -> Floats:
    left, right = _window(means, tail)
    rates = 3 * (RELATIVE_ERROR + (defect + 3) * UNIT) * right
    products = chain.roundings * UNIT * (right / chain.stride + 2)
    return np.asarray(HIGHER_ORDER * (rates + products + (6 * (right - left) + 8) * UNIT + tail))


def _rounding(
    mean: Any, roundings: float, stride: int, precision: type[Any], tail: float = TAIL
) -> Any:
    left, right = _window(mean, tail)
    products = roundings * float(np.finfo(precision).epsneg) * mean / stride
    if stride > 1:
        # The law and its leak are read at different terms, so both errors count.
        products = 2 * products + 3 * (roundings + stride) * UNIT
    weights = (6 * (right - left) + 8) * UNIT + 2 * TAIL
    rates = (RELATIVE_ERROR + 2 * UNIT) * np.sqrt(2 * mean)
    return HIGHER_ORDER * (products + weights + rates)


def _with_stride(
    chain: _Chain, means: Floats, starts: int, most_rounding: float, precision: type[Any]
) -> _Chain:
    """The power of the chain that is quickest, as far as rounding and memory allow."""
    terms, horner = _window(means[-1])[1], chain.work(len(means) * starts)

    def work(power: _Chain) -> float:
        return float(terms / power.stride * power.work(starts) + power.stride * horner)

    # The leak is read only at the end of a stride, so a stride must be a small part of the series.
    longest = min(means[-1] / 16, MAX_SUMS / (len(means) * len(chain.leaving) * starts))
    while 2 * chain.stride <= longest:
        outlay = chain.squaring_work() + chain.stride * horner
        # A squared matrix has no fewer entries, so it saves little more than the cost of calls.
        if outlay > terms / chain.stride * (2 * CALL_WORK + 2 * len(chain.leaving)):
            break
        square = chain.squared()
        rounding = _rounding(means[-1], square.roundings, square.stride, precision)
        if work(square) > work(chain) or rounding > most_rounding:
            break
        chain = square
    return chain


def _weighted_sums(
    chain: _Chain, initial: Floats, means: Floats, most_leak: float, tail: float
) -> tuple[Floats, Floats, Floats, int]:
    """The sums by mean, j, state and start; their leaks; visits to the edge; products made."""
    (size, starts), stride = initial.shape, chain.stride
    lefts, rights, weights = _poisson_weights(means, tail)
    firsts, lasts = lefts // stride, rights // stride
    matrix = chain.for_many_products() if lasts[-1] > 200 else chain.matrix
    advance = matrix.dot if isinstance(matrix, np.ndarray) else matrix.__matmul__
    edge = np.flatnonzero(chain.leaving)
    length: int = min(max(BLOCK_ENTRIES // (size * starts), 16), 512, int(lasts[-1]) + 1)
    block = np.empty((length, size, starts), matrix.dtype)
    rows = list(block[:, :, 0] if starts == 1 else block)
    sums, leaks = np.zeros((len(means) * stride, size * starts)), np.zeros((len(means), starts))
    leaked, visits = np.zeros((1, starts)), np.zeros(size)
    vector, done, wanted = initial.reshape(rows[0].shape).astype(matrix.dtype), 0, len(means)
    while wanted and done <= lasts[wanted - 1]:
        count = min(length, int(lasts[wanted - 1]) + 1 - done)
        for row in rows[:count]:
            row[...] = vector
            vector = advance(vector)
        iterates = block[:count].astype(np.float64, copy=False)
        visits[edge] += iterates[:, edge].sum(axis=(0, 2))
        flows = chain.leaving[edge] @ iterates[:, edge]
        sinks = np.cumsum(np.concatenate([leaked, flows]), axis=0, dtype=np.float64)
        first = int(lasts.searchsorted(done))
        last = min(int(firsts.searchsorted(done + count)), wanted)
        if first < last:
            places = np.arange(done * stride, (done + count) * stride) + 1 - lefts[first:last, None]
            places = places.clip(0, weights.shape[1] - 1)
            mixture = np.take_along_axis(weights[first:last], places, 1)
            mixture = mixture.reshape(-1, count, stride).swapaxes(1, 2)
            terms = mixture.reshape(-1, count) @ iterates.reshape(count, -1)
            sums[first * stride : last * stride] += terms
            # Leaks only grow, so the one at the end of a stride bounds those within it.
            leaks[first:last] += mixture.sum(axis=1) @ (sinks[1:] if stride > 1 else sinks[:-1])
        leaked, done = sinks[-1:], done + count
        if leaked.max() > 4 * most_leak:
            wanted = min(wanted, int(means.searchsorted(done * stride)))
    return sums.reshape(-1, stride, size, starts)[:wanted], leaks[:wanted], visits, done


def _window(mean: Any, tail: float = TAIL) -> tuple[Any, Any]:
    """The first and last terms that hold all but `tail` of a Poisson law, by Bernstein."""
    logarithm = math.log(2 / tail)
    below = np.sqrt(2 * logarithm * mean)
    above = logarithm / 3 + np.sqrt(logarithm**2 / 9 + 2 * logarithm * mean)
    return np.maximum(np.floor(mean - below), 0), np.ceil(mean + above)


def _poisson_weights(means: Floats, tail: float) -> tuple[Integers, Integers, Floats]:
    """The ends of each window, and a row of its weights with a 0 on either side."""
    lefts, rights = _window(means, tail)
    terms = lefts[:, None] + np.arange(1, (rights - lefts).max() + 1)
    weights = np.zeros((len(means), terms.shape[1] + 3))
    weights[:, 1] = 1  # The mode is under (2/tail)² times the first term, so nothing overflows.
    ratios = np.where(terms <= rights[:, None], means[:, None] / terms, 0)
    np.cumprod(ratios, axis=1, out=weights[:, 2:-1])
    weights /= weights.sum(axis=1, keepdims=True)
    return lefts.astype(np.int64), rights.astype(np.int64), weights
