"""The law through time, on a region that follows it, and the account of its error.

Each step solves the master equation on a finite region. It is kept only as far as little enough
has leaked out, and the region is then cut back and grown to suit the next step.
[implements CME-1, CME-3]
"""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ssaref.analysis.domains.estimates import RELATIVE_ERROR, SLACK, UNIT
from ssaref.array_types import Floats, Integers
from ssaref.core.exact.rationals import rounded_text
from ssaref.master.limits import Meter, TooLargeError, require_memory, rough
from ssaref.master.regions import Region
from ssaref.master.series import Step, series_rounding, series_work, sum_series
from ssaref.master.squaring import Squaring, binary_order, common_unit
from ssaref.master.step_control import Steering

# Leaks get a small share of the tolerance. That costs few states, and lost tails bias moments.
LEAK_SHARE = 0.01
QUICK_WORK = 1e7
MARK_ENTRIES = 2**22
COUNTLESS = 1e100  # Caps a number of jumps, so that estimates made from it stay finite.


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
        self.time, self.done, self.starts = Fraction(0), 0, len(starts)
        self.law = np.zeros((len(region), self.starts))
        self.law[region.places(starts), np.arange(self.starts)] = 1
        # The error so far, for each start, is the sum of these two.
        self.leaked, self.rounding = np.zeros(self.starts), 0.0
        self.steering = Steering(region, common_unit(times) or Fraction(1), times[-1], meter)
        self.first_rate = self.mean_rate = self._mean_rate()
        self.settling = math.inf  # The time in which the mean rate is falling by a factor of e.

    @property
    def left(self) -> Fraction:
        return self.times[-1] - self.time

    def pieces(self) -> Iterator[Piece]:
        """The laws at the times as they are reached. A step that reaches none gives no laws."""
        if self.times[0] == 0:
            yield self._held(np.zeros(1))
        if self.left and len(self.region.exits.sources):
            self._move()
        while self.left:
            if (piece := self._at_rest()) is not None:
                yield piece
                return
            marks, step = self._attempt()
            self.meter.spent += step.work
            durations = [mark - self.time for mark in marks]
            used = step.leaks.max(axis=1) / self._allowances(durations)[: len(step.leaks)]
            kept = int(np.cumprod(used <= 1).sum())
            if kept:
                yield self._accept(marks[:kept], step)
            if not self.left:
                return
            if not self.meter.affords(0):
                raise self._refusal(0, 0)
            complete, advance = kept == len(marks), durations[kept - 1] if kept else Fraction(0)
            self.steering.learn(self.region, step, advance, used[-1] if complete else None)
            if kept:
                self._move()
            else:
                self._take(self.steering.widened(self.region, step, self.left))

    def progress_text(self) -> str:
        return (
            f"at time {rounded_text(self.time, 3)} of {rounded_text(self.times[-1], 3)} the law "
            f"needs {len(self.region):,} states, with total rates up to {self.region.top_rate:.3g}"
        )

    def _held(self, errors: Floats) -> Piece:
        """The present law, as that of the next few times too, each with some more error."""
        self.done += len(errors)
        laws = np.broadcast_to(self.law, (len(errors), *self.law.shape))
        return Piece(self.region.states, laws, self.leaked + (self.rounding + errors)[:, None])

    def _at_rest(self) -> Piece | None:
        """The laws at all the remaining times, if the present one is provably close to them."""
        region = self.region
        if region.top_rate == 0:
            return self._held(np.zeros(len(self.times) - self.done))
        mean = min(rough(Fraction(region.top_rate) * self.left), COUNTLESS)
        if self.starts > 1 or mean < 1000:
            return None
        law = self.law[:, 0]
        drift = np.abs(region.drift(law)).sum() + law[region.exits.sources] @ region.exits.rates
        # The drift, as a share of the top rate, with its own rounding. A product may underflow.
        noise = (sum(region.most_jumps) + 3) * UNIT * (region.totals @ law)
        pace = (drift + noise + 3 * len(region.jumps.rates) * math.ulp(0)) / region.top_rate
        error = SLACK * (mean * (float(pace) + UNIT**2) + RELATIVE_ERROR * math.sqrt(2 * mean))
        if error > self._spare() / 4:
            return None
        return self._held(np.full(len(self.times) - self.done, error))

    def _attempt(self) -> tuple[list[Fraction], Step]:
        """Solve up to some later times, the marks, by the cheaper method that is precise enough."""
        region, steering, top = self.region, self.steering, Fraction(self.region.top_rate)
        require_memory(250 * self.law.size + 120 * len(region.jumps.sources), "one step")
        # The number of terms in the series for this step, and for all that are still to come.
        mean = min(rough(top * min(steering.length, self.left)), COUNTLESS)
        ahead = min(rough(top * self.left), region.top_rate * self.settling, COUNTLESS)
        ahead = max(ahead, mean, UNIT)
        budget = self._spare() * max(mean / ahead, 0.01)
        precision = (
            np.float64 if series_rounding(region, mean, np.float64) <= budget else np.longdouble
        )
        imprecise = series_rounding(region, mean, precision) > budget
        work = series_work(region, self.starts, mean, precision)
        forecast = series_work(region, self.starts, ahead, precision)
        if forecast > QUICK_WORK or imprecise:
            marks = self._marks(self.left, binary_order(self.left / steering.length) + 1, 0)
            bits = 8 - int(math.log2(self._allowances([Fraction(0)])[0]))
            plan = Squaring(region, [mark - self.time for mark in marks], bits)
            cost, closed = plan.work(self.starts), not len(region.exits.sources)
            outlay = cost * steering.squaring_tries(region, self.left)
            # An open region may be outgrown, so there the series goes on while it is cheap.
            rival = forecast if closed or steering.squared else min(8 * work, work + forecast / 100)
            if (cost < rival or imprecise) and self.meter.affords(outlay):
                ready, steering.squared = closed or steering.squared, True
                if ready:
                    return marks, plan.step(self.law)
                self._move()  # The region was chosen for a short step.
                return self._attempt()
            forecast = min(forecast, outlay)
        if not (self.meter.patient(work) or self.meter.affords(max(forecast, work))):
            raise self._refusal(ahead, max(forecast, work))
        marks, steering.squared = self._marks(steering.length, 2, 20 * math.sqrt(mean)), False
        durations = [mark - self.time for mark in marks]
        most_leak = self._allowances(durations[-1:])[0]
        return marks, sum_series(region, self.law, durations, most_leak, budget / 2, precision)

    def _marks(self, length: Fraction, halves: int, terms: float) -> list[Fraction]:
        """The times asked for within a step, its end, and some to fall back on if that leaks."""
        most = max(16, int(MARK_ENTRIES / (8 * self.law.size + terms + 50)))
        end = min(self.time + length, self.times[min(self.done + most, len(self.times)) - 1])
        extra = [end]
        if len(self.region.exits.sources):
            whole = self.steering.rounded(end - self.time)
            extra += [self.time + whole / 2**k for k in range(1, max(halves, 2) + 1)]
        marks = list(self.times[self.done : bisect_right(self.times, end)])
        for mark in extra:
            place = bisect_right(marks, mark)
            if not place or marks[place - 1] != mark:
                marks.insert(place, mark)
        return marks

    def _spare(self) -> float:
        """What rounding may still add to the error."""
        return (1 - LEAK_SHARE) * self.tolerance - self.rounding

    def _allowances(self, lengths: Sequence[Fraction]) -> Floats:
        """What steps of these lengths may leak: their parts of half of what may still leak."""
        left = self.left
        shares = np.maximum([float(min(length, left) / left) for length in lengths], 0.005)
        spare = LEAK_SHARE * self.tolerance - self.leaked.max()
        if spare < 1e-200:
            raise self._refusal(0, 0)
        return np.asarray(spare * shares / 2)

    def _mean_rate(self) -> float:
        return float((self.region.totals @ self.law).max())

    def _accept(self, marks: list[Fraction], step: Step) -> Piece:
        last, rows = len(marks) - 1, []
        errors = self.leaked + step.leaks + (self.rounding + step.rounding)[:, None]
        if not errors[: last + 1].max() <= self.tolerance:
            raise TooLargeError(
                f"the model is too stiff for the tolerance {self.tolerance:g}: "
                "rounding alone could exceed it"
            )
        for row, mark in enumerate(marks):
            if mark == self.times[self.done]:
                rows.append(row)
                self.done += 1
        self.law, self.leaked = step.laws[last].copy(), self.leaked + step.leaks[last]
        self.rounding += float(step.rounding[last])
        before, self.mean_rate = self.mean_rate, self._mean_rate()
        fall = math.log(before) - math.log(self.mean_rate) if before > self.mean_rate > 0 else 0
        self.settling = rough(marks[-1] - self.time) / fall if fall else math.inf
        self.time = marks[-1]
        return Piece(self.region.states, step.laws[rows], errors[rows])

    def _move(self) -> None:
        allowed = self._allowances([self.steering.length])[0]
        self._take(self.steering.moved(self.region, self.law, allowed, self.left))

    def _take(self, region: Region) -> None:
        """Carry the law over to another region. What does not fit counts as leaked."""
        require_memory(8 * len(region) * self.starts, "one step")
        held = self.law.any(axis=1)
        places, law = region.places(self.region.states[held]), self.law[held]
        self.leaked = self.leaked + SLACK * law[places < 0].sum(axis=0)
        self.region, self.law = region, np.zeros((len(region), self.starts))
        self.law[places[places >= 0]] = law[places >= 0]
        self.meter.spent += 3 * region.box.search_work * region.rates.size + 50 * region.states.size

    def _refusal(self, jumps: float, forecast: float) -> TooLargeError:
        advice = "Try a shorter horizon, a looser tolerance, a higher limit or an ensemble"
        if self.region.top_rate > 1e4 * self.first_rate:
            advice = "Try a shorter horizon, or an ensemble with a budget"
            cause = (
                f"may explode or be too stiff, as its total rate climbs from {self.first_rate:.3g}"
            )
        elif jumps > 10 * len(self.region):
            cause = f"is too stiff or too long, with up to {jumps:.1g} events still to come"
        else:
            cause = "is too large"
        need = f"about {self.meter.spent + forecast:.1g} operations, " if forecast else ""
        return TooLargeError(
            f"the model {cause}: it would take {need}more than the limit of {self.meter.limit:.3g}",
            advice,
        )
