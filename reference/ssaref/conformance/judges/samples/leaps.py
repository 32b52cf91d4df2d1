"""One change that is far too large, by a bound that holds for any model. [checks LAW-4]

Put a box of counts around the state at which a step starts. Interval arithmetic bounds the rates
in the outer half of each side, and so the chance that a path leaves by that side in time. If every
side is that unlikely to be reached, so is a state outside the box. See docs/statistics.md.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from math import inf, log
from typing import NamedTuple

import numpy as np

from ssaref.analysis.domains.box_intervals import Interval, enclose
from ssaref.analysis.work import WorkMeter
from ssaref.array_types import Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.samples.oracle import Runs, time_text
from ssaref.conformance.judges.samples.rounding import RATE_ROUNDING
from ssaref.conformance.judges.statistics.evidence import Signal, figure
from ssaref.conformance.symptoms import Symptom
from ssaref.core.errors import LimitError
from ssaref.core.model import Model
from ssaref.core.model.expressions import Expression, species_in

_MOST_TRIED, _LEAST_CHANGE = 8, 8
_MOST_ENCLOSURES = 30_000
_THETAS = 2.0 ** np.arange(-30, 6, 0.25)  # for a jump of the largest size
_LARGEST_RATE, _FAR = 10**300, 2**64
# The bound is sought to this many nats beyond what the level needs, for the shares of α.
_MARGIN = 8

Side = tuple[int, int]  # A species, and 1 for its upper side or −1 for its lower one.


class Leap(NamedTuple):
    size: float  # only ranks the leaps
    start: Floats
    change: float
    since: float
    until: float


class LeapTest:
    """Keeps the largest change on each side. With hidden species, a change is since time 0."""

    def __init__(self, model: Model, has_hidden: bool) -> None:
        self.model, self.has_hidden, self.tests = model, has_hidden, 0
        self.leaps: dict[Side, Leap] = {}
        self.movers: defaultdict[int, list[tuple[int, Expression]]] = defaultdict(list)
        for channel in model.channels:
            for index, amount in channel.change:
                self.movers[index].append((amount, channel.propensity))

    def add(self, runs: Runs) -> None:
        ends, until = runs.states[1:], runs.times[1:]
        starts, since = runs.states[:-1], runs.times[:-1]
        if self.has_hidden:
            starts, since = np.broadcast_to(runs.states[0], ends.shape), 0 * until
        self.tests += 2 * ends.size
        # Large counts and long steps make large changes by right.
        durations = np.maximum(until - since, 0)
        weights = (until > 0) / (1 + durations / durations.mean())
        sizes = ends - starts
        sizes *= np.abs(sizes) * weights[:, None] / (1 + np.abs(starts))
        for sign in (1, -1):
            rows = (sign * sizes).argmax(axis=0)
            best = sign * sizes[rows, np.arange(len(rows))]
            for index in np.argsort(-best)[:_MOST_TRIED].tolist():
                row, known = rows[index], self.leaps.get((index, sign))
                change = ends[row, index] - starts[row, index]
                if abs(change) >= _LEAST_CHANGE and best[index] > (known.size if known else 0):
                    self.leaps[index, sign] = Leap(
                        best[index], starts[row].copy(), change, since[row], until[row]
                    )
        self.leaps = dict(sorted(self.leaps.items(), key=lambda e: -e[1].size)[:_MOST_TRIED])

    def signal(self, level: float, slack: Callable[[float, float], float]) -> Signal:
        """`slack` says how much longer than it seems the span between two times may have been."""
        goal = log(level) - log(self.tests) - _MARGIN
        work, evidence = WorkMeter(_MOST_ENCLOSURES), -inf
        with suppress(LimitError):
            for side, leap in self.leaps.items():
                duration = leap.until - leap.since + slack(leap.since, leap.until)
                box = _Box(self, leap.start, duration, work)
                if (evidence := -box.log_chance(side, int(abs(leap.change)) - 1, goal)) > 0:
                    break

        def describe() -> Symptom:
            before = leap.start[side[0]]
            return Symptom(
                causes.STATE_LAW,
                f"{self.model.names[side[0]]} at t = {time_text(leap.until)}, in a run that has "
                f"{figure(before)} at t = {time_text(leap.since)}",
                "a count that the rates can reach in that time",
                figure(before + leap.change),
            )

        return Signal(evidence, self.tests, describe, precedence=-1)


class _Box:
    def __init__(self, test: LeapTest, start: Floats, duration: float, work: WorkMeter) -> None:
        self.species, self.movers = test.model.species, test.movers
        self.start, self.duration, self.work = list(map(int, start)), duration, work
        self.reach: dict[Side, int] = {}  # how far each side that matters is from the start

    def log_chance(self, target: Side, distance: int, goal: float) -> float:
        """Bound the log-probability of moving further than `distance`, or give 0 if above `goal`.

        The other sides that the rates read are pushed out until each is as unlikely to be passed.
        """
        each = goal - log(2 * len(self.species))
        self.reach[target] = distance
        while self._log_exit(target) <= each:
            sides = len(self.reach)
            weak = [side for side in list(self.reach) if self._log_exit(side) > each]
            if not weak and sides == len(self.reach):
                return goal
            for side in weak:
                self.reach[side] += self.reach[side] // 3 + 4
        return 0.0

    def _range(self, index: int) -> Interval:
        if index not in self.movers:
            return self.start[index], self.start[index]
        below, above = (self.reach.setdefault((index, sign), 0) for sign in (-1, 1))
        low = self.start[index] - below if below < _FAR else -inf
        return self._bounded(index, low, self.start[index] + above if above < _FAR else inf)

    def _bounded(self, index: int, low: float, high: float) -> Interval:
        least, most = self.species[index].low, self.species[index].high
        return low if least is None else max(low, least), high if most is None else min(high, most)

    def _log_exit(self, side: Side) -> float:
        """The log of a bound on the chance that the path first leaves the box by this side."""
        (index, sign), reach = side, self.reach[side]
        jumps = np.array([sign * amount for amount, _ in self.movers[index]], np.float64)
        start, largest = self.start[index], int(jumps.max())
        if largest <= 0 or reach >= _FAR:
            return -inf
        if not self.species[index].allows(start + sign * (reach + 1)):
            return -inf
        ends = start + sign * (reach // 2 - largest), start + sign * reach
        slab, counts = self._bounded(index, min(ends), max(ends)), []
        for jump, (_, rate) in zip(jumps, self.movers[index], strict=True):
            self.work.spend(1)
            box = {read: slab if read == index else self._range(read) for read in species_in(rate)}
            low, high = enclose(rate, box) or (0, inf)
            if jump > 0 and high > _LARGEST_RATE:
                return 0.0
            bound = float(min(max(high if jump > 0 else low, 0), _LARGEST_RATE))
            counts.append(bound * self.duration * (1 + np.sign(jump) * RATE_ROUNDING))
        with np.errstate(all="ignore"):
            tries = np.sum(counts, where=jumps > 0)
            thetas = _THETAS / largest
            growth = np.expm1(thetas[:, None] * jumps) @ counts
            crossing = np.maximum(growth, 0) - thetas * (reach - reach // 2 - largest)
            bound = np.log(tries) + min(crossing.min(), 0)
        return 0.0 if np.isnan(bound) else float(bound)
