"""Following logged runs through their interventions, to find the waits that can be judged.

Each wait ends at an event, or where the next window opens. A wait is left out if it lies in a
window, if the rows before it have several readings, or if an event could be undone and leave no
trace. All that is known before the wait, so it biases no test. [implements KIT-4]
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from math import inf
from typing import NamedTuple

import numpy as np

from ssaref.analysis.structure import change_matrix
from ssaref.array_types import Floats
from ssaref.conformance.judges.events.logged_steps import (
    BEFORE_ANY,
    LATER,
    STRAIGHT_AFTER,
    Intervals,
    LoggedSteps,
)
from ssaref.conformance.judges.interventions.readings import (
    Reader,
    Reading,
    Row,
    change_between,
)
from ssaref.conformance.judges.interventions.snapshots import DoubtError
from ssaref.core.model import Channel, Model, State
from ssaref.core.model.expressions import Count
from ssaref.protocol.marker_rows import is_marker_time

_MOST_READINGS = 32
_ROWS_AT_ONCE = 2**12
_REMEMBERED = 2**14


@dataclass(frozen=True)
class LoggedRun:
    """A run's rows, with whole counts and with times in order."""

    number: int
    times: Floats
    errors: Floats  # how far rounding may have moved each time
    channels: Floats  # from 1, or NaN
    states: Floats
    error_at: Callable[[float], float] = lambda time: 0.0
    is_whole: bool = True  # whether it went on to the horizon

    def rows(self, named: set[int]) -> Iterator[Row]:
        """A log may give an execution any number that is not among the `named` channels."""
        for start in range(0, len(self.times), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            channels = (int(each) if each in named else 0 for each in self.channels[part].tolist())
            states = map(tuple, self.states[part].astype(np.int64).tolist())
            times, errors = self.times[part].tolist(), self.errors[part].tolist()
            yield from map(Row, times, errors, channels, states)


class StrayError(Exception):
    """No reading of a run fits one of its rows."""

    def __init__(self, run: LoggedRun, index: int, row: Row, shown: State, reading: Reading):
        self.run, self.index, self.row = run, index, row
        self.shown = shown  # by the row before
        self.reading = reading  # at the row's time, had no event come


class _Lookalikes(NamedTuple):
    """At one state: the channels that interventions may make alike in a log, with their rates."""

    by_channel: dict[int, dict[int, float]]
    may_be_undone: bool


class Follower:
    """Give it runs, and take their steps whenever enough have gathered."""

    def __init__(self, model: Model, horizon: float, random: np.random.Generator) -> None:
        # A row that changes nothing is never taken for an event, so no such channel is tested.
        channels = (
            each if each.change else Channel(each.name, (), (), 0) for each in model.channels
        )
        self.model = replace(model, channels=tuple(channels))
        self.horizon, self.random, self.reader = horizon, random, Reader(self.model)
        self._named = {n for n, each in enumerate(model.channels, start=1) if each.change}
        self.steps: list[tuple[float, ...]] = []
        self.blurred: set[int] = set()  # the channels whose events were told apart by lot
        self.doubts: Counter[str] = Counter()  # the runs that were left for each reason
        self.events = self.unjudged = 0
        self.idle_rows = 0  # that change nothing, outside any window, while a trigger is true
        self.unshown = set(range(1, len(model.interventions) + 1))  # by any row after an execution
        self.executed: set[int] = set()  # with some effect, by the end of a run
        changed = [{Count(index) for index, _ in each.change} for each in self.model.channels]
        self._erasing = [  # the interventions that could hide an event, if they were repeated
            index
            for index, each in enumerate(model.interventions)
            if any(counts and counts <= each.targets for counts in changed)
        ]
        self._states: list[State] = []
        self._phases: dict[int, tuple[int, Model]] = {}
        self._lookalikes: dict[object, _Lookalikes] = {}

    def follow(self, run: LoggedRun) -> Iterator[None]:
        """Raises StrayError at an impossible row. It yields now and then on a long run."""
        try:
            yield from self._follow(run)
        except DoubtError as doubt:
            self.doubts[str(doubt)] += 1

    def _follow(self, run: LoggedRun) -> Iterator[None]:
        reader, horizon, shown = self.reader, self.horizon, self.model.initial
        readings = reader.open_run(run.error_at)
        # The present wait: when it began, the error of that, and how it lies to the windows.
        start, start_error, since = 0.0, 0.0, BEFORE_ANY
        passed, has_opening = 0, bool(len(run.times)) and run.times[0] == 0  # the rows before it
        closing = [Row(inf, 0.0, 0, shown)] * run.is_whole

        def wait(
            reading: Reading, end: float, end_error: float, channel: int, limit: float
        ) -> None:
            phase = self._phases.setdefault(id(reading.rates), (len(self._phases), reading.rates))
            watched = min(horizon, limit - run.error_at(limit)) if limit < inf else horizon
            self._states.append(reading.now.state)
            self.steps.append(
                (run.number, passed, start, end, start_error, end_error, channel)  # noqa: RUF005
                + (phase[0], since, watched)
            )

        for index, row in enumerate(chain(run.rows(self._named), closing)):
            # Pass the instants that surely come before the row. With one reading, judge the waits.
            is_judged, triggering = False, tuple[int, ...]()
            if len(readings) > 1 and row.time > reader.until:
                readings = self._caught_up(readings, reader.until)
            while len(readings) == 1 and row.time > reader.until < horizon:
                [reading] = readings
                if reader.until > start:
                    start, start_error = reader.until, run.error_at(reader.until)
                    since = STRAIGHT_AFTER
                opens, closes = reader.window(reading)
                triggering = reader.triggering(reading)
                is_judged = opens > start and not (
                    triggering and self._alike(reading, triggering, start).may_be_undone
                )
                if row.time < opens and row.time < inf:
                    break
                if is_judged:
                    end = min(opens, horizon)
                    wait(reading, end, run.error_at(end) * (opens < horizon), 0, opens)
                is_judged, reader.until = False, max(reader.until, min(closes, horizon))
                if row.time > closes and opens < horizon:
                    readings = self._caught_up(readings, closes)
                else:
                    break
            if row.time == inf:
                self.executed.update(*(each.effective for each in readings))
                return

            channel = self._plain_jump(reading, row) if is_judged and not triggering else 0
            if channel:
                readings = [reading._replace(now=reading.now._replace(state=row.state))]
            else:
                may_repeat = row.state == shown or is_marker_time(row.time, horizon, row.error)
                before, readings = readings, reader.advance(readings, row, may_repeat)
                if not readings:
                    raise StrayError(run, index, row, shown, self._caught_up(before, row.time)[0])
                if len(readings) > _MOST_READINGS:
                    raise DoubtError("the rows leave too many situations possible")
                channel = readings[0].channel
                if is_judged and channel and triggering and not row.channel:
                    channel = self._by_lot(self._alike(reading, triggering, start), channel)
            if is_judged and channel:
                wait(reading, row.time, row.error, channel if row.channel else -channel, opens)
                since = since and LATER
            elif is_judged and row.time + row.error < horizon:
                self.idle_rows += any(reading.now.truths[each] for each in self._erasing)
            if channel or not is_judged:
                start, start_error = row.time, row.error * bool(row.time or channel)
                passed, self.events = index + 1 - has_opening, self.events + bool(channel)
                self.unjudged += bool(channel) and not is_judged
            shown = row.state
            if self.unshown and all(each.now.state == shown for each in readings):
                self.unshown -= frozenset.intersection(*(each.effective for each in readings))
            if not index % _ROWS_AT_ONCE:
                yield

    def _plain_jump(self, reading: Reading, row: Row) -> int:
        """A channel that makes the row's change, or 0. The judge tests that its rate is not 0."""
        change = change_between(reading.now.state, row.state)
        fitting = self.reader.by_change.get(change, [0])
        if row.channel:
            return row.channel if row.channel in fitting else 0
        return fitting[0] if change else 0

    def _caught_up(self, readings: list[Reading], time: float) -> list[Reading]:
        """The distinct readings once every window that closes by a time has passed."""
        found, waiting = {}, list(readings)
        while waiting:
            reading = waiting.pop()
            if self.reader.window(reading)[1] <= time:
                waiting += self.reader.past_instant(reading, keeps_trail=False)
            else:
                found[reading.now] = reading
        return list(found.values())

    def _alike(self, reading: Reading, triggering: tuple[int, ...], time: float) -> _Lookalikes:
        key = reading.now._replace(pending=())
        if key not in self._lookalikes:
            if len(self._lookalikes) >= _REMEMBERED:
                self._lookalikes.clear()
            self._lookalikes[key] = self._find_alike(reading, triggering, time)
        return self._lookalikes[key]

    def _find_alike(
        self, reading: Reading, triggering: tuple[int, ...], time: float
    ) -> _Lookalikes:
        """Channels are alike if some row could show an event of either."""
        reader, state = self.reader, reading.now.state
        classes: list[tuple[set[State], set[int]]] = []
        for number in triggering:
            if not reading.rates.propensity(state, number):
                continue
            states = {s for each in reader.after_event(reading, number, time) for s in each.trail}
            members = {number}.union(
                *(reader.by_change.get(change_between(state, other), ()) for other in states)
            )
            for other in [each for each in classes if each[0] & states or each[1] & members]:
                classes.remove(other)
                states, members = states | other[0], members | other[1]
            classes.append((states, members))
        by_channel: dict[int, dict[int, float]] = {}
        for _, members in classes:
            rates = {
                n: float(rate) for n in members if (rate := reading.rates.propensity(state, n))
            }
            if len({self.model.channels[number - 1].change for number in rates}) > 1:
                by_channel |= dict.fromkeys(rates, rates)
        return _Lookalikes(by_channel, any(state in states for states, _ in classes))

    def _by_lot(self, alike: _Lookalikes, channel: int) -> int:
        """Draw one of the channels that look alike, with the chance that the model gives it.

        It is drawn even if the log does show which fired, since another log's habit would not.
        """
        if not (rates := alike.by_channel.get(channel)):
            return channel
        self.blurred.update(rates)
        sums = np.cumsum([*rates.values()])
        return [*rates][int(np.searchsorted(sums[:-1], self.random.random() * sums[-1], "right"))]

    def take_steps(self) -> LoggedSteps:
        """Each event with its channel's own change, before anything that it sets off."""
        run, index, start, end, start_error, end_error, channel, phase, since, watched = np.array(
            self.steps
        ).T.copy()
        before, fired = np.array(self._states, np.float64), np.abs(channel).astype(np.int64)
        changes = np.vstack([0 * before[0], change_matrix(self.model)])
        models = [model for _, model in self._phases.values()]
        self.steps, self._states, self._phases = [], [], {}
        return LoggedSteps(
            run=run.astype(np.int64),
            index=index.astype(np.int64),
            start=start,
            end=end,
            before=before,
            after=before + changes[fired],
            is_event=fired > 0,
            channel=np.where(channel > 0, channel, np.nan),
            start_error=start_error,
            end_error=end_error,
            intervals=Intervals(models, phase.astype(np.int64), since.astype(np.int64), watched),
        )
