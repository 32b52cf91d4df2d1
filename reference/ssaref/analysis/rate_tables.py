"""Propensities at many states at once. [implements CME-2]

States are an int64 array, row by species, and lie in the state set. Each rate is within
RELATIVE_ERROR of the exact propensity, so it is 0 exactly where that is.
"""

import math
import weakref
from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from functools import partial

import numpy as np

from ssaref.analysis.domains.estimates import (
    LARGEST,
    RELATIVE_ERROR,
    SMALLEST,
    estimate,
    nearest_double,
)
from ssaref.array_types import Floats, Integers
from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational, rounded_text
from ssaref.core.model import Model, State
from ssaref.core.model.expressions import Apply, Count, Expression, species_in
from ssaref.core.model.system import ChannelProblem

__all__ = ["RELATIVE_ERROR", "channel_rates", "rate_table"]

MAX_FACTORS = 8  # Each costs three roundings at most, so a product is within RELATIVE_ERROR.
BLOCK = 2**16  # Rates worked out at a time, so that the temporary arrays stay in the cache.

# A constant times a product of (count − offset), each factor given as (species, offset).
Product = tuple[Rational, list[tuple[int, int]]]


def rate_table(model: Model, states: Integers) -> Floats:
    """Every channel's rate, row by channel. An ill-posed state is an error."""
    return settle(model, states, estimate_rates(model, states))


def channel_rates(model: Model, number: int, states: Integers) -> Floats:
    """The rates of channel `number`, from 1. A state is an error if that channel is ill-posed."""
    rates = _plan(model, number).estimate(states)[:, 0]
    _settle_channel(model, number, states, rates)
    return rates


def estimate_rates(model: Model, states: Integers) -> Floats:
    """The rate table, with NaN for any rate that is in doubt or ill-posed. It never raises."""
    return _plan(model, None).estimate(states)


def settle(model: Model, states: Integers, table: Floats) -> Floats:
    """Replace the NaNs of `estimate_rates` in place, by way of the exact evaluator."""
    doubts = np.isnan(table)
    if doubts.any():
        for column in np.flatnonzero(doubts.any(axis=0)).tolist():
            _settle_channel(model, column + 1, states, table[:, column])
    return table


def variable_values(model: Model, index: int, states: Integers) -> Floats:
    """Variable `index`, from 0, at each state. NaN where it is undefined or past a double."""

    def exact(state: State) -> float:
        value = model.variable_values(state)[index]
        if value is None:
            return math.nan
        return 0.0 if -SMALLEST < value < SMALLEST else nearest_double(value)

    formula = model.variables[index][1]
    values = estimate(formula, states.T)
    _fill(values, states, species_in(formula), exact)
    return values


def _settle_channel(model: Model, number: int, states: Integers, rates: Floats) -> None:
    if np.isnan(rates).any():
        channel = model.channels[number - 1]
        # Whether a jump leaves the state set depends on the species that it changes too.
        bounded = {index for index, _, _ in _limits(model, number)}
        read = species_in(channel.propensity) | bounded
        _fill(rates, states, read, partial(_exact_rate, model, number))


def _fill(
    values: Floats, states: Integers, read: set[int], exact: Callable[[State], float]
) -> None:
    """Call `exact` once for each combination of the species read that has a NaN."""
    rows = np.flatnonzero(np.isnan(values))
    known: dict[State, float] = {}
    for row, counts in zip(rows.tolist(), states[rows][:, sorted(read)].tolist(), strict=True):
        key = tuple(counts)
        if key not in known:
            known[key] = exact(tuple(states[row].tolist()))
        values[row] = known[key]


def _exact_rate(model: Model, number: int, state: State) -> float:
    rate = model.propensity(state, number)
    value = nearest_double(rate)
    if math.isnan(value):
        text = f"has the propensity {rounded_text(rate, 3)}, which is outside the range of a double"
        raise LimitError(ChannelProblem(model, state, number, "too-large", text))
    return value


def _limits(model: Model, number: int) -> list[tuple[int, int, int]]:
    """Each (species, sign, limit) such that a jump leaves the bounds if sign × count > limit."""
    limits = []
    for index, amount in model.channels[number - 1].change:
        species = model.species[index]
        sign, bound = (1, species.high) if amount > 0 else (-1, species.low)
        if bound is not None:
            limits.append((index, sign, max(-(2**63), min(sign * (bound - amount), 2**63 - 1))))
    return limits


def _as_product(model: Model, formula: Expression) -> Product | None:
    """Mass action and its like, which can be worked out for many channels in one operation."""
    match formula:
        case int() | Fraction():
            return formula, []
        case Count(index):
            return 1, [(index, 0)]
        case Apply("choose", (Count(index), int() as amount)) if 0 <= amount <= MAX_FACTORS:
            low = model.species[index].low
            if low is not None and low >= 0:
                return Fraction(1, math.factorial(amount)), [(index, k) for k in range(amount)]
        case Apply("divide", (top, int() | Fraction() as bottom)) if bottom:
            if part := _as_product(model, top):
                return Fraction(part[0], bottom), part[1]
        case Apply("multiply", operands):
            parts = [part for operand in operands if (part := _as_product(model, operand))]
            factors = [factor for _, some in parts for factor in some]
            if len(parts) == len(operands) and len(factors) <= MAX_FACTORS:
                return math.prod(constant for constant, _ in parts), factors
    return None


class _Plan:
    """Some channels of a model, arranged so that a table takes few NumPy calls."""

    def __init__(self, model: Model, numbers: range) -> None:
        self.width = len(numbers)
        self.formulas: list[tuple[int, Expression]] = []
        by_order = defaultdict(list)
        for row, number in enumerate(numbers):
            formula = model.channels[number - 1].propensity
            if product := _as_product(model, formula):
                by_order[len(product[1])].append((row, nearest_double(product[0]), product[1]))
            else:
                self.formulas.append((row, formula))
        self.products = []
        for order, group in by_order.items():
            rows, constants, factors = zip(*group, strict=True)
            pairs = np.array(factors, dtype=np.int64).reshape(len(rows), order, 2).T
            steps = [(at, by[:, None] if by.any() else None) for at, by in zip(*pairs, strict=True)]
            self.products.append((np.array(rows), np.array(constants)[:, None], steps))
        limits = [(row, *limit) for row, n in enumerate(numbers) for limit in _limits(model, n)]
        self.limits = np.array(limits, dtype=np.int64).reshape(-1, 4).T

    def estimate(self, states: Integers) -> Floats:
        table = np.empty((self.width, len(states)))
        length = max(BLOCK // max(self.width, 1), 2048)
        with np.errstate(all="ignore"):
            for start in range(0, len(states), length):
                part = slice(start, start + length)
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
        if table.size and not 0 <= table.min() <= table.max() <= LARGEST:
            table[(table < 0) | (table > LARGEST)] = np.nan
        rows, species, signs, limits = self.limits
        leaving = (columns[species] * signs[:, None] > limits[:, None]) & (table[rows] > 0)
        if leaving.any():
            entries, places = np.nonzero(leaving)
            table[rows[entries], places] = np.nan


# Keyed by identity, since hashing a model walks all of its formulas.
_plans: dict[int, dict[int | None, _Plan]] = {}


def _plan(model: Model, number: int | None) -> _Plan:
    """The plan for one channel, or for all of them, kept for as long as the model lives."""
    if id(model) not in _plans:
        _plans[id(model)] = {}
        weakref.finalize(model, _plans.pop, id(model))
    plans = _plans[id(model)]
    if number not in plans:
        numbers = range(1, len(model.channels) + 1) if number is None else range(number, number + 1)
        plans[number] = _Plan(model, numbers)
    return plans[number]
