"""Propensities at many states at once. [implements CME-2]

States are an int64 array, row by species, and lie in the state set. Each rate is within
RELATIVE_ERROR of the exact propensity, so it is 0 exactly where that is.
"""

import math
import weakref
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np

from ssaref.analysis.domains.doubles import MAX_DOUBLE, MIN_NORMAL, normal_double
from ssaref.analysis.domains.estimates import estimate
from ssaref.analysis.structure import as_product, bound_guards, dependencies
from ssaref.array_types import Floats, Integers
from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import rounded_text
from ssaref.core.model import Model, State
from ssaref.core.model.channel_problems import ChannelProblem
from ssaref.core.model.expressions import Expression, species_in, terms_in

BLOCK = 2**16  # Rates worked out at a time, so that the temporary arrays stay in the cache.
MAX_TEMPORARIES = 2**22  # The most entries that such arrays may have together.


def rate_table(model: Model, states: Integers) -> Floats:
    """Every channel's rate, row by channel. An ill-posed state is an error."""
    return fill_rates(model, states, estimate_rates(model, states))


def estimate_rates(model: Model, states: Integers) -> Floats:
    """The rate table, with NaN for any rate that is in doubt or ill-posed. It never raises."""
    if id(model) not in _estimators:
        _estimators[id(model)] = _Estimator(model)
        weakref.finalize(model, _estimators.pop, id(model))
    return _estimators[id(model)].estimate(states)


def fill_rates(
    model: Model, states: Integers, table: Floats, channels: Integers | None = None
) -> Floats:
    """Replace the NaNs of `estimate_rates` in place, with values from the exact evaluator.

    If the table has only some of the channels, `channels` are their indices.
    """
    if (missing := np.isnan(table)).any():
        for column in np.flatnonzero(missing.any(axis=0)).tolist():
            index = column if channels is None else int(channels[column])
            read = dependencies(model, model.channels[index])
            _fill(table[:, column], states, read, partial(_exact_rate, model, index + 1))
    return table


def variable_values(model: Model, index: int, states: Integers) -> Floats:
    """Variable `index`, from 0, at each state. NaN where it is undefined or overflows a double."""

    def exact(state: State) -> float:
        value = model.variable_values(state)[index]
        if value is None:
            return math.nan
        return 0.0 if -MIN_NORMAL < value < MIN_NORMAL else normal_double(value)

    formula = model.variables[index][1]
    length = MAX_TEMPORARIES // terms_in(formula) + 1
    blocks = np.split(states, range(length, len(states), length))
    values = np.concatenate([estimate(formula, block.T) for block in blocks])
    _fill(values, states, species_in(formula), exact)
    return values


def _fill(
    values: Floats, states: Integers, read: set[int], exact: Callable[[State], float]
) -> None:
    """Replace each NaN, calling `exact` once for each combination of the counts in `read`."""
    rows = np.flatnonzero(np.isnan(values))
    known: dict[State, float] = {}
    for row, counts in zip(rows.tolist(), states[rows][:, sorted(read)].tolist(), strict=True):
        key = tuple(counts)
        if key not in known:
            known[key] = exact(tuple(states[row].tolist()))
        values[row] = known[key]


def _exact_rate(model: Model, number: int, state: State) -> float:
    rate = model.propensity(state, number)
    if math.isnan(value := normal_double(rate)):
        text = f"has the propensity {rounded_text(rate, 3)}, which is outside the range of a double"
        raise LimitError(ChannelProblem(model, state, number, "too-large", text))
    return value


class _Estimator:
    """A model's channels, arranged so that a table takes few NumPy calls.

    Products with the same number of factors are evaluated together. There are at most 8 factors,
    and each costs at most three roundings, so a product is within RELATIVE_ERROR.
    """

    def __init__(self, model: Model) -> None:
        self.width = len(model.channels)
        self.formulas: list[tuple[int, Expression]] = []
        by_order, guards = defaultdict(list), []
        for row, channel in enumerate(model.channels):
            if product := as_product(model, channel.propensity):
                by_order[len(product[1])].append((row, normal_double(product[0]), product[1]))
            else:
                self.formulas.append((row, channel.propensity))
            for index, sign, limit in bound_guards(model, channel):
                guards.append((row, index, sign, max(-(2**63), min(limit, 2**63 - 1))))
        self.guards = np.array(guards, dtype=np.int64).reshape(-1, 4).T
        # A formula keeps an array for each operand, and the guards have one of their own.
        arrays = max([1, len(guards), *(terms_in(formula) for _, formula in self.formulas)])
        self.length = min(max(BLOCK // max(self.width, 1), 2048), MAX_TEMPORARIES // arrays + 1)
        self.products = []
        for order, group in by_order.items():
            rows, constants, factors = zip(*group, strict=True)
            pairs = np.array(factors, dtype=np.int64).reshape(len(rows), order, 2).T
            steps = [(at, by[:, None] if by.any() else None) for at, by in zip(*pairs, strict=True)]
            self.products.append((np.array(rows), np.array(constants)[:, None], steps))

    def estimate(self, states: Integers) -> Floats:
        table = np.empty((self.width, len(states)))
        with np.errstate(all="ignore"):
            for start in range(0, len(states), self.length):
                part = slice(start, start + self.length)
                self._fill_block(states[part].T, table[:, part])
        return table.T

    def _fill_block(self, columns: Integers, table: Floats) -> None:
        for rows, rates, steps in self.products:
            for species, offsets in steps:
                counts = columns[species]
                rates = rates * (counts if offsets is None else counts - offsets)
            table[rows] = rates + 0.0  # −0 becomes 0.
        for row, formula in self.formulas:
            table[row] = estimate(formula, columns)
        if table.size and not 0 <= table.min() <= table.max() <= MAX_DOUBLE:
            table[(table < 0) | (table > MAX_DOUBLE)] = np.nan
        rows, species, signs, limits = self.guards
        leaving = (columns[species] * signs[:, None] > limits[:, None]) & (table[rows] > 0)
        if leaving.any():
            entries, places = np.nonzero(leaving)
            table[rows[entries], places] = np.nan


# Each is kept while its model lives. The key is the model's id, as hashing it walks every formula.
_estimators: dict[int, _Estimator] = {}
