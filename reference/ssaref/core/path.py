"""What the procedures produce: a trace of every step, and the path of its events."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from ssaref.core.draws import Draw, TrialDraw
from ssaref.core.errors import InputError
from ssaref.core.exact.irrationals import ROUNDING_BITS
from ssaref.core.exact.rationals import Number, Rational, as_rational
from ssaref.core.exact.times import Time, Wait
from ssaref.core.model import Model, State, Values
from ssaref.core.model.expressions import TIME, symbols_in

APPROXIMATE_LAW = "the law of the random-sequential method is approximate: exact only as dt → 0"


class Status(StrEnum):
    """Why a procedure stopped."""

    ABSORBED = "absorbed"
    BUDGET_EXHAUSTED = "budget-exhausted"
    HORIZON = "horizon"


class Event(NamedTuple):
    """A jump: its time, its channel (from 1) and the state after it."""

    time: Time
    channel: int
    state: State


class Execution(NamedTuple):
    """An intervention (from 1) carried out: its time, and the state and the values after it."""

    time: Time
    intervention: int
    state: State
    values: Values


class Triggered(NamedTuple):
    """An intervention's trigger has turned true, and its execution is due at a time."""

    intervention: int
    due: Time


class Cancelled(NamedTuple):
    """An intervention that is not persistent is dropped, since its trigger has turned false."""

    intervention: int


class Instant(NamedTuple):
    """No event comes before a scheduled time, so the path moves on to that."""

    time: Time


class Step(NamedTuple):
    """One pass through the direct method. What it did not compute before it stopped is None.

    Only a model that is not plain has steps with an outcome other than an event or a status.
    """

    outcome: Event | Status | Instant | Triggered | Cancelled | Execution
    time: Time
    state: State
    rates: Sequence[Rational] = ()
    draw: Draw | None = None
    wait: Wait | None = None
    end: Time | None = None


class Trial(NamedTuple):
    """One pass through the random-sequential method. A rejected trial's outcome is None."""

    outcome: Event | Status | None
    time: Time
    state: State
    ways: Sequence[Rational]
    end: Time | None = None
    draw: TrialDraw | None = None
    channel: int | None = None
    acceptance: Rational | None = None


def end_time(status: Status | None, last_change: Time, horizon: Fraction) -> Time:
    """The time up to which a path is known. The status of an interrupted path is None."""
    # [implements STATUS-1, STATUS-2, STATUS-3]
    return Time() + horizon if status in (Status.ABSORBED, Status.HORIZON) else last_change


def variables_at(model: Model, time: Time, state: State, values: Values) -> list[Rational | None]:
    """The variables at a point of a path. [implements INT-8]"""
    is_read = any(TIME in symbols_in(formula) for _, formula in model.variables)
    return model.variable_values(state, values, time.rounded_down(ROUNDING_BITS) if is_read else 0)


@dataclass(frozen=True, repr=False)
class Path:
    """A finished run. It has a `dt` if the random-sequential method made it."""

    model: Model
    horizon: Fraction
    changes: list[Event | Execution]
    status: Status
    dt: Fraction | None = None

    @cached_property
    def events(self) -> list[Event]:
        return [change for change in self.changes if isinstance(change, Event)]

    @cached_property
    def executions(self) -> list[Execution]:
        return [change for change in self.changes if isinstance(change, Execution)]

    @property
    def end_time(self) -> Time:
        last_change = self.changes[-1].time if self.changes else Time()
        return end_time(self.status, last_change, self.horizon)

    @property
    def final_state(self) -> State:
        return self.changes[-1].state if self.changes else self.model.initial

    @property
    def times(self) -> list[float]:
        """0 and then each change's time, as the nearest floats."""
        return [0.0, *(float(change.time) for change in self.changes)]

    @property
    def states(self) -> list[State]:
        """The state that begins at each of `times`."""
        return [self.model.initial, *(change.state for change in self.changes)]

    def state_at(self, time: Number | Time) -> State:
        """The state at a time, after any change at exactly that time. [implements PATH-1, INT-7]"""
        passed = _passed(self.changes, self._covered(time))
        return self.changes[passed - 1].state if passed else self.model.initial

    def variables_at(self, time: Number | Time) -> dict[str, Rational | None]:
        """Each variable at a time, or None where it is undefined."""
        model, moment = self.model, self._covered(time)
        passed = _passed(self.executions, moment)
        values = self.executions[passed - 1].values if passed else model.initial_values
        results = variables_at(model, moment, self.state_at(moment), values)
        return dict(zip(dict(model.variables), results, strict=True))

    def _covered(self, time: Number | Time) -> Time:
        moment = time if isinstance(time, Time) else Time() + as_rational(time)
        if moment < 0 or self.end_time < moment:
            raise InputError(f"the path covers the times 0 to {self.end_time}, and not {time}")
        return moment

    def __repr__(self) -> str:
        state = self.model.state_text(self.final_state, range(len(self.final_state)))
        caveat = "" if self.dt is None else f"; {APPROXIMATE_LAW}"  # [implements SEQ-7]
        events = f"{len(self.events)} event{'s' * (len(self.events) != 1)}"
        return f"<Path: {events}, {self.status}, {state} at {self.end_time}{caveat}>"


def _passed(changes: Sequence[Event | Execution], time: Time) -> int:
    """How many changes come at or before a time."""
    return bisect_left(changes, True, key=lambda change: change.time > time)


def collect(
    model: Model, horizon: Fraction, trace: Iterable[Step | Trial], dt: Fraction | None = None
) -> Path:
    """The path of a trace: its changes and its status."""
    changes = []
    for step in trace:
        if isinstance(step.outcome, Event | Execution):
            changes.append(step.outcome)
    assert isinstance(step.outcome, Status)
    return Path(model, horizon, changes, step.outcome, dt)
