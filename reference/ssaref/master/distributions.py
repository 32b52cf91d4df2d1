"""A solved law, and what can be read from it. [implements CME-4]"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from numbers import Rational
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Flags, Integers
from ssaref.core.errors import InputError, located
from ssaref.core.model import Model, State, Values
from ssaref.core.model.expressions import species_in, symbols_in
from ssaref.formats.wording import unknown
from ssaref.master.limits import require_memory
from ssaref.master.projections import distinct_states, row_kinds

# Doubles, or mpmath numbers in a law solved to a number of digits.
Numbers = NDArray[Any]


@dataclass(frozen=True)
class Segment:
    """The laws at consecutive times that share one set of states."""

    states: Integers
    laws: Numbers  # Time by state by start.
    errors: Numbers  # Time by start.
    # Time by (γ, δ) by start. The law is within a share γ of the true one at every state, apart
    # from a total probability of at most δ on either side.
    slack: Numbers
    # Unless the model is plain, states with the same counts may differ in their regime. These are
    # then the parameters' values in each regime, and which regime each state has.
    values: Sequence[Values] = ()
    which: Integers | None = None


class Moments(NamedTuple):
    """The parts of a `Law` with the same names."""

    mean: dict[str, Numbers]
    sd: dict[str, Numbers]
    mean_error: dict[str, Numbers]
    sd_error: dict[str, Numbers]
    withheld: dict[str, str]


def merge_segments(
    segments: Sequence[Segment], tables: Sequence[Numbers]
) -> tuple[Integers, Numbers]:
    """The union of the segments' states, and their tables (law by state) as one table over it."""
    size = sum(5 * segment.states.nbytes + 40 * len(segment.states) for segment in segments)
    require_memory(size, "one list of the states at all times")
    states, places = distinct_states(np.concatenate([segment.states for segment in segments]))
    laws = sum(map(len, tables))
    require_memory(8 * laws * len(states), f"one table of {laws:,} laws on {len(states):,} states")
    whole, row = np.zeros((laws, len(states)), tables[0].dtype), 0
    for segment, table in zip(segments, tables, strict=True):
        count, size = table.shape
        if len(segment.values) > 1:
            np.add.at(whole[row : row + count].T, places[:size], table.T)
        else:
            whole[row : row + count, places[:size]] = table
        row, places = row + count, places[size:]
    return states, whole


class Distribution(dict[Any, Any]):
    """Probabilities by outcome. One that is not listed has the computed probability 0."""

    def __missing__(self, outcome: Any) -> int:
        # A key of the wrong form, or a float for an exact value, must not pass for a rare outcome.
        listed = next(iter(self))
        parts = outcome if isinstance(outcome, tuple) else (outcome,)
        exact = all(part is None or isinstance(part, Rational) for part in parts)
        if not exact or np.shape(outcome) != np.shape(listed):
            raise KeyError(outcome)
        return 0


@dataclass(frozen=True, eq=False)
class Transitions:
    """The law after one duration, from each of some start states."""

    states: Integers  # Row by species.
    probabilities: Numbers  # Start by state.
    error: Numbers  # For each start, as in Law.


@dataclass(frozen=True, eq=False)
class Law:
    """The distribution of a model's state at some times.

    `error` bounds, at each time, the sum over all states of |computed − true probability|, and so
    the total-variation distance. Each mean and standard deviation has a bound of its own, or is
    NaN, and then `withheld` says why. They are worked out when one of them is first read.
    """

    model: Model = field(repr=False)
    times: Sequence[Fraction]
    segments: Sequence[Segment] = field(repr=False)
    find_moments: Callable[[], Moments] = field(repr=False)
    digits: int | None = None

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The species, then the variables."""
        return (*self.model.names, *(name for name, _ in self.model.variables))

    @cached_property
    def error(self) -> Numbers:
        return np.concatenate([segment.errors[:, 0] for segment in self.segments])

    @property
    def states(self) -> Integers:
        """The states of `probabilities`: row by species, in lexical order."""
        return self._table[0]

    @property
    def probabilities(self) -> Numbers:
        """Time by state. `joint` gives one time, without a table of them all."""
        return self._table[1]

    @property
    def mean(self) -> dict[str, Numbers]:
        """For each name, at each time."""
        return self._moments.mean

    @property
    def sd(self) -> dict[str, Numbers]:
        return self._moments.sd

    @property
    def mean_error(self) -> dict[str, Numbers]:
        """For each name, at each time, a bound on |computed − true mean|."""
        return self._moments.mean_error

    @property
    def sd_error(self) -> dict[str, Numbers]:
        return self._moments.sd_error

    @property
    def withheld(self) -> dict[str, str]:
        """For each name with a moment that is NaN, the reason."""
        return self._moments.withheld

    def joint(self, index: int = -1) -> dict[State, Any]:
        """The probability of each state at `times[index]`."""
        states, chances = self.support(index)
        with located(self.model.source):
            require_memory(48 * states.size + 250 * len(states), "the joint law as a dictionary")
        return Distribution(zip(map(tuple, states.tolist()), chances.tolist(), strict=True))

    def support(self, index: int = -1) -> tuple[Integers, Numbers]:
        """`joint` as two arrays: the states in lexical order, and their probabilities."""
        segment, row = self._row(index)
        held = segment.laws[row, :, 0] > 0
        states, places = distinct_states(segment.states[held])
        chances = np.zeros(len(states), segment.laws.dtype)
        np.add.at(chances, places, segment.laws[row, held, 0])
        return states, chances

    def marginal(self, name: str, index: int = -1) -> dict[Any, Any]:
        """The probability of each value of a species or variable at `times[index]`, in order.

        A variable's values are exact, and None stands for undefined.
        """
        if name not in self.names:
            raise unknown("species or variable", name, self.names)
        column, (segment, row) = self.names.index(name), self._row(index)
        chances = segment.laws[row, :, 0]
        keys, places = distinct_values(self.model, column, segment, self.times[index], chances > 0)
        sums = np.zeros(len(keys), chances.dtype)
        np.add.at(sums, places, chances[chances > 0])
        return Distribution(zip(keys, sums.tolist(), strict=True))

    def _row(self, index: int) -> tuple[Segment, int]:
        if not isinstance(index, int | np.integer):
            raise InputError(f"a time is given by its index in `times`, not as {index!r}")
        if not -len(self.times) <= index < len(self.times):
            raise InputError(f"there are {len(self.times)} times, so none has the index {index}")
        return self._rows[index]

    @cached_property
    def _rows(self) -> list[tuple[Segment, int]]:
        return [(segment, row) for segment in self.segments for row in range(len(segment.laws))]

    @cached_property
    def _table(self) -> tuple[Integers, Numbers]:
        with located(self.model.source):
            return merge_segments(
                self.segments, [segment.laws[:, :, 0] for segment in self.segments]
            )

    @cached_property
    def _moments(self) -> Moments:
        with located(self.model.source):
            return self.find_moments()


def distinct_values(
    model: Model, column: int, segment: Segment, time: Fraction, wanted: Flags | slice = slice(None)
) -> tuple[list[Any], Integers]:
    """The exact values of a species or variable, in order, and which each wanted state has."""
    index, states = column - len(model.species), segment.states[wanted]
    if index < 0:
        counts, places = np.unique(states[:, column], return_inverse=True)
        return counts.tolist(), places
    formula, which = model.variables[index][1], np.zeros(len(states), np.int64)
    if segment.which is not None and symbols_in(formula):
        which = segment.which[wanted]
    first, places = row_kinds(np.column_stack([states[:, sorted(species_in(formula))], which]))
    alone = replace(model, channels=(), variables=(model.variables[index],), interventions=())
    regimes = segment.values or [model.initial_values]
    values = [
        alone.variable_values(tuple(states[row].tolist()), regimes[which[row]], time)[0]
        for row in first
    ]
    keys = sorted(set(values), key=lambda value: (value is None, value))
    order = {key: place for place, key in enumerate(keys)}
    return keys, np.array([order[value] for value in values])[places]
