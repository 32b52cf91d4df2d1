"""What Python does, with the exact engine, when the kernel cannot go on. [implements ENS-2]"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from enum import Enum
from fractions import Fraction
from functools import partial
from typing import cast

import numpy as np

from ssaref.core.direct import select_channel, take_step
from ssaref.core.draws import DROPPED_WORDS, seeded, seeded_lots
from ssaref.core.errors import SsarefError
from ssaref.core.exact.rationals import Rational
from ssaref.core.exact.times import NegativeLog, Time
from ssaref.core.interventions import exact_method
from ssaref.core.model import Model, State
from ssaref.core.path import Event, Status
from ssaref.fast.blocks import STATUSES, Watch
from ssaref.fast.compiler.kernel_tables import LARGE_COUNT, CompiledJob
from ssaref.fast.compiler.programs import doubles_around
from ssaref.fast.episodes import Episode, NeedsTimeError
from ssaref.fast.kernel.fine_clock import add_pairs, as_pair
from ssaref.fast.kernel.lanes import HORIZON, PLACE, Doubt, finish, reach_instant
from ssaref.fast.kernel.margins import FORMULA_MARGIN, MIN_RATE, UNDERFLOW, fine_error
from ssaref.fast.kernel.memos import WANTED, remember
from ssaref.fast.kernel.pack_intervals import two_sum
from ssaref.fast.kernel.plan import (
    AT_INSTANT,
    BIAS,
    CARRY,
    DRAW_U,
    DRAW_V,
    DUE,
    EPISODE,
    EVENTS,
    STOP,
    STOP_POINT,
    TIME,
)
from ssaref.fast.kernel.settlements import apply_settlement
from ssaref.fast.loaded_kernel import LoadedKernel

WAIT_BITS = 128
# A new set of bases costs about as much as this many events in the exact engine.
EVENTS_PER_REBASE, FREE_REBASES = 64, 8
# The same for a rate that the fine clock wants. If it wants more, exact times are quicker.
EVENTS_PER_RATE, FREE_RATES = 8, 2000


class Need(Enum):
    """What a run must start again with."""

    OWN_BASES = "range"
    FINE_CLOCK = "time"
    EXACT_ENGINE = "path"


class RestartError(Exception):
    """A run must start again, after so many events."""

    def __init__(self, need: Need, events: int) -> None:
        self.need, self.events = need, events


class _LiveChannels:
    """A model at one state, without the channels that lack a reactant, which are often most."""

    def __init__(self, compiled: CompiledJob, model: Model, state: State) -> None:
        self.model = model
        self.numbers = (1 + np.flatnonzero(compiled.can_fire(np.array(state, bool)))).tolist()

    def propensities(self, state: State) -> list[Rational]:
        return [self.model.propensity(state, number) for number in self.numbers]

    def jump(self, state: State, place: int) -> State:
        return self.model.jump(state, self.numbers[place - 1])


class HandOvers:
    """The hand-overs of one block. If `is_alone`, that is one run which has started again."""

    def __init__(
        self, kernel: LoadedKernel, fallbacks: Counter[str], watch: Watch, is_alone: bool
    ) -> None:
        self.kernel, self.fallbacks, self.watch, self.is_alone = kernel, fallbacks, watch, is_alone
        self.job = kernel.compiled.job
        self._rebases, self._exact_times = 0, enumerate(self._arrivals(), start=1)
        self._exact_time = 0, Time()  # The latest of those, with the number of its draw.
        self._lots: dict[int, Iterator[Fraction]] = {}  # Of each run that has drawn any.
        self._lots_drawn = self._fine_rates = 0
        self._has_dropped_fine_clock = False

    def _episode(self, lane: int) -> Episode:
        return self.kernel.episodes.known[int(self.kernel.work.memory[EPISODE, lane])]

    def settle(self, lane: int) -> None:
        """Carry out a lane's interventions. Remember the result, unless a lot had a part in it."""
        kernel, memory, state = self.kernel, self.kernel.work.memory, self.kernel.state(lane)
        compiled, memo, lots_drawn = kernel.compiled, kernel.settlements, self._lots_drawn
        self.fallbacks["settlement"] += 1
        key = memory[compiled.settlement_reads, lane]
        episode, assigned = self._next_episode(lane, state)
        offsets = {index: count - compiled.bases[index] for index, count in assigned.items()}
        if lots_drawn == self._lots_drawn and all(abs(x) <= LARGE_COUNT for x in offsets.values()):
            counts = [offsets.get(index, -math.inf) for index in compiled.targets]
            remember(memo, key, episode.rows + counts)
            for index, offset in offsets.items():
                kernel.assigned_sizes[index] = max(kernel.assigned_sizes[index], abs(offset))
        apply_settlement(compiled.settlement_rows[: len(episode.rows)], memory, lane, episode.rows)
        self.move(lane, tuple(assigned.get(index, count) for index, count in enumerate(state)))

    def _next_episode(self, lane: int, state: State) -> tuple[Episode, dict[int, int]]:
        episodes, episode = self.kernel.episodes, self._episode(lane)
        after = partial(episodes.after, episode, state, lots=self._lots_of(lane))
        if self.kernel.work.memory[AT_INSTANT, lane]:
            return after(cast(Fraction, episode.stop), is_instant=True)
        try:
            return after(episode.time, is_instant=False)
        except NeedsTimeError:
            pass
        except SsarefError:
            if episodes.is_timeless and not self._lots:
                self._raise_at_event(lane, partial(after, is_instant=False))
        raise RestartError(Need.EXACT_ENGINE, 0)

    def _raise_at_event(self, lane: int, attempt: Callable[[Fraction], object]) -> None:
        """An error gives the time. Raise it, if it reads the same at both ends of the margin."""
        time, bias = map(Fraction, self.kernel.work.memory[[TIME, BIAS], lane])
        margin, errors = time * Fraction(self.kernel.plan.error) + bias, []
        for end in (time - margin, time + margin):
            try:
                attempt(end * self.job.times[-1])
            except NeedsTimeError:
                return
            except SsarefError as error:
                errors.append(error)
        if len(errors) == 2 and str(errors[0]) == str(errors[1]):
            raise errors[0] from None

    def _lots_of(self, lane: int) -> Iterator[Fraction]:
        """[implements INT-5]"""
        run = int(self.kernel.work.first_run) + int(self.kernel.work.runs[lane])
        while True:
            self._lots_drawn += 1
            yield next(self._lots.setdefault(run, seeded_lots(self.job.seed, run)))

    def supply_rate(self, lane: int) -> None:
        """Put the rate that the kernel wants into its memo."""
        kernel, model, state = self.kernel, self._episode(lane).model, self.kernel.state(lane)
        channel = int(kernel.memo.notes[WANTED])
        try:
            rate = model.propensity(state, channel + 1) / kernel.compiled.units[channel]
        except SsarefError:
            model.propensities(state)  # An earlier channel's error comes first.
            raise
        self.fallbacks["rate"] += 1
        low, high = doubles_around(rate)
        high = max(high, MIN_RATE) if rate else 0
        rest = float(rate - Fraction(high)) if high < math.inf else 0
        counts = kernel.work.memory[kernel.compiled.formula_reads[channel], lane]
        remember(kernel.memo, counts, (low, high, rest))
        if len(kernel.work.rests):
            self._fine_rates += 1
            if self._fine_rates > FREE_RATES + kernel.work.memory[EVENTS, lane] / EVENTS_PER_RATE:
                kernel.stop_fine_clock()
                self._has_dropped_fine_clock = True

    def complete_step(self, lane: int) -> None:
        """Do what is left of a lane's step. This raises at an ill-posed state."""
        kernel, model = self.kernel, self._episode(lane).model
        doubt, state = kernel.work.doubts[lane], kernel.state(lane)
        if doubt == Doubt.JUMP:
            number = 1 + int(kernel.layout.channels[kernel.work.places[PLACE, lane]])
            self.move(lane, model.jump(state, number))
            return
        live = _LiveChannels(kernel.compiled, model, state)
        if doubt == Doubt.CHANNEL:
            self.fallbacks["channel"] += 1
            rates = live.propensities(state)
            place = select_channel(rates, sum(rates), Fraction(kernel.work.memory[DRAW_U, lane]))
            self.move(lane, live.jump(state, place))
        else:
            self.fallbacks["step"] += 1
            self._take_step(lane, cast(Model, live), state)

    def move(self, lane: int, state: State) -> None:
        """Set a lane's state, even if that is far from its bases."""
        if not self.kernel.set_state(lane, state):
            events = int(self.kernel.work.memory[EVENTS, lane])
            if not self.is_alone:
                raise RestartError(Need.OWN_BASES, events)
            self._rebases += 1
            if self._rebases > FREE_REBASES + events // EVENTS_PER_REBASE:
                raise RestartError(Need.EXACT_ENGINE, events)
            self.kernel.rebase(lane, state)

    def _take_step(self, lane: int, model: Model, state: State) -> None:
        """One step of the direct method, timed from 0, and then placed on the grid."""
        kernel, times = self.kernel, self.job.times
        plan, work, column = kernel.plan, kernel.work, kernel.work.memory[:, lane]
        draws = iter([(NegativeLog(Fraction(column[DRAW_V])), Fraction(column[DRAW_U]))])
        never, events = cast(Fraction, math.inf), int(column[EVENTS])
        event = take_step(model, draws, never, self.job.budget, Time(), state, events).outcome
        last, stop = int(column[STOP_POINT]), self._episode(lane).stop
        has_instant = last < len(times)
        if (
            event is Status.ABSORBED and has_instant
        ):  # The kernel has taken a draw, or is at the budget.
            raise RestartError(Need.EXACT_ENGINE, events)
        if not isinstance(event, Event):
            is_waiting = event is Status.ABSORBED and column[STOP] < math.inf
            finish(plan, work, lane, HORIZON if is_waiting else STATUSES.index(cast(Status, event)))
            return
        wait = event.time.rounded_down(WAIT_BITS) / times[-1]
        is_before = partial(self._is_before, lane, wait)
        point = bisect_left(times, True, work.known[work.runs[lane]], last, key=is_before)
        kernel.record(lane, point)
        if point == len(times):
            finish(plan, work, lane, HORIZON)
            return
        if point == last and not is_before(cast(Fraction, stop)):
            reach_instant(work, lane)
            return
        column[TIME], column[CARRY] = two_sum(column[TIME], float(wait) + column[CARRY])
        column[BIAS] += UNDERFLOW
        if len(work.rests):
            fine = work.rests[:, lane]
            fine[TIME], fine[CARRY] = add_pairs((fine[TIME], fine[CARRY]), as_pair(wait))
        column[DUE], column[EVENTS] = 0, events + 1
        self.move(lane, event.state)

    def _is_before(self, lane: int, wait: Fraction, time: Fraction) -> bool:
        """Whether the lane's next event comes before a time, by the first clock that can tell."""
        work, error, mark = self.kernel.work, self.kernel.plan.error, time / self.job.times[-1]
        events = int(work.memory[EVENTS, lane])
        clocks = [(work.memory[[TIME, CARRY], lane], error, work.memory[BIAS, lane])]
        if len(work.rests):
            from_formulas = FORMULA_MARGIN * error if len(self.kernel.plan.formulas) else 0
            fine = fine_error(error, events) + from_formulas
            clocks.append((work.rests[[TIME, CARRY]].ravel(), fine, 0))
        for parts, share, bias in clocks:
            arrival = sum(map(Fraction, parts), wait)
            if abs(arrival - mark) > arrival * Fraction(share) + Fraction(bias + UNDERFLOW):
                return arrival < mark
        if not (len(work.rests) or self._has_dropped_fine_clock):
            raise RestartError(Need.FINE_CLOCK, events)
        draw = (int(work.streams[-1, lane]) - DROPPED_WORDS) // 2  # That row counts words from 1.
        while self._exact_time[0] < draw:
            # A run that has reached the horizon at an instant takes no more draws.
            self._exact_time = next(self._exact_times, (draw, Time() + time))
        self.fallbacks["exact time"] += 1
        return self._exact_time[1] < time

    def _arrivals(self) -> Iterator[Time]:
        """The end of each wait in the block's first run, from the exact engine."""
        job, run = self.job, int(self.kernel.work.first_run)
        draws, lots = seeded(job.seed, run), seeded_lots(job.seed, run)
        for step in exact_method(job.model, draws, lots, job.times[-1], job.budget):
            self.watch(0, 0)
            if step.end is not None:
                yield step.end
