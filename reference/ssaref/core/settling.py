"""What interventions do at one time: trigger, cancel and execute, until nothing is due."""

from bisect import insort
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import takewhile
from typing import NamedTuple, Self

from ssaref.core.errors import IllPosedError, LimitError
from ssaref.core.exact.irrationals import ROUNDING_BITS
from ssaref.core.exact.rationals import Rational, brief_text, simplest, sized
from ssaref.core.exact.times import Time
from ssaref.core.model import Model, State, Values
from ssaref.core.model.channel_problems import CONVERSION_ADVICE
from ssaref.core.model.expressions import TIME, Count, Expression, species_in, symbols_in
from ssaref.core.model.phases import Phases
from ssaref.core.path import Cancelled, Execution, Step, Triggered

MAX_EXECUTIONS_AT_ONCE = 10_000

# When a trigger is read: at the time itself, just after it, or at whichever of those it is true.
AT, AFTER, EITHER = "at", "after", "either"


class Pending(NamedTuple):
    """An execution to come, with its new values if they were taken when it was triggered."""

    due: Time
    number: int
    results: list[Rational] | None


@dataclass
class Situation:
    """All that the future of a path depends on, apart from the time."""

    state: State
    values: Values
    truths: list[bool]  # Of each trigger, when it was last read.
    pending: list[Pending]  # In order of time, and then of being triggered.

    @classmethod
    def at_start(cls, model: Model) -> Self:
        truths = [each.was_true for each in model.interventions]
        return cls(model.initial, model.initial_values, truths, [])


@dataclass(frozen=True, repr=False)
class InterventionProblem:
    """What is wrong with an intervention. It is the argument of the error that reports it."""

    model: Model
    state: State
    time: Time
    number: int
    kind: str
    text: str  # The words after the intervention's name.

    def __str__(self) -> str:
        model, formulas = self.model, self.model.interventions[self.number - 1].formulas
        where = model.state_text(self.state, set().union(*map(species_in, formulas)))
        cause = f"at t = {self.time.text(6)}, {model.intervention_text(self.number)} {self.text}"
        advice = CONVERSION_ADVICE if self.kind == "illegal-count" else ""
        return f"{model.source}: {cause}; the state is {where}{advice}"

    def __repr__(self) -> str:
        return repr(str(self))


def settle(
    phases: Phases, now: Situation, t: Time, lots: Iterator[Fraction], is_instant: bool
) -> Iterator[Step]:
    """Change the situation by all that happens at t: at an instant, or else after an event.

    [implements INT-3, INT-4]
    """
    model, executions = phases.model, 0
    # Thresholds are reached at rational times, so only there can AT and AFTER differ.
    is_on_edge = is_instant and t.is_rational and bool(phases.thresholds)
    if is_on_edge:
        yield from _read_triggers(phases, now, t, AT)
    for when in (EITHER, AFTER) if is_on_edge else (AFTER,):
        yield from _read_triggers(phases, now, t, when)
        while tied := foremost(model, now, t):
            chosen = now.pending.pop(tied[int(next(lots) * len(tied)) if len(tied) > 1 else 0])
            executions += 1
            if executions > MAX_EXECUTIONS_AT_ONCE:  # [implements EXACT-5]
                text = (
                    "may be in an endless cascade: interventions pass the limit of "
                    f"{MAX_EXECUTIONS_AT_ONCE:,} executions at one time"
                )
                raise LimitError(
                    InterventionProblem(model, now.state, t, chosen.number, "endless-cascade", text)
                )
            yield _execute(model, now, t, chosen)
            yield from _read_triggers(phases, now, t, when)


def _read_triggers(phases: Phases, now: Situation, t: Time, when: str) -> Iterator[Step]:
    """Schedule each intervention whose trigger turns true. [implements INT-3]"""
    model = phases.model
    times = [] if when == AFTER else [t.fraction()]
    if when != AT:
        times.append(phases.at(t, now.state, now.values).inside)
    for number, intervention in enumerate(model.interventions, start=1):
        trigger, was_true = intervention.trigger, now.truths[number - 1]
        is_true = any(_value(model, now, t, number, "trigger", trigger, time) for time in times)
        now.truths[number - 1] = is_true
        if is_true and not was_true:
            delay = _value(model, now, t, number, "delay", intervention.delay)
            if delay < 0:
                problem = f"has the delay {brief_text(delay)}"
                raise _ill_posed(model, now, t, number, "negative-delay", problem)
            due = t + Fraction(delay) if delay else t
            results = _results(model, now, t, number) if intervention.uses_trigger_values else None
            insort(now.pending, Pending(due, number, results), key=lambda pending: pending.due)
            yield Step(Triggered(number, due), t, now.state)
        elif was_true and not is_true and not intervention.is_persistent:
            kept = [pending for pending in now.pending if pending.number != number]
            if len(kept) < len(now.pending):
                now.pending = kept
                yield Step(Cancelled(number), t, now.state)


def foremost(model: Model, now: Situation, t: Time) -> list[int]:
    """The indices of the executions that are due and may come first. [implements INT-5]"""
    due = list(takewhile(lambda pending: pending.due <= t, now.pending))
    priorities = {
        number: _value(model, now, t, number, "priority", formula)
        for number in {pending.number for pending in due}
        if (formula := model.interventions[number - 1].priority) is not None
    }
    if not priorities:
        return [0] if due else []
    highest = max(priorities.values())
    return [index for index, each in enumerate(due) if priorities.get(each.number) == highest]


def _execute(model: Model, now: Situation, t: Time, pending: Pending) -> Step:
    """Make all of an intervention's assignments at once. [implements INT-4]"""
    number, before = pending.number, now.state
    results = _results(model, now, t, number) if pending.results is None else pending.results
    counts, values = list(before), dict(zip(dict(model.parameters), now.values, strict=True))
    for each, result in zip(model.interventions[number - 1].assignments, results, strict=True):
        value = simplest(sized(result * _value(model, now, t, number, "assignment", each.scale)))
        if not isinstance(each.target, Count):
            values[each.target.name] = value
            continue
        species = model.species[each.target.index]
        if not isinstance(value, int) or not species.allows(value):
            cause = f"outside its bounds {species.bounds_text()}"
            cause = cause if isinstance(value, int) else "which is not a count; round it with floor"
            problem = f"would set {species.name} to {brief_text(value)}, {cause}"
            raise _ill_posed(model, now, t, number, "illegal-count", problem)
        counts[each.target.index] = value
    now.state, now.values = tuple(counts), tuple(values.values())
    return Step(Execution(t, number, now.state, now.values), t, before)


def _results(model: Model, now: Situation, t: Time, number: int) -> list[Rational]:
    assignments = model.interventions[number - 1].assignments
    return [_value(model, now, t, number, "assignment", each.formula) for each in assignments]


def _value(
    model: Model,
    now: Situation,
    t: Time,
    number: int,
    part: str,
    formula: Expression,
    time: Rational | None = None,
) -> Rational:
    """One of an intervention's formulas, at a given time or else at t. [implements INT-8]"""
    if time is None:
        time = t.rounded_down(ROUNDING_BITS) if TIME in symbols_in(formula) else 0
    try:
        return model.value(formula, now.state, now.values, time)
    except ArithmeticError as error:
        problem = f"has an undefined {part}: {error}"
        raise _ill_posed(model, now, t, number, "undefined-formula", problem) from None
    except LimitError as error:  # In words alone, since the model is too large and not ill-posed.
        problem = f"is refused in its {part}: {error}"
        report = InterventionProblem(model, now.state, t, number, "too-large", problem)
        raise LimitError(str(report)) from None


def _ill_posed(
    model: Model, now: Situation, t: Time, number: int, kind: str, text: str
) -> IllPosedError:
    return IllPosedError(InterventionProblem(model, now.state, t, number, kind, text))
