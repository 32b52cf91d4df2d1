"""Adaptive finite state projection: the law through time, and the running total of its error.

Each step solves the master equation on a finite set of states. The probability that leaves the set
is the leak. A step is kept up to the last checkpoint at which the leak is small enough, and the set
is then pruned and expanded to suit the next step. [implements CME-1, CME-3]
"""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from ssaref.analysis.domains.doubles import HIGHER_ORDER, UNIT, finite_double
from ssaref.analysis.domains.estimates import RELATIVE_ERROR
from ssaref.analysis.structure import rational_gcd
from ssaref.analysis.work import WorkMeter
from ssaref.array_types import Floats, Integers
from ssaref.core.errors import SsarefError
from ssaref.core.exact.rationals import rounded_text
from ssaref.master.distributions import Segment
from ssaref.master.dynamics import Landings
from ssaref.master.epochs import EarlierInstant
from ssaref.master.expansion import exact_refusal
from ssaref.master.laguerre import Laguerre
from ssaref.master.limits import TooLargeError
from ssaref.master.projections import Projection, require_room
from ssaref.master.squaring import UNDERFLOW, Squaring, binary_order
from ssaref.master.step_control import StepControl
from ssaref.master.timeline import Solution
from ssaref.master.uniformisation import StepResult, series_rounding, series_work, sum_series

# Leaks get only a small share of the tolerance: a tail is cheap to keep, and moments need it.
LEAK_SHARE = 0.01
QUICK_WORK = 1e7  # Below this, a leap is not worth considering.
# This share of the work may go on leaps that keep falling short, as if so few more would do.
TRIAL_SHARE, FEW_TRIES = 0.1, 8
# Exact rates are forecast to cost at most so many times what they have, since a law may settle.
EXACT_OUTLOOK = 15
CHECKPOINT_ENTRIES = 2**22
MIN_LEAK = 1e-140  # Any less, and a series' weights could overflow.


class Stepper(Solution):
    """A solution in doubles."""

    def __init__(
        self,
        starts: Integers,
        horizon: Fraction,
        meter: WorkMeter,
        tolerance: float,
        most_leak: float | None = None,
    ) -> None:
        """`most_leak` is for a solution whose tails must be better than its tolerance."""
        super().__init__(starts, horizon, meter)
        self.most_leak = min(most_leak or math.inf, LEAK_SHARE * tolerance)
        self.most_rest = most_leak or math.inf
        self.tolerance, self.starts = tolerance, len(starts)
        # The error so far, for each start, is the sum of these two.
        self.leaked, self.rounding = np.zeros(self.starts), 0.0
        self.distortion = self.omitted = 0.0  # The totals of those of the steps.
        self.laguerre_works = True

    @property
    def left(self) -> Fraction:
        """The time to the end of the epoch."""
        return self.times[-1] - self.time

    def merged(self, landings: Landings, places: Integers, size: int) -> Floats:
        """No term is negative, so the rounding is relative at each state."""
        flows, roundings = self.law[landings.sources].astype(np.longdouble), 0.0
        if (landings.chances != 1).any():
            flows, roundings = flows * landings.chances.astype(np.float64)[:, None], 3
            self.omitted += UNDERFLOW
        if (terms := int(np.bincount(places).max())) > 1:
            roundings += 1 + terms * float(np.finfo(np.longdouble).epsneg) / UNIT
        self.rounding += HIGHER_ORDER * roundings * UNIT
        self.distortion += HIGHER_ORDER * roundings * UNIT
        law = np.zeros((size, self.starts), np.longdouble)
        np.add.at(law, places, flows)
        return law.astype(np.float64)

    def segments(self, space: Projection, times: Sequence[Fraction]) -> Iterator[Segment]:
        self.times, self.done = times, 0
        self._place(space)
        unit = rational_gcd([time - self.time for time in times]) or Fraction(1)
        self.control = StepControl(space, unit, self.left, self.meter)
        self.first_rate = self.mean_rate = self._mean_rate()
        self.settling = math.inf  # The time in which the mean rate is falling by a factor of e.
        # The part of the error still allowed that this epoch may plan to use.
        self.share = float(self.left / (self.horizon - self.time)) if self.left else 1.0
        self.share = max(self.share, 1 / (100 + self.epochs))
        if self.times[0] == self.time:
            self.done += 1
            yield self.present()
        if self.left and len(self.space.exits.sources):
            self._move()
        while self.left:
            if (segment := self._at_rest()) is not None:
                yield segment
                return
            ends, step = self._attempt()
            self.meter.spent += step.work
            durations = [time - self.time for time in ends]
            used = step.leaks.max(axis=1) / self._allowances(durations)[: len(step.leaks)]
            kept = int(np.cumprod(used <= 1).sum())
            if kept:
                yield self._accept(ends[:kept], step)
            if not self.left:
                return
            if not self.meter.affords(0):
                raise self._refusal(0, 0)
            complete, advance = kept == len(ends), durations[kept - 1] if kept else Fraction(0)
            self.control.learn(self.space, step, advance, used[-1] if complete else None)
            if kept:
                self._move()
            else:
                self._take(self.control.retry_states(self.space, step, self.left))

    def progress_text(self) -> str:
        """How far the solution got, for a refusal. It is empty if no step has been planned."""
        if not hasattr(self, "control"):
            return ""
        text = f"at time {rounded_text(self.time, 3)} of {rounded_text(self.horizon, 3)} "
        text += f"the law needs {len(self.states):,} states"
        with suppress(SsarefError, EarlierInstant):  # Finding the jumps may be what was refused.
            text += f", with total rates up to {self.space.top_rate:.3g}"
        return text

    def present(self, count: int = 1) -> Segment:
        laws = np.broadcast_to(self.law, (count, *self.law.shape))
        slack = _slack(np.full(count, self.distortion), self.omitted, self.leaked)
        errors = np.tile(self.leaked + self.rounding, (count, 1))
        self.require_tolerance(errors)
        return Segment(self.states, laws, errors, slack)

    def _held(self, error: float) -> Segment:
        """The present law as the result for the rest of the epoch, with this error added."""
        self.rounding, self.omitted = self.rounding + error, self.omitted + error
        self.time = self.times[-1]
        return self.present(len(self.times) - self.done)

    def _at_rest(self) -> Segment | None:
        """The laws at all the remaining times, if the present one is provably close to them."""
        space = self.space
        if space.top_rate == 0:
            return self._held(0)
        mean = self._jumps_in(self.left)
        if self.starts > 1 or mean < 1000:
            return None
        law = self.law[:, 0]
        flow = np.abs(space.derivative(law)).sum() + law[space.exits.sources] @ space.exits.rates
        # Bound the law's rate of change, with rounding and underflow, as a share of the top rate.
        noise = (sum(space.most_jumps) + 3) * UNIT * (space.totals @ law)
        pace = (flow + noise + 3 * len(space.jumps.rates) * math.ulp(0)) / space.top_rate
        error = mean * (float(pace) + UNIT**2) + RELATIVE_ERROR * math.sqrt(2 * mean)
        error *= HIGHER_ORDER
        if error > min(self._spare() / 4, self.share * self.most_rest):
            return None
        return self._held(error)

    def _attempt(self) -> tuple[list[Fraction], StepResult]:
        """Solve up to some checkpoints, by the cheaper method that is precise enough."""
        space, control = self.space, self.control
        require_room(space.model, space.grid, len(space), len(space.jumps.sources), self.starts)
        # The number of terms in the series for this step, and for all that are still to come.
        mean = self._jumps_in(min(control.length, self.left))
        ahead = max(min(self._jumps_in(self.left), space.top_rate * self.settling), mean, UNIT)
        budget = self._spare() * max(mean / ahead, 0.01)
        doubles_suffice = series_rounding(space, mean, np.float64) <= budget
        precision = np.float64 if doubles_suffice else np.longdouble
        imprecise = series_rounding(space, mean, precision) > budget
        work = series_work(space, self.starts, mean, precision)
        forecast = series_work(space, self.starts, ahead, precision)
        if forecast > QUICK_WORK or imprecise:
            ends = self._checkpoints(self.left, binary_order(self.left / control.length) + 1, 0)
            plan = self._leap(
                [time - self.time for time in ends], math.inf if imprecise else forecast
            )
            cost, closed = plan.work(self.starts), not len(space.exits.sources)
            tries = control.leap_tries(space, self.left)
            if isinstance(plan, Laguerre) and control.is_filling_out(space):
                tries = min(tries, 2)
            # A Laguerre series stops at the first leak, so a miss wastes little.
            waste = 0 if isinstance(plan, Laguerre) else FEW_TRIES * cost
            if self.meter.spent + waste < TRIAL_SHARE * self.meter.limit:
                tries = min(tries, FEW_TRIES)
            outlay = cost * tries
            # The law may outgrow a projection with exits, so prefer the series while it is cheap.
            rival = forecast if closed or control.leapt else min(8 * work, work + forecast / 100)
            if (cost < rival or imprecise) and self.meter.affords(outlay):
                ready, control.leapt = closed or control.leapt, True
                if ready:
                    return ends, plan.step(self.law) if isinstance(
                        plan, Squaring
                    ) else self._by_laguerre(plan)
                self._move()  # The projection was chosen for a short step.
                return self._attempt()
            forecast = min(forecast, outlay)
        # Early rates may not last, so a forecast counts only once some work has been done.
        limit = self.meter.limit
        is_early = self.meter.spent + work < max(limit / 50, min(limit / 4, 5e8))
        if not (is_early or self.meter.affords(max(forecast, work))):
            raise self._refusal(ahead, max(forecast, work))
        if space.dynamics.exact_work and self.time:
            outlook = min(finite_double(self.left / self.time), EXACT_OUTLOOK)
            if not self.meter.affords(outlook * space.dynamics.exact_work):
                raise exact_refusal(self.meter)
        ends, control.leapt = self._checkpoints(control.length, 2, 20 * math.sqrt(mean)), False
        durations = [time - self.time for time in ends]
        most_leak = self._allowances(durations[-1:])[0]
        return ends, sum_series(space, self.law, durations, most_leak, budget / 2, precision)

    def _leap(self, durations: list[Fraction], forecast: float) -> Squaring | Laguerre:
        """The cheaper way to leap, which is a step whose work is the logarithm of its length."""
        least = self._allowances([Fraction(0)])[0]
        squaring = Squaring(self.space, durations, 8 - int(math.log2(least)))
        laguerre = Laguerre(self.space, durations, 20 * least)
        # Uniformisation often takes a tenth of its forecast, and a Laguerre series seldom does.
        rival = min(squaring.work(self.starts), forecast / 10)
        return laguerre if self.laguerre_works and laguerre.work(self.starts) < rival else squaring

    def _by_laguerre(self, plan: Laguerre) -> StepResult:
        allowed = self._allowances(plan.durations)
        step = plan.step(self.law, allowed, self.meter.limit - self.meter.spent)
        reached = len(step.leaks)
        # If it stopped short for any reason but a leak, the other methods take over.
        self.laguerre_works = reached == len(allowed) or any(step.leaks[:, 0] > allowed[:reached])
        return step

    def _checkpoints(self, length: Fraction, halves: int, terms: float) -> list[Fraction]:
        """The times asked for within a step, its end, and earlier times in case the end leaks."""
        most = max(16, int(CHECKPOINT_ENTRIES / (8 * self.law.size + terms + 50)))
        end = min(self.time + length, self.times[min(self.done + most, len(self.times)) - 1])
        extra = [end]
        if len(self.space.exits.sources):
            whole = self.control.rounded(end - self.time)
            extra += [self.time + whole / 2**k for k in range(1, max(halves, 2) + 1)]
        ends = list(self.times[self.done : bisect_right(self.times, end)])
        for time in extra:
            place = bisect_right(ends, time)
            if not place or ends[place - 1] != time:
                ends.insert(place, time)
        return ends

    def _jumps_in(self, duration: Fraction) -> float:
        """The uniformised chain's mean number of jumps, capped so that estimates stay finite."""
        return min(finite_double(Fraction(self.space.top_rate) * duration), 1e100)

    def _spare(self) -> float:
        """What rounding may still add to the error, in this epoch."""
        return self.share * ((1 - LEAK_SHARE) * self.tolerance - self.rounding)

    def _allowances(self, lengths: Sequence[Fraction]) -> Floats:
        """What steps of these lengths may leak: half of the leak that is left, shared by length."""
        left, least = self.horizon - self.time, 1 / (200 + self.epochs)
        shares = np.maximum([float(min(length, self.left) / left) for length in lengths], least)
        spare = self.most_leak - self.leaked.max()
        if spare < MIN_LEAK:
            raise self._refusal(0, 0)
        return np.asarray(spare * shares / 2)

    def _mean_rate(self) -> float:
        return float((self.space.totals @ self.law).max())

    def require_tolerance(self, errors: Floats) -> None:
        if not errors.max() <= self.tolerance:
            cause = "has too many scheduled instants" if self.epochs > 100 else "is too stiff"
            raise TooLargeError(
                f"the model {cause} for the tolerance {self.tolerance:g}: "
                "rounding alone could exceed it"
            )

    def _accept(self, ends: list[Fraction], step: StepResult) -> Segment:
        last, rows = len(ends) - 1, []
        errors = self.leaked + step.leaks + (self.rounding + step.rounding)[:, None]
        self.require_tolerance(errors[: last + 1])
        for row, time in enumerate(ends):
            if time == self.times[self.done]:
                rows.append(row)
                self.done += 1
        self.omitted += step.omitted
        slack = _slack(self.distortion + step.distortion, self.omitted, self.leaked + step.leaks)
        self.distortion += float(step.distortion[last])
        self.law, self.leaked = step.laws[last].copy(), self.leaked + step.leaks[last]
        self.rounding += float(step.rounding[last])
        before, self.mean_rate = self.mean_rate, self._mean_rate()
        fall = math.log(before) - math.log(self.mean_rate) if before > self.mean_rate > 0 else 0
        self.settling = finite_double(ends[-1] - self.time) / fall if fall else math.inf
        self.time = ends[-1]
        return Segment(self.space.states, step.laws[rows], errors[rows], slack[rows])

    def _move(self) -> None:
        allowed = self._allowances([self.control.length])[0]
        self._take(self.control.next_states(self.space, self.law, allowed, self.left))

    def _take(self, space: Projection) -> None:
        self._place(space)
        self.meter.spent += 3 * space.grid.search_work * space.rates.size + 50 * space.states.size

    def _place(self, space: Projection) -> None:
        """Carry the law over to another projection. What does not fit counts as leaked."""
        require_room(space.model, space.grid, len(space), 0, self.starts)
        held = self.law.any(axis=1)
        places, law = space.places(self.states[held]), self.law[held]
        self.leaked = self.leaked + HIGHER_ORDER * law[places < 0].sum(axis=0)
        self.space, self.states, self.law = space, space.states, np.zeros((len(space), self.starts))
        self.law[places[places >= 0]] = law[places >= 0]

    def _refusal(self, jumps: float, forecast: float) -> TooLargeError:
        advice = "Try a shorter horizon, a looser tolerance, a higher limit or an ensemble"
        if self.space.top_rate > 1e4 * self.first_rate:
            advice = "Try a shorter horizon, or an ensemble with a budget"
            cause = "may explode or be too stiff, as its total rate climbs from "
            cause += f"{self.first_rate:.3g}"
        elif jumps > 10 * len(self.space):
            cause = f"is too stiff or too long, with up to {jumps:.1g} events still to come"
        else:
            cause = "is too large"
        need, work = "it would take ", self.meter.spent + forecast
        if forecast:
            need = f"even if it grew no further, it would take about {work:.2g} operations, "
        return TooLargeError(
            f"the model {cause}: {need}more than the limit of {self.meter.limit:.3g}",
            advice,
        )


def _slack(distortion: Floats, omitted: Floats | float, leaked: Floats) -> Floats:
    """A segment's γ and δ, from the totals of the steps up to each time."""
    relative = np.expm1(np.minimum(distortion, 700))[:, None]
    stray = (1 + relative) * (leaked + np.reshape(omitted, (-1, 1)))
    return np.stack(np.broadcast_arrays(relative, stray), axis=1)
