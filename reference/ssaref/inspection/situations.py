"""The search for a model that is not plain, in which a state's future depends on its situation.

A move is an event, or a wait until the next scheduled instant, with all the executions that follow.
Every path found is one that a run can take. None is missed as long as it makes no difference when
each event falls between two instants. [checks INT-3, INT-4]
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from ssaref.analysis.orderings import Ordering, orderings
from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational, brief_text
from ssaref.core.exact.times import Time
from ssaref.core.model import Model, State, Values
from ssaref.core.model.expressions import species_in, terms_in
from ssaref.core.model.phases import Phases
from ssaref.core.path import Execution, Triggered
from ssaref.core.settling import Situation
from ssaref.inspection import records
from ssaref.inspection.rate_cache import RateCache
from ssaref.inspection.search import Examined, Failure, Search, SearchLimits

REMEMBERED_PHASES = 64
# In operations: a step of the exact engine, each term that it reads, and a channel in a new phase.
STEP_COST, TERM_COST, CHANNEL_COST = 60, 6, 200
ARRIVAL_BYTES = 600


class _Arrival(NamedTuple):
    """Where a move ends. Any number of events can follow before the time has moved on."""

    now: Situation
    time: Fraction
    move: records.Move
    is_typical: bool = True  # No other times for the events so far would have led elsewhere.


class SituationSearch(Search):
    """A move is given by its place in a list. Position 0 is the start, before the time 0."""

    def __init__(self, model: Model, limits: SearchLimits, past_errors: bool = False) -> None:
        self._phases = phases = Phases(model)
        start = phases.model_at(model.initial_values, Fraction(0))
        super().__init__(RateCache(start), limits, past_errors)
        self._caches = lru_cache(REMEMBERED_PHASES)(self._cache_of)
        self.model = model
        self._arrivals = [_Arrival(Situation.at_start(model), Fraction(0), records.Move())]
        self._rates_at: list[RateCache | None] = []  # By position.
        self._next_instants: list[Fraction | None] = []
        triggers = [each.trigger for each in model.interventions]
        watched = set(phases.timing_species).union(*map(species_in, triggers))
        self._is_watched = [not watched.isdisjoint(dict(each.change)) for each in model.channels]
        formulas = [*triggers, *(each.formula for each in phases.thresholds)]
        self._step_cost = STEP_COST + TERM_COST * sum(map(terms_in, formulas))
        self._state_bytes += ARRIVAL_BYTES
        self._has_waited = False
        self._first_gap: int | None = None  # The first position from which moves may be missing.

    def distinct_states(self) -> list[State]:
        return list(dict.fromkeys(self.states[1:])) or self.states

    def path(self, position: int) -> list[int]:
        return [move.channel for move in self.moves(position) if move.channel]

    def moves(self, position: int) -> list[records.Move]:
        moves = (self._arrivals[move].move for _, move in self._links_back(position))
        return [move for move in moves if move != records.Move()][::-1]

    def parameters(self, position: int) -> dict[str, str]:
        return self._named(self._arrival(position).now.values)

    def is_shortest(self, position: int) -> bool:
        """The search counts waits as well as events, so it finds the fewest events only without."""
        is_whole = self._first_gap is None or position <= self._first_gap + 1
        return self.is_breadth_first and is_whole and not self._has_waited

    def breadth_first(self, advance: Callable[[int], None] | None = None) -> None:
        super().breadth_first(advance)
        if self._first_gap is not None:
            self.depth = min(self.depth, self._distance(self._first_gap))
            self.stopped_by = self.stopped_by or (
                "the time of an event matters, to a delay, a formula or a threshold, "
                "and only one time was tried for each"
            )
        self.depth = max(self.depth - 1, 0)  # The first move only starts the run.

    def _named(self, values: Values) -> dict[str, str]:
        return dict(zip(dict(self.model.parameters), map(brief_text, values), strict=True))

    def _cache_of(self, phase: Model) -> RateCache:
        self.operations += CHANNEL_COST * len(phase.channels)
        return RateCache(phase)

    def _arrival(self, position: int) -> _Arrival:
        return self._arrivals[self._links[position][1]]

    def _reach(self, species: int) -> Callable[[Examined, int], Rational]:
        """The index after the last species stands for the time."""
        arrivals = self._arrivals
        if species == len(self.model.species):
            return lambda _, move: arrivals[move].time
        return lambda _, move: arrivals[move].now.state[species]

    def _moves_from(self, visit: Examined) -> list[int]:
        first = len(self._arrivals)
        if not visit.problems or self._past_errors:
            try:
                self._arrivals += list(self._arrivals_from(visit))
            except LimitError as error:
                self.stopped_by = str(error).removeprefix(f"{self.model.source}: ")
        self._bytes += ARRIVAL_BYTES * (len(self._arrivals) - first)
        return list(range(first, len(self._arrivals)))

    def _arrivals_from(self, visit: Examined) -> Iterator[_Arrival]:
        position = visit.position
        now, time, _, is_typical = self._arrival(position)
        instant = self._next_instants[position]
        for channel in sorted(visit.logarithms):
            after, move = (
                replace(now, state=self.model.jump(now.state, channel)),
                records.Move(channel),
            )
            if not self._is_watched[channel - 1]:
                yield _Arrival(after, time, move, is_typical)
                continue
            # The event comes before any threshold of the state that it leaves or reaches.
            end = self._phases.at(Time() + time, after.state, after.values).end
            when = (time + min(filter(None, [instant, end]), default=time + 2)) / 2
            for ordering, made in self._orderings(position, after, when, move):
                is_timeless = self._is_timeless(after, ordering, time, when, instant)
                if not is_timeless and self._first_gap is None:
                    self._first_gap = position
                if not ordering.error:
                    reached = time if is_timeless else when
                    yield _Arrival(ordering.after, reached, made, is_typical and is_timeless)
        if instant is not None:
            self._has_waited |= position > 0
            move = records.Move(until=brief_text(instant) if position else None)
            for ordering, made in self._orderings(position, now, instant, move):
                if not ordering.error:
                    yield _Arrival(ordering.after, instant, made, is_typical)

    def _orderings(
        self, position: int, now: Situation, time: Fraction, move: records.Move
    ) -> Iterator[tuple[Ordering, records.Move]]:
        """Each order of the executions, and the move with them. Any problem is noted."""
        for ordering in orderings(self._phases, now, Time() + time, move.channel is None):
            self.operations += self._step_cost * (1 + len(ordering.steps))
            numbers = []
            for step in ordering.steps:
                if isinstance(step.outcome, Execution):
                    numbers.append(step.outcome.intervention)
                    self.passed.add(step.state)
            self.executed.update(numbers)
            made = replace(move, interventions=numbers)
            if ordering.error:
                problem, values = ordering.error.args[0], self._named(ordering.after.values)
                self.passed.add(problem.state)
                key = problem.kind, problem.number
                self.failures.setdefault(key, Failure(position, made, problem, values))
                if isinstance(ordering.error, LimitError):  # Each further one would take as long.
                    raise LimitError("a cascade of interventions that may be endless")
            yield ordering, made

    def _is_timeless(
        self,
        now: Situation,
        ordering: Ordering,
        start: Fraction,
        when: Fraction,
        end: Fraction | None,
    ) -> bool:
        """Whether the event that led to `now` has this outcome at any time from start to end."""
        error, interventions = ordering.error, self.model.interventions
        if error and interventions[error.args[0].number - 1].reads_time:
            return False
        situations = [(now.state, now.values)]
        for step in ordering.steps:
            if isinstance(made := step.outcome, Triggered):
                if made.due > when or interventions[made.intervention - 1].reads_time:
                    return False
            elif isinstance(made, Execution):
                situations.append((made.state, made.values))
        ends = (self._phases.at(Time() + start, *each).end for each in situations)
        return all(other is None or (end is not None and other >= end) for other in ends)

    def _step(self, parent: Examined, move: int) -> Examined | None:
        now, time, made, is_typical = self._arrivals[move]
        self.operations += self._jump_cost + STEP_COST
        if not move:
            self.states.append(now.state)
            self._links.append((0, 0))
            self._rates_at.append(None)
            self._next_instants.append(time)
            return Examined(0, {}, {})
        phase = self._phases.at(Time() + time, now.state, now.values)
        dues = [each.due.fraction() for each in now.pending]
        waiting = tuple((each.number, *(each.results or ())) for each in now.pending)
        # Times that one choice among many has fixed would make every situation seem new.
        key: Hashable = (now.state, now.values, waiting, (time, *dues) if is_typical else phase.end)
        if key in self._seen and self.operations < 2 * self._limits.operations:
            return None
        if phase.model is not self._rates.model:
            self._rates = self._caches(phase.model)
        instant = min(filter(None, [phase.end, *dues]), default=None)
        self._may_absorb = instant is None
        is_plain_jump = self._rates is self._rates_at[parent.position] and not made.interventions
        fired = made.channel if is_plain_jump and made.channel else 0
        if visit := self._enter(now.state, key, parent, move, fired):
            self._rates_at.append(self._rates)
            self._next_instants.append(instant)
        return visit
