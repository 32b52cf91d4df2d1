"""The law through time, on a region that follows it.

Each step solves the master equation on a finite region. It is kept only as far as little enough
has leaked out, and the region is then cut back and grown to suit the next step. [CME-1] [CME-3]
"""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ssaref.errors import LimitError
from ssaref.exact.rationals import rounded_text
from ssaref.floating.estimates import SLACK, Floats, Integers
from ssaref.master.growth import POINT, grow
from ssaref.master.limits import Meter, TooLargeError, require_memory, rough
from ssaref.master.regions import Region
from ssaref.master.series import Step, series_rounding, series_work, sum_series
from ssaref.master.squaring import Squaring, binary_order, common_unit

# Leaks get a small share of the tolerance. That costs few states, and lost tails bias moments.
LEAK_SHARE = 0.01
# The share of the work limit to spend before trusting a forecast that the job will pass it.
PATIENCE = 0.02
FIRST_REACH = 8.0
CROWD = 1.5
BASE = 1
RISE = 300
SMALL_REGION = 2000  # Below this, the calls cost more than the states do.
MARK_ENTRIES = 2**22


@dataclass(frozen=True)
class Piece:
    """The laws at consecutive times that share a region."""

    states: Integers
    laws: Any  # Time by state by start.
    errors: Any  # Time by start.


class Stepper:
    """One solution in progress, from each of some start states."""

    def __init__(
        self,
        region: Region,
        starts: Integers,
        times: Sequence[Fraction],
        tolerance: float,
        meter: Meter,
    ) -> None:
        self.region, self.times, self.tolerance, self.meter = region, times, tolerance, meter
        self.time, self.unit, self.starts = Fraction(0), common_unit(times), len(starts)
        self.law = np.zeros((len(region), self.starts))
        self.law[region.places(starts), np.arange(self.starts)] = 1
        self.leaked, self.rounding = np.zeros(self.starts), 0.0
        self.reach = np.full(len(region.changes), FIRST_REACH)
        self.length = times[-1]  # Of the next step.
        self.squared, self.shortfalls = False, 0  # Whether the last step was by squaring.
        self.crowding = 1.0  # The size of the region over that of its likely part.
        self.first_rate = self.mean_rate = self._mean_rate()
        self.settling = math.inf  # The time in which the mean rate is falling by a factor e.

    def pieces(self) -> Iterator[Piece]:
        """The laws at all the times."""
        if self.times[0] == 0:
            yield self._held(1)
        if len(self.region.exits.sources) and self.times[-1]:
            self.length = self._length_for(32)
            self._move_region()
        while self.time < self.times[-1]:
            done = bisect_right(self.times, self.time)
            if self.region.top_rate == 0:
                yield self._held(len(self.times) - done)
                return
            marks, step = self._attempt(done)
            allowed = np.array([self._allowance(mark - self.time) for mark in marks])
            passed = step.leaks.max(axis=1) <= allowed[: len(step.leaks)]
            kept = int(np.cumprod(passed).sum())
            advance = marks[kept - 1] - self.time if kept else Fraction(0)
            if kept:
                yield from self._accept(marks[:kept], step, done)
            if self.time < self.times[-1]:
                self._adapt(step, advance, kept == len(marks), allowed[-1])

    def progress_text(self) -> str:
        return (
            f"at time {rounded_text(self.time, 3)} of {rounded_text(self.times[-1], 3)} the law "
            f"needs {len(self.region):,} states, and the greatest total rate among them is "
            f"{self.region.top_rate:.3g}"
        )

    def _held(self, count: int) -> Piece:
        laws = np.broadcast_to(self.law, (count, *self.law.shape))
        return Piece(self.region.states, laws, np.tile(self.leaked + self.rounding, (count, 1)))

    def _attempt(self, done: int) -> tuple[list[Fraction], Step]:
        """Solve up to some later times, the marks, by the cheaper method that is precise enough."""
        region, left = self.region, self.times[-1] - self.time
        require_memory(250 * self.law.size + 120 * len(region.jumps.sources), "one step")
        # The number of terms in the series for this step, and for all that are still to come.
        mean = min(region.top_rate * rough(min(self.length, left)), 1e100)
        ahead = max(mean, min(region.top_rate * min(rough(left), self.settling), 1e100), 1e-9)
        spare = (1 - LEAK_SHARE) * self.tolerance - self.rounding
        precision: type[Any] = np.float64
        if series_rounding(region, mean, precision) > spare * max(mean / ahead, 0.01):
            precision = np.longdouble
        work = series_work(region, self.starts, mean, precision)
        forecast = series_work(region, self.starts, ahead, precision)
        imprecise = series_rounding(region, mean, precision) > spare * max(mean / ahead, 0.01)
        if forecast > 1e7 or imprecise:
            marks = self._marks(done, left, binary_order(left / self.length) + 1)
            bits = 8 - int(math.log2(self._allowance(Fraction(0))))
            plan = Squaring(region, [mark - self.time for mark in marks], bits)
            cost, closed = plan.work(self.starts), not len(region.exits.sources)
            # Each time that squaring has fallen short, it is the likelier to do so again.
            outlay = cost * (1 if closed else 2 + self.shortfalls) ** 2
            rival = forecast if closed else max(work, forecast / 1e4 if self.squared else 0)
            if (cost < rival or imprecise) and self.meter.affords(outlay):
                self.squared = True
                return marks, plan.step(self.law)
            forecast = min(forecast, outlay)
        patient = self.meter.spent + work < PATIENCE * self.meter.limit
        if not (patient or self.meter.affords(forecast)):
            raise self._refusal(ahead, forecast)
        marks, self.squared = self._marks(done, self.length, 2), False
        durations = [mark - self.time for mark in marks]
        most = self._allowance(durations[-1])
        return marks, sum_series(region, self.law, durations, most, precision)

    def _marks(self, done: int, length: Fraction, halves: int) -> list[Fraction]:
        """The times asked for within a step, its end, and some to fall back on if that leaks."""
        terms = 20 * math.sqrt(min(self.region.top_rate * rough(length), 1e6)) + 50
        most = max(8, int(MARK_ENTRIES / (self.law.size + terms)))
        end = min(self.time + length, self.times[min(done + most, len(self.times)) - 1])
        marks = {end, *self.times[done : bisect_right(self.times, end)]}
        if len(self.region.exits.sources):
            whole = self._round_length(end - self.time)
            marks.update(self.time + whole / 2**k for k in range(1, max(halves, 2) + 1))
        return sorted(marks)

    def _round_length(self, length: Fraction) -> Fraction:
        """A length near this one, such that all the times stay multiples of a large unit."""
        return self.unit * Fraction(2) ** (binary_order(length / self.unit) - 1)

    def _length_for(self, jumps: int) -> Fraction:
        return self._round_length(jumps / Fraction(self.region.top_rate))

    def _allowance(self, length: Fraction) -> float:
        """What a step of this length may leak: its part of half of what is left."""
        share = max(float(min(length / (self.times[-1] - self.time), 1)), 0.005)
        return float(LEAK_SHARE * self.tolerance - self.leaked.max()) * share / 2

    def _mean_rate(self) -> float:
        return float((self.region.totals @ self.law).max())

    def _accept(self, marks: list[Fraction], step: Step, done: int) -> Iterator[Piece]:
        last, asked = len(marks) - 1, set(self.times[done : bisect_right(self.times, marks[-1])])
        errors = self.leaked + step.leaks + (self.rounding + step.rounding)[:, None]
        if errors[last].max() > self.tolerance:
            raise TooLargeError(
                f"the model is too stiff for the tolerance {self.tolerance:g}: rounding alone "
                "could exceed it"
            )
        if rows := [row for row, mark in enumerate(marks) if mark in asked]:
            yield Piece(self.region.states, step.laws[rows], errors[rows])
        self.law, self.leaked = step.laws[last].copy(), self.leaked + step.leaks[last]
        self.rounding += float(step.rounding[last])
        before, self.mean_rate = self.mean_rate, self._mean_rate()
        fall = math.log(before) - math.log(self.mean_rate) if before > self.mean_rate > 0 else 0
        self.settling = rough(marks[-1] - self.time) / fall if fall else math.inf
        self.time = marks[-1]

    def _adapt(self, step: Step, advance: Fraction, complete: bool, allowed: float) -> None:
        """Choose the next step's length and region from how this one went."""
        self.meter.spent += step.work
        region, exits = self.region, self.region.exits
        shares = (step.outflow + 1e-300) / (step.outflow + 1e-300).sum()
        by_channel = np.bincount(exits.channels, shares, len(self.reach))
        jumps = region.top_rate * rough(self.length)
        crowded = len(region) > SMALL_REGION and self.crowding > CROWD
        if complete:
            used = np.log10(by_channel * step.leaks[-1].max() / allowed + 1e-99)
            self.reach *= np.clip(1.1 + used / 25, 0.7, 1)
            if not crowded or jumps < 16:
                self.length *= 2
            elif self.crowding > 1.5 * CROWD and jumps > 64:
                self.length /= 2
        else:
            self.reach[by_channel >= by_channel.max(initial=0) / 8] *= 1.5
            if crowded or not advance:
                self.length /= 2
        if self.squared:
            self.shortfalls += not complete
            self.length = self._round_length(2 * advance) if advance else self.length
        np.clip(self.reach, 1, 1e6, out=self.reach)
        if not self.meter.affords(0):
            raise self._refusal(jumps, 0)
        if advance:
            self._move_region()
        else:
            scores = 1 + np.log(shares / shares.max(initial=0)) / POINT / 2
            self._take(self._grown(region, scores))

    def _move_region(self) -> None:
        """Keep the states that carry any flow worth having, with a margin round them."""
        region, duration, jumps = self.region, self._outlook(), self.region.jumps
        allowed, likeliest = self._allowance(self.length), self.law.max(axis=1)
        with np.errstate(over="ignore"):
            visits = 1 + np.minimum(region.totals * duration, 1e100)
        threshold = allowed / 10
        while self.law[likeliest * visits < threshold].sum(axis=0).max() > allowed / 4:
            threshold /= 4
        likely = likeliest * visits >= threshold
        core = region if likely.all() else region.subset(likely)
        edge = np.flatnonzero(likely)[core.exits.sources]
        inflow = np.bincount(jumps.targets + 1, jumps.rates * likeliest[jumps.sources], len(region) + 1)[1:]
        with np.errstate(over="ignore"):
            rise = (inflow[edge] / likeliest[edge] - region.totals[edge]) * duration
        flows = np.log(likeliest[edge] / threshold) + np.log(core.exits.rates) + math.log(duration)
        self._take(self._grown(core, BASE + (flows + rise.clip(0, RISE)) / POINT))
        self.crowding = len(self.region) / len(core)

    def _outlook(self) -> float:
        """How long the next region should last."""
        left = self.times[-1] - self.time
        return rough(left if self.squared else min(self.length, left)) or 5e-324

    def _grown(self, region: Region, scores: Floats) -> Region:
        room = max(SMALL_REGION if self.time else SMALL_REGION // 4, 2 * len(region))
        if self.squared:
            room = max(32, len(region) // 2)
        return grow(region, scores, self.reach, self._outlook(), room, self.meter)

    def _take(self, region: Region) -> None:
        """Move the law to another region. What does not fit counts as leaked."""
        require_memory(8 * len(region) * self.starts, "one step")
        held = self.law.any(axis=1)
        places, law = region.places(self.region.states[held]), self.law[held]
        self.leaked = self.leaked + SLACK * law[places < 0].sum(axis=0)
        self.region, self.law = region, np.zeros((len(region), self.starts))
        self.law[places[places >= 0]] = law[places >= 0]
        self.meter.spent += 150 * region.rates.size + 100 * region.states.size

    def _refusal(self, jumps: float, forecast: float) -> LimitError:
        if self.mean_rate > 100 * self.first_rate or self.region.top_rate > 1e4 * self.first_rate:
            cause = "may explode, or grows too fast"
        else:
            cause = "is too stiff" if jumps > 10 * len(self.region) else "is too large"
        need = f"about {self.meter.spent + forecast:.1g} operations, which is " if forecast else ""
        return TooLargeError(
            f"the model {cause}: it would take {need}more than the limit of {self.meter.limit:.3g}"
        )
