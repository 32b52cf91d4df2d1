"""The paths that a vector may give: the procedure's own, and one for each convention."""

from collections.abc import Iterator
from fractions import Fraction
from math import frexp, ldexp

from ssaref.analysis.allowances import allowances_of
from ssaref.conformance.cases.replay.given_draws import Vector
from ssaref.conformance.stops import applicable_stops
from ssaref.core.direct import select_channel, take_step
from ssaref.core.exact.times import Time
from ssaref.core.path import Event, Step

RULES = {
    "STOP-2": "an event at exactly T is applied",
    "PICK-1": "a U on a boundary goes to the earlier channel with a positive rate",
    "STOP-1": "the stops are tested in another order",
}


def exact_steps(vector: Vector, convention: str | None = None) -> list[Step]:
    """The procedure's steps on a vector. `convention` is a clause whose ties go the other way."""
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
    """The channel that the convention fires at this step, or 0 if it agrees with the procedure."""
    total = sum(step.rates)
    if clause == "STOP-2" and step.end == horizon:
        return select_channel(step.rates, total, u)
    if clause == "PICK-1" and isinstance(step.outcome, Event):
        earlier = step.rates[: step.outcome.channel - 1]
        if 0 < u * total == sum(earlier):
            return select_channel(earlier, sum(earlier), Fraction(1))
    return 0


def conventions(vector: Vector, steps: list[Step]) -> Iterator[tuple[str, list[Step]]]:
    """Each clause on which a convention gives another result than `steps`, with its own steps."""
    for clause in ("STOP-2", "PICK-1"):
        other = exact_steps(vector, clause)
        if [step.outcome for step in other] != [step.outcome for step in steps]:
            yield clause, other
    *events, last = steps
    total, e = sum(last.rates), vector.draws[len(events)][0]
    is_late = total == 0 or last.time + e / total >= Fraction(vector.horizon)
    for status in applicable_stops(total == 0, len(events) == vector.budget, is_late)[1:]:
        yield "STOP-1", [*events, last._replace(outcome=status)]


def time_tolerance(vector: Vector, steps: list[Step]) -> float | None:
    """The relative error that rounding can give a time, or None if it can also change the path.

    A vector with a tolerance is decisive: its doubles give the same channels and the same status
    in every binary64 direct method that follows no convention.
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
        end = step.end.fraction()
        is_clock_exact &= allowance.is_exact and e == exact[0] and float(end) == end
        is_exact_tie = is_clock_exact and end == vector.horizon
        if earliest <= replay.horizon <= latest and not is_exact_tie:
            return None
        if isinstance(step.outcome, Event):
            is_exact_pick = allowance.is_exact and u == exact[1]
            if not is_exact_pick and allowance.picks(u) != [step.outcome.channel]:
                return None
            if step.end > 0:
                widest = max(widest, (latest - earliest) / float(step.end))
    return ldexp(1, frexp(widest)[1]) if widest else 0.0
