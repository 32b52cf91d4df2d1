"""What the procedures produce: a trace of every step, and the path of its events."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple

from ssaref.core.draws import Draw, TrialDraw
from ssaref.core.errors import InputError
from ssaref.core.exact.rationals import Number, Rational, as_rational
from ssaref.core.exact.times import Time, Wait
from ssaref.core.model import Model, State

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


class Step(NamedTuple):
    """One pass through the direct method. What it did not compute before it stopped is None."""

    outcome: Event | Status
    time: Time
    state: State
    rates: Sequence[Rational]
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


def end_time(status: Status | None, last_event_time: Time, horizon: Fraction) -> Time:
    """The time up to which a path is known. The status of an interrupted path is None."""
    # [implements STATUS-1, STATUS-2, STATUS-3]
    return Time() + horizon if status in (Status.ABSORBED, Status.HORIZON) else last_event_time


@dataclass(frozen=True, repr=False)
class Path:
    """A finished run. It has a `dt` if the random-sequential method made it."""

    model: Model
    horizon: Fraction
    events: list[Event]
    status: Status
    dt: Fraction | None = None

    @property
    def end_time(self) -> Time:
        return end_time(self.status, self.events[-1].time if self.events else Time(), self.horizon)

    @property
    def final_state(self) -> State:
        return self.events[-1].state if self.events else self.model.initial

    @property
    def times(self) -> list[float]:
        """0 and then each event's time, as the nearest floats."""
        return [0.0, *(float(event.time) for event in self.events)]

    @property
    def states(self) -> list[State]:
        """The state that begins at each of `times`."""
        return [self.model.initial, *(event.state for event in self.events)]

    def state_at(self, time: Number | Time) -> State:
        """The state at a time, after any event at exactly that time. [implements PATH-1]"""
        moment = time if isinstance(time, Time) else as_rational(time)
        if moment < 0 or self.end_time < moment:
            raise InputError(f"the path covers the times 0 to {self.end_time}, and not {time}")
        passed = bisect_left(self.events, True, key=lambda event: event.time > moment)
        return self.events[passed - 1].state if passed else self.model.initial

    def __repr__(self) -> str:
        state = self.model.state_text(self.final_state, range(len(self.final_state)))
        caveat = "" if self.dt is None else f"; {APPROXIMATE_LAW}"  # [implements SEQ-7]
        events = f"{len(self.events)} event{'s' * (len(self.events) != 1)}"
        return f"<Path: {events}, {self.status}, {state} at {self.end_time}{caveat}>"


def collect(
    model: Model, horizon: Fraction, trace: Iterable[Step | Trial], dt: Fraction | None = None
) -> Path:
    """The path of a trace: its events and its status."""
    events = []
    for step in trace:
        if isinstance(step.outcome, Event):
            events.append(step.outcome)
    assert isinstance(step.outcome, Status)
    return Path(model, horizon, events, step.outcome, dt)
