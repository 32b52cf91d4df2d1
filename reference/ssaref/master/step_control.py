"""The choice of each step's length and projection, from how the last step went.

These are heuristics, which affect the speed and never the bound.
"""

import math
from fractions import Fraction

import numpy as np

from ssaref.analysis.domains.doubles import finite_double
from ssaref.analysis.work import WorkMeter
from ssaref.array_types import Floats
from ssaref.master.expansion import POINT, expand
from ssaref.master.laguerre import MAX_STATES
from ssaref.master.projections import Projection
from ssaref.master.squaring import binary_order
from ssaref.master.uniformisation import StepResult

FIRST_JUMPS = 32
FIRST_REACH = 8.0
FEW_STATES = 2000  # Below this size, NumPy's overhead matters more than the states do.
CROWDED = 1.5  # Steps shorten once a projection is this many times the size of its likely part.
ESCAPED = 0.01  # A leak this large means that the bulk of the law has left, and not just its tail.
SMALL_LAW = 2200  # A stiff law with fewer likely states is worth another leap.
MAX_SEARCHES = 100
MAX_RISE = 300  # The most that the logarithm of a probability is forecast to rise in a step.


class StepControl:
    """What is remembered from step to step in order to plan the next one."""

    def __init__(
        self, space: Projection, unit: Fraction, horizon: Fraction, meter: WorkMeter
    ) -> None:
        self.unit, self.meter = unit, meter
        self.length = horizon  # Of the next step.
        if len(space.exits.sources):
            self.length = self.rounded(FIRST_JUMPS / Fraction(space.top_rate))
        # For each channel, an estimate of the jumps over which the law's tail falls by a POINT.
        self.reach = np.full(len(space.changes), FIRST_REACH)
        self.crowding = 1.0  # The size of the projection over that of its likely part.
        self.leapt = False  # Whether the last step was a leap, and not by uniformisation.
        self.short_rates: list[float] = []  # The top rate in each such step that stopped short.
        self.short_size = 0  # The number of states in the last of them.
        self.escaped = False  # Whether those steps leaked more than ESCAPED.

    def rounded(self, length: Fraction) -> Fraction:
        """A length near this one, such that all the times stay multiples of a large unit."""
        return self.unit * Fraction(2) ** (binary_order(length / self.unit) - 1)

    def leap_tries(self, space: Projection, left: Fraction) -> float:
        """The cost of reaching the horizon by leaps, as a multiple of the cost of one step."""
        if not len(space.exits.sources):
            return 1
        # Each step that stopped short makes another likelier, as do rates that keep climbing.
        tries = min((1 + len(self.short_rates)) ** 2, 2 + 2 * finite_double(left / self.length))
        return 2 * tries * (space.top_rate / min([space.top_rate, *self.short_rates]))

    def is_filling_out(self, space: Projection) -> bool:
        """Whether leaps fall short only because a small law keeps outgrowing its projection."""
        return len(space) > 1.2 * self.short_size > 0 and len(space) / self.crowding < SMALL_LAW

    def learn(
        self, space: Projection, step: StepResult, advance: Fraction, used: float | None
    ) -> None:
        """`used` is the share of its allowance that the step leaked, or None if it fell short."""
        by_channel = np.bincount(space.exits.channels, _shares(step), len(self.reach))
        jumps = space.top_rate * finite_double(self.length)
        crowding = self.crowding / CROWDED if len(space) > FEW_STATES else 0
        short = self.leapt and used is None
        self.escaped = short and (self.escaped or step.leaks.max(initial=0) > ESCAPED)
        if short:
            self.short_rates.append(space.top_rate)
            self.short_size = len(space)
        if used is None:
            self.reach[by_channel >= by_channel.max(initial=0) / 8] *= 1.5
            if crowding > 1 or not advance:
                self.length /= 2
        else:
            self.reach *= np.clip(1.1 + np.log10(by_channel * used + 1e-99) / 25, 0.7, 1)
            if crowding <= 1 or jumps < FIRST_JUMPS / 2:
                self.length *= 2
            elif crowding > CROWDED and jumps > 2 * FIRST_JUMPS:
                self.length /= 2
        if self.leapt and advance:
            self.length = self.rounded(2 * advance)
        np.clip(self.reach, 1, 1e6, out=self.reach)

    def retry_states(self, space: Projection, step: StepResult, left: Fraction) -> Projection:
        """The projection for another try at a step, grown where that leaked most."""
        shares = _shares(step)
        return self._grown(space, 1 + np.log(shares / shares.max(initial=0)) / POINT / 2, left)

    def next_states(
        self, space: Projection, law: Floats, allowed: float, left: Fraction
    ) -> Projection:
        """The states for the next step: the likely ones, and a margin where probability rises."""
        duration, likeliest = self._outlook(left), law.max(axis=1)
        with np.errstate(over="ignore"):
            visits = likeliest * (1 + np.minimum(space.totals * duration, 1e100))
        threshold = allowed / 10
        while law[visits < threshold].sum(axis=0).max() > allowed / 4:
            threshold /= 4
        likely = visits >= threshold
        core = space if likely.all() else space.subset(likely)
        edge = np.flatnonzero(likely)[core.exits.sources]
        with np.errstate(over="ignore"):
            rise = space.derivative(likeliest)[edge] / likeliest[edge] * duration
        flows = np.log(likeliest[edge] / threshold) + np.log(core.exits.rates) + math.log(duration)
        rise = rise.clip(0, POINT if self.leapt else MAX_RISE)
        grown = self._grown(core, 1 + (flows + rise) / POINT, left)
        self.crowding = len(grown) / len(core)
        return grown

    def _outlook(self, left: Fraction) -> float:
        """How long the next projection should last."""
        return finite_double(left if self.leapt else min(self.length, left)) or math.ulp(0)

    def _grown(self, space: Projection, scores: Floats, left: Fraction) -> Projection:
        # The cost of a leap may be the cube of the size, so it gets less room to grow.
        if self.escaped:
            return self._searched(space, scores)
        room = 32 + len(space) // 2 if self.leapt else 500 + 2 * len(space)
        reach = self.reach * (3 if self.leapt else 1)  # A rejected leap is costly to redo.
        return expand(space, scores, reach, self._outlook(left), room, self.meter)

    def _searched(self, space: Projection, scores: Floats) -> Projection:
        """The projection, about doubled by following the likeliest jumps."""
        reach = np.ones_like(self.reach)
        # A search may add up to twice its room, and too many states would rule out a leap.
        wanted = len(space) + 32 + min(len(space), max(MAX_STATES - len(space), 0) // 2)
        for _ in range(MAX_SEARCHES):
            before, space = (
                space,
                expand(space, scores, reach, None, wanted - len(space), self.meter),
            )
            if len(space) >= wanted or space is before:
                break
            # A search drops slow jumps for fast ones, so it may end where the fast ones run out.
            scores = np.zeros(len(space.exits.sources))
        return space


def _shares(step: StepResult) -> Floats:
    outflow = step.outflow + 1e-300
    return np.asarray(outflow / outflow.sum())
