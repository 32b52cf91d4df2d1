"""The readings of an event log: the situations that its rows so far leave possible.

Near an execution a log is free. It may show the state before it, after it, both or neither, and a
rounded time may fall on either side. That stretch of time is a *window*.
[checks INT-3, INT-4, INT-6]
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from math import inf
from typing import NamedTuple

from ssaref.conformance.judges.interventions.snapshots import (
    DoubtError,
    Settled,
    Settler,
    Snapshot,
)
from ssaref.core.model import Amounts, Model, State
from ssaref.core.model.expressions import TIME, Count, Symbol, read_by, species_in

# A simulator may place an execution this far off, as a share of its time, as by finding a root.
TOLERANCE = 1e-6
_IN_FULL = 1e-9  # A time with a relative error below this may be read as a number.
_NEGLIGIBLE_CHANCE = 1e-12
_REMEMBERED = 2**16


class Row(NamedTuple):
    time: float
    error: float
    channel: int  # from 1, or 0 if the row names none
    state: State


class Origin(NamedTuple):
    """The logged time that an instant is counted from. All of one origin are off alike."""

    time: float = 0.0
    error: float = 0.0


class Reading(NamedTuple):
    now: Snapshot
    rates: Model  # of the phase
    inside: Fraction  # a time in the phase
    clock: Fraction  # of the last instant
    trail: tuple[State, ...] = ()  # the states that a row in the present window may show
    last: tuple[int, float] | None = None  # the number and time of the last execution
    channel: int = 0  # that fired at the last row, if any did
    effective: frozenset[int] = frozenset()  # the interventions that have changed something so far


def moved(state: State, change: Amounts) -> State:
    counts = list(state)
    for index, amount in change:
        counts[index] += amount
    return tuple(counts)


def change_between(before: State, after: State) -> Amounts:
    return tuple((i, b - a) for i, (a, b) in enumerate(zip(before, after, strict=True)) if a != b)


class Reader:
    """Takes readings from row to row. `open_run` starts each run."""

    def __init__(self, model: Model) -> None:
        self.model, self.settler = model, Settler(model)
        self.timing_species = self.settler.phases.timing_species
        read = (species_in(each.trigger) for each in model.interventions)
        self.watched = sorted(set(self.timing_species).union(*read))
        self.by_change: dict[Amounts, list[int]] = {}
        self._by_effect: dict[Amounts, list[int]] = {}  # on the watched species
        for number, channel in enumerate(model.channels, start=1):
            self.by_change.setdefault(channel.change, []).append(number)
            if effect := tuple(pair for pair in channel.change if pair[0] in self.watched):
                self._by_effect.setdefault(effect, []).append(number)
        self._clock_readers = _clock_readers(model)
        self._origins: dict[tuple[Fraction, int], Origin] = {}
        self.error_at: Callable[[float], float] = lambda time: 0.0
        self.until = 0.0  # the end of the present window
        self._triggering = lru_cache(_REMEMBERED)(self._find_triggering)
        self._inside: Fraction = Fraction(0)

    def open_run(self, error_at: Callable[[float], float]) -> list[Reading]:
        """`error_at` bounds the rounding of any time that the run has near a given time."""
        self.error_at, self.until = error_at, 0.0
        self._origins.clear()
        return [self._reached(None, each, Fraction(0)) for each in self.settler.at_start()]

    def window(self, reading: Reading) -> tuple[float, float]:
        """The times between which a row may fall on either side of the next instant."""
        if (instant := reading.now.instant) is None or instant > 1e300:
            return inf, inf
        time, error = float(instant), self._origin(reading.now).error
        width = TOLERANCE * time + error + self.error_at(time + error)
        return time - width, time + width

    def past_instant(self, reading: Reading, keeps_trail: bool = True) -> list[Reading]:
        """The readings after the next instant."""
        now, instant = reading.now, reading.now.instant
        assert instant is not None
        origin = self._origin(now)
        if self._origins:
            self._require_known_order(now, instant, origin)
        ends = self.settler.at_instant(now, instant)
        for end in ends:
            self._note(end, now, origin, float(instant))
        readings = [self._reached(reading, each, instant) for each in ends]
        return readings if keeps_trail else [each._replace(trail=()) for each in readings]

    def triggering(self, reading: Reading) -> tuple[int, ...]:
        """The channels whose jump would turn a trigger, or move an instant."""
        state, values, truths, _, end = reading.now
        self._inside = reading.inside
        return self._triggering(tuple([state[i] for i in self.watched]), values, truths, end)

    def _find_triggering(
        self, counts: State, values: tuple[Fraction, ...], truths: tuple[bool, ...], _: object
    ) -> tuple[int, ...]:
        model, numbers = self.model, []
        state = moved((0,) * len(model.species), tuple(zip(self.watched, counts, strict=True)))

        def turns(after: State) -> bool:
            triggers = (each.trigger for each in model.interventions)
            try:
                return truths != tuple(
                    bool(model.value(each, after, values, self._inside)) for each in triggers
                )
            except ArithmeticError:
                return True

        for effect, members in self._by_effect.items():
            if any(i in self.timing_species for i, _ in effect) or turns(moved(state, effect)):
                numbers += members
        return tuple(numbers)

    def after_event(self, reading: Reading, number: int, time: float) -> list[Settled]:
        """What a channel's jump sets off. Its time is moved to lie between the two instants."""

        def exact() -> Fraction:
            t, instant = max(Fraction(time), reading.clock), reading.now.instant
            if instant is None or t < instant:
                return t
            return instant - (instant - reading.clock) / 2**50

        after = moved(reading.now.state, self.model.channels[number - 1].change)
        return self.settler.after_event(reading.now._replace(state=after), exact)

    def advance(self, readings: list[Reading], row: Row, may_repeat: bool) -> list[Reading]:
        """Every reading after a row. With `may_repeat`, it may show the state outside a window."""
        found: dict[tuple[Snapshot, Fraction], Reading] = {}
        is_in_window = row.time <= self.until
        waiting = [each if is_in_window else each._replace(trail=()) for each in readings]
        while waiting:
            reading = waiting.pop()
            opens, closes = self.window(reading)
            if opens <= row.time:
                waiting += self.past_instant(reading, keeps_trail=row.time <= closes)
            if row.time > closes:
                continue
            if opens <= row.time:
                self.until = max(self.until, closes)
                reading = reading._replace(trail=(*reading.trail, reading.now.state))
            for new in self._with_row(reading, row, may_repeat):
                old = found.get(key := (new.now, new.clock))
                found[key] = old._replace(trail=(*{*old.trail, *new.trail},)) if old else new
        return list(found.values())

    def _with_row(self, reading: Reading, row: Row, may_repeat: bool) -> Iterator[Reading]:
        state = reading.now.state
        is_shown = _is_shown(row.state, reading.trail) or (may_repeat and row.state == state)
        if is_shown and not row.channel:
            yield reading._replace(channel=0)
            if reading.trail and not row.time and self._is_too_soon(reading, row):
                return
        triggering = self.triggering(reading)
        for number in [*self.by_change.get(change_between(state, row.state), ()), *triggering]:
            if row.channel not in (0, number) or not reading.rates.propensity(state, number):
                continue
            if number not in triggering:
                yield reading._replace(now=reading.now._replace(state=row.state), channel=number)
                continue
            for end in self.after_event(reading, number, row.time):
                if _is_shown(row.state, end.trail):
                    yield self._fired(reading, end, number, row)

    def _fired(self, reading: Reading, end: Settled, number: int, row: Row) -> Reading:
        error = row.error + max(float(reading.clock) - row.time, 0)
        self._note(end, reading.now, Origin(row.time, error), row.time)
        if end.executed:
            self.until = max(self.until, row.time * (1 + TOLERANCE))
        after = self._reached(reading, end, reading.clock, row.time)
        return after._replace(channel=number)

    def _is_too_soon(self, reading: Reading, row: Row) -> bool:
        total = sum(reading.rates.propensities(reading.now.state))
        return float(total) * row.error < _NEGLIGIBLE_CHANCE

    def _reached(
        self, before: Reading | None, end: Settled, clock: Fraction, time: float | None = None
    ) -> Reading:
        trail, last = (before.trail, before.last) if before else ((), None)
        if end.executed:
            last = end.executed[-1], float(clock) if time is None else time
        if end.executed or time is None:
            trail = (*trail, *end.trail)
        effective = end.effective | before.effective if before else end.effective
        return Reading(end.now, end.phase.model, end.phase.inside, clock, trail, last, 0, effective)

    def _note(self, end: Settled, before: Snapshot, origin: Origin, time: float) -> None:
        """Record where the new pending executions are counted from."""
        if not origin.error:
            return
        involved = {*end.triggered, *end.executed}
        if origin.error > _IN_FULL * time and involved & self._clock_readers:
            raise DoubtError("an intervention reads a time that was rounded")
        for due in set(end.now.pending).difference(before.pending) if end.triggered else ():
            self._origins[due[:2]] = origin

    def _origin(self, now: Snapshot) -> Origin:
        """Of the next instant. Of several executions then, that with the largest error."""
        if not self._origins:
            return Origin()
        instant, origins = now.instant, [Origin()]
        for due in now.pending:
            if due.time != instant:
                break
            origins.append(self._origins.get(due[:2], Origin()))
        return max(origins, key=lambda each: each.error)

    def _require_known_order(self, now: Snapshot, instant: Fraction, origin: Origin) -> None:
        """Executions of one intervention with a constant delay keep their order, whatever it is."""
        first = now.pending[0].number if now.pending and now.pending[0].time == instant else 0
        keeps_order = first and not read_by(self.model.interventions[first - 1].delay)
        scheduled = [due[:2] for due in now.pending] + ([] if now.end is None else [(now.end, 0)])
        for time, number in scheduled:
            other = self._origins.get((time, number), Origin())
            is_near = float(time - instant) <= origin.error + other.error
            if is_near and other != origin and not (keeps_order and number == first):
                raise DoubtError("rounded times hide which of two instants came first")


def _is_shown(state: State, trail: tuple[State, ...]) -> bool:
    """Executions that commute are made in one order only, so a row may mix the states on it."""
    if len(trail) <= 2 or state in trail:
        return state in trail
    return all(count in counts for count, *counts in zip(state, *trail, strict=True))


def _clock_readers(model: Model) -> set[int]:
    """The interventions that use the time as a number, for more than a variable."""
    rates = (channel.propensity for channel in model.channels)
    used = read_by(*rates, *(f for each in model.interventions for f in each.formulas))

    def matters(target: Count | Symbol) -> bool:
        return isinstance(target, Count) or target in used

    return {
        number
        for number, each in enumerate(model.interventions, start=1)
        if TIME in read_by(each.delay, each.priority or 0)
        or any(matters(a.target) and TIME in read_by(a.value) for a in each.assignments)
    }
