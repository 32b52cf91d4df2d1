"""What interventions may do at one time, in every order that SBML allows. [checks INT-3, INT-5]"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import chain, islice, permutations, repeat
from typing import NamedTuple

from ssaref.analysis.orderings import Ordering, orderings
from ssaref.core.exact.rationals import Rational
from ssaref.core.exact.times import Time
from ssaref.core.model import Intervention, Model, State, Values
from ssaref.core.model.expressions import TIME, Count, Expression, Symbol, read_by
from ssaref.core.model.phases import Phase, Phases
from ssaref.core.path import Execution, Step, Triggered
from ssaref.core.settling import Pending, Situation

ABOVE_ALL = 2**1024  # a priority that no double reaches
_MOST_ORDERS = 400
_MOST_NAMED = 20
_REMEMBERED = 2**14

Quantity = Count | Symbol


class Due(NamedTuple):
    """A pending execution at a rational time."""

    time: Fraction
    number: int
    results: tuple[Rational, ...] | None


class Snapshot(NamedTuple):
    """A situation that can be hashed. `end` is that of its phase, which tells the phases apart."""

    state: State
    values: Values
    truths: tuple[bool, ...]
    pending: tuple[Due, ...]
    end: Fraction | None

    @property
    def instant(self) -> Fraction | None:
        """The next scheduled instant."""
        if self.pending and (self.end is None or self.pending[0].time < self.end):
            return self.pending[0].time
        return self.end


class Settled(NamedTuple):
    """Where one order of the executions leads."""

    now: Snapshot
    phase: Phase
    trail: tuple[State, ...]  # before the first execution, and after each
    executed: tuple[int, ...]
    triggered: tuple[int, ...]
    effective: frozenset[int]  # those whose execution changed a count or a parameter


class DoubtError(Exception):
    """What came next in a run cannot be worked out. The message says why."""


def effective(steps: Iterable[Step], values: Values) -> Iterator[int]:
    """The interventions whose executions change something, given the parameters at the start."""
    for step in steps:
        if isinstance(made := step.outcome, Execution):
            if (made.state, made.values) != (step.state, values):
                yield made.intervention
            values = made.values


def executions_text(model: Model, numbers: Collection[int]) -> str:
    """The start of a sentence about some interventions."""
    names = [model.intervention_text(number) for number in sorted(numbers)]
    more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    return f"The executions of {', '.join(names[:_MOST_NAMED])}{more}"


def commute(model: Model, numbers: Collection[int]) -> bool:
    """Whether these interventions, executed at one time, surely do the same in any order."""
    group = [model.interventions[number - 1] for number in numbers]
    watched = read_by(
        *(f for each in model.interventions for f in (each.trigger, each.priority or 0))
    )
    if any(each.targets & watched for each in group):
        return False

    def read_at_execution(intervention: Intervention) -> set[Quantity]:
        is_early = intervention.uses_trigger_values
        return read_by(*(a.scale if is_early else a.value for a in intervention.assignments))

    pairs = permutations(group, 2)
    return not any(a.targets & (b.targets | read_at_execution(b)) for a, b in pairs)


def ranked(model: Model, priorities: Iterable[Expression]) -> Model:
    """The model with a priority, from those in order, for each intervention that has none."""
    interventions = (
        replace(each, priority=priority) if each.priority is None else each
        for each, priority in zip(model.interventions, priorities, strict=False)
    )
    return replace(model, interventions=tuple(interventions))


class Settler:
    """Settles snapshots, and remembers the results."""

    def __init__(self, model: Model) -> None:
        self.model, self.phases = model, Phases(model)
        formulas = [f for each in model.interventions for f in each.formulas[1:]]
        moving = read_by(*(each.formula for each in self.phases.thresholds)) - {TIME}
        # If so, what an event sets off is the same at any time of a phase, but for the delays.
        self._is_timeless = not moving and TIME not in read_by(*formulas)
        self._after_events: dict[Snapshot, list[Settled]] = {}
        self.at_instant: Callable[[Snapshot, Fraction], list[Settled]]
        self.at_instant = lru_cache(_REMEMBERED)(lambda now, t: self._settled(now, t, True))
        self._commute = lru_cache(_REMEMBERED)(lambda numbers: commute(model, numbers))

    def at_start(self) -> list[Settled]:
        truths = tuple(each.was_true for each in self.model.interventions)
        start = Snapshot(self.model.initial, self.model.initial_values, truths, (), None)
        return self.at_instant(start, Fraction(0))

    def after_event(self, now: Snapshot, time: Callable[[], Fraction]) -> list[Settled]:
        """`now` has the state that an event has just led to. Its time is found only if needed."""
        if not now.pending and (known := self._after_events.get(now)):
            return known
        ends = self._settled(now, time(), False)
        if self._is_timeless and not (now.pending or any(map(self._is_delayed, ends))):
            if len(self._after_events) >= _REMEMBERED:
                self._after_events.clear()
            self._after_events[now] = ends
        return ends

    def _is_delayed(self, end: Settled) -> bool:
        return any(self.model.interventions[number - 1].delay != 0 for number in end.triggered)

    @cached_property
    def _open_orders(self) -> list[Phases]:
        """An intervention without a priority may go first, last or level with any other."""
        stated = {each.priority for each in self.model.interventions if each.priority is not None}
        levels = [ABOVE_ALL, *stated, -ABOVE_ALL] if stated else [0]
        models = (ranked(self.model, repeat(level)) for level in levels)
        return list(map(Phases, dict.fromkeys(models)))

    def _settled(self, start: Snapshot, time: Fraction, is_instant: bool) -> list[Settled]:
        pending = [
            Pending(Time() + due, number, None if results is None else list(results))
            for due, number, results in start.pending
        ]
        now, t = Situation(start.state, start.values, list(start.truths), pending), Time() + time
        if (usual := next(orderings(self.phases, now, t, is_instant))).error:
            raise usual.error
        ends = [self._summary(start, t, usual)]
        if len(ends[0].triggered) + len(pending) > 1 and not self._commute(ends[0].executed):
            orders = (orderings(phases, now, t, is_instant) for phases in self._open_orders)
            others = list(islice(chain(*orders), _MOST_ORDERS + 1))
            if len(others) > _MOST_ORDERS:
                raise DoubtError("too many executions are due at once in no set order")
            ends += (self._summary(start, t, each) for each in others if not each.error)
        return list({(each.now, each.trail): each for each in ends}.values())

    def _summary(self, start: Snapshot, t: Time, order: Ordering) -> Settled:
        now, steps = order.after, [step.outcome for step in order.steps]
        executions = [each for each in steps if isinstance(each, Execution)]
        phase = self.phases.at(t, now.state, now.values)
        dues = tuple(
            Due(due.fraction(), number, None if results is None else tuple(results))
            for due, number, results in now.pending
        )
        return Settled(
            Snapshot(now.state, now.values, tuple(now.truths), dues, phase.end),
            phase,
            (start.state, *(each.state for each in executions)),
            tuple(each.intervention for each in executions),
            tuple(each.intervention for each in steps if isinstance(each, Triggered)),
            frozenset(effective(order.steps, start.values)),
        )
