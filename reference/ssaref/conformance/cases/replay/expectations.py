"""The paths that a vector may give: the procedure's own, and one for each convention."""

from collections.abc import Iterator
from fractions import Fraction
from math import frexp, ldexp
from typing import NamedTuple

from ssaref.analysis.allowances import allowances_of
from ssaref.conformance.cases.replay.vector import Vector
from ssaref.core.direct import select_channel, take_step
from ssaref.core.exact.times import Time
from ssaref.core.path import Event, Status, Step

RULES = {
    "STOP-2": "an event at exactly T is applied",
    "PICK-1": "a U on a boundary goes to the earlier channel with a positive rate",
    "STOP-1": "the stops are tested in another order",
}


class ExactPath(NamedTuple):
    """A finished path."""

    events: list[Event]
    status: Status


def exact_steps(vector: Vector, convention: str | None = None) -> list[Step]:
    """The procedure on a vector's draws, with the ties of one clause settled the other way."""
    model, horizon = vector.model, Fraction(vector.horizon)
    steps: list[Step] = []
    time, state = Time(), model.initial
    for count, (e, u) in enumerate(vector.draws):
        step = take_step(model, iter([(e, u)]), horizon, vector.budget, time, state, count)
        if channel := _conventional_channel(step, horizon, u, convention):
            assert step.end is not None
            step = step._replace(outcome=Event(step.end, channel, model.jump(state, channel)))
        steps.append(step)
        if not isinstance(step.outcome, Event):
            return steps
        time, _, state = step.outcome
    raise AssertionError(f"{vector.id} has too few draws")


def _conventional_channel(step: Step, horizon: Fraction, u: Fraction, clause: str | None) -> int:
    """The channel that a convention fires where the procedure does otherwise, or else 0."""
    total = sum(step.rates)
    if clause == "STOP-2" and step.end == horizon:
        return select_channel(step.rates, total, u)
    if clause == "PICK-1" and isinstance(step.outcome, Event):
        earlier = step.rates[: step.outcome.channel - 1]
        if 0 < u * total == sum(earlier):
            return select_channel(earlier, sum(earlier), Fraction(1))
    return 0


def exact_path(steps: list[Step]) -> ExactPath:
    status = steps[-1].outcome
    assert isinstance(status, Status)
    events = [step.outcome for step in steps if isinstance(step.outcome, Event)]
    return ExactPath(events, status)


def conventions(vector: Vector, steps: list[Step]) -> Iterator[tuple[str, ExactPath]]:
    """Each other result that is legal and has a true status, after the clause that it bends."""
    expected = exact_path(steps)
    for clause in ("STOP-2", "PICK-1"):
        other = exact_path(exact_steps(vector, clause))
        if [event.channel for event in other.events] != [e.channel for e in expected.events]:
            yield clause, other
    last, count = steps[-1], len(expected.events)
    total, e = sum(last.rates), vector.draws[count][0]
    applies = {
        Status.BUDGET_EXHAUSTED: count == vector.budget,
        Status.HORIZON: total == 0 or last.time + e / total >= Fraction(vector.horizon),
    }
    for status, holds in applies.items():
        if holds and status != expected.status:
            yield "STOP-1", ExactPath(expected.events, status)


def time_tolerance(vector: Vector, steps: list[Step]) -> float | None:
    """How far, relatively, rounding can move a time of the path; None if it can do more than that.

    A vector with a tolerance is decisive: its doubles give the same channels and the same status
    in every binary64 direct method that has none of the conventions.
    """
    replay, earliest, latest, widest = vector.replay(), 0.0, 0.0, 0.0
    allowances = allowances_of(vector.model)
    is_clock_exact = replay.horizon == vector.horizon
    for step, (e, u), exact in zip(steps, replay.draws, vector.draws, strict=False):
        allowance = allowances.at(step.state)
        if allowance is None or allowance.may_be_negative:
            return None
        if step.end is None:
            break
        earliest, latest = allowance.arrival(earliest, e)[0], allowance.arrival(latest, e)[1]
        is_clock_exact &= allowance.is_exact and e == exact[0] and _is_double(step.end.fraction())
        is_exact_tie = is_clock_exact and step.end == Fraction(vector.horizon)
        if earliest <= replay.horizon <= latest and not is_exact_tie:
            return None
        if isinstance(step.outcome, Event):
            is_exact_pick = allowance.is_exact and u == exact[1]
            if not is_exact_pick and allowance.picks(u) != [step.outcome.channel]:
                return None
            if step.end > 0:
                widest = max(widest, (latest - earliest) / float(step.end))
    return ldexp(1, frexp(widest)[1]) if widest else 0.0


def _is_double(value: Fraction) -> bool:
    return float(value) == value
