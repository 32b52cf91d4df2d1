"""Episodes: stretches of a path in which only the counts change. [implements INT-3, INT-6]

An episode fixes the parameters, the triggers' truths, the pending executions and the phase. Many
runs pass through the same ones. The core's own procedure gives the way from each to the next.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational
from ssaref.core.exact.times import Time
from ssaref.core.model import Model, State, Values
from ssaref.core.model.expressions import TIME, Count, Expression, Symbol, symbols_in
from ssaref.core.model.phases import Phases
from ssaref.core.path import Execution, Triggered
from ssaref.core.settling import Pending, Situation, settle
from ssaref.fast.compiler.kernel_tables import CompiledJob
from ssaref.fast.compiler.programs import INPUT_BITS, doubles_around
from ssaref.fast.kernel.fine_clock import as_pair


class NeedsTimeError(Exception):
    """What follows an event depends on its exact time, which the kernel does not have."""


class Episode(NamedTuple):
    values: Values
    truths: tuple[bool, ...]
    pending: tuple[Pending, ...]  # Each is due at a rational time.
    time: Fraction  # Some time in the episode, which stands in for that of any event in it.
    stop: Fraction | None  # The next scheduled instant.
    model: Model  # With the rates in force.
    rows: list[float]  # What the kernel holds for it.


class Episodes:
    """The episodes that one thread has met. The first is the one before time 0."""

    def __init__(self, compiled: CompiledJob) -> None:
        self.inputs, self.times = compiled.inputs, compiled.job.times
        self.model = model = compiled.job.model
        self.phases, start = Phases(model), Situation.at_start(model)
        zero = Fraction(0)
        self.known = [Episode(start.values, tuple(start.truths), (), zero, zero, model, [])]
        self.values = {start.values: 0}  # In order, each with its index.
        self._indices: dict[Any, int] = {}
        self._input_values: dict[Any, int] = {}
        timing = set().union(*(symbols_in(each.formula) for each in self.phases.thresholds))
        timing.discard(TIME)
        self._timing = [i for i, (name, _) in enumerate(model.parameters) if Symbol(name) in timing]
        self._reads_time = [
            any(TIME in symbols_in(formula) for formula in each.formulas[1:])
            for each in model.interventions
        ]
        # Whether an error after an event depends on the event's time only for its wording.
        self.is_timeless = not self._timing and not any(self._reads_time)

    def after(
        self,
        episode: Episode,
        state: State,
        time: Fraction,
        is_instant: bool,
        lots: Iterator[Fraction],
    ) -> tuple[Episode, dict[int, int]]:
        """The next episode and the counts assigned, at an instant or else after an event."""
        now = Situation(state, episode.values, list(episode.truths), list(episode.pending))
        t, assigned = Time() + time, set[int]()
        for step in settle(self.phases, now, t, lots, is_instant):
            if not is_instant and self._needs_time(step.outcome, t, episode.values):
                raise NeedsTimeError
            if isinstance(step.outcome, Execution):
                assignments = self.model.interventions[step.outcome.intervention - 1].assignments
                assigned |= {x.target.index for x in assignments if isinstance(x.target, Count)}
        return self._episode(now, time), {index: now.state[index] for index in assigned}

    def _needs_time(self, outcome: object, t: Time, values: Values) -> bool:
        if isinstance(outcome, Triggered):
            return outcome.due is not t or self._reads_time[outcome.intervention - 1]
        return isinstance(outcome, Execution) and any(
            outcome.values[index] != values[index] for index in self._timing
        )

    def _episode(self, now: Situation, time: Fraction) -> Episode:
        phase = self.phases.at(Time() + time, now.state, now.values)
        pending = [
            (due.fraction(), number, *(results or ())) for due, number, results in now.pending
        ]
        key = now.values, tuple(now.truths), tuple(pending), phase.end
        if key not in self._indices:
            self._indices[key] = len(self.known)
            instants = [each.due.fraction() for each in now.pending[:1]]
            stop = min(instants + ([] if phase.end is None else [phase.end]), default=None)
            rows = [0, len(self.known), *self._stop_rows(stop), *self._rows(now, phase.inside)]
            parts = now.values, tuple(now.truths), tuple(now.pending), time, stop, phase.model
            self.known.append(Episode(*parts, rows))
        return self.known[self._indices[key]]

    def _stop_rows(self, stop: Fraction | None) -> tuple[float, float, int]:
        """STOP, STOP_REST and STOP_POINT. [implements INT-7]"""
        if stop is None or stop > self.times[-1]:
            return math.inf if stop is None else 2, 0, len(self.times)
        return *as_pair(stop / self.times[-1]), bisect_left(self.times, stop)

    def _rows(self, now: Situation, time: Fraction) -> list[float]:
        """VALUES and INPUTS, and then the rows after the counts."""
        inputs = tuple(self._input(formula, now, time) for formula in self.inputs.formulas)
        return [
            self.values.setdefault(now.values, len(self.values)),
            self._input_values.setdefault(inputs, len(self._input_values)),
            *chain.from_iterable(map(_interval, inputs)),
            *(now.truths[number] for number in self.inputs.triggers),
        ]

    def _input(self, formula: Expression, now: Situation, time: Fraction) -> Rational | None:
        try:
            return self.model.value(formula, now.state, now.values, time)
        except (ArithmeticError, LimitError):  # The exact engine reports this, if it is used.
            return None


def _interval(value: Rational | None) -> tuple[float, float]:
    """An input's interval. It is unknown if the value is undefined or too long."""
    if value is None or max(map(int.bit_length, value.as_integer_ratio())) > INPUT_BITS:
        return math.nan, math.nan
    return doubles_around(value)
