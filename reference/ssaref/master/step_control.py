"""The choice of each step's length and region, from how the last step went.

All of this is guesswork, which affects the speed and never the bound.
"""

import math
from fractions import Fraction

import numpy as np

from ssaref.array_types import Floats
from ssaref.master.growth import POINT, grow
from ssaref.master.limits import Meter, rough
from ssaref.master.regions import Region
from ssaref.master.series import Step
from ssaref.master.squaring import binary_order

FIRST_JUMPS = 32
FIRST_REACH = 8.0
SMALL_REGION = 2000  # Below this, the calls cost more than the states do.
CROWDED = 1.5  # A larger region than this, for its likely part, calls for shorter steps.
ESCAPED = 0.01  # A leak of this much is more than a tail.
MAX_RISE = 300  # The most that the logarithm of a probability is forecast to rise in a step.


class Steering:
    """What is remembered from step to step in order to plan the next one."""

    def __init__(self, region: Region, unit: Fraction, horizon: Fraction, meter: Meter) -> None:
        self.unit, self.meter = unit, meter
        self.length = horizon  # Of the next step.
        if len(region.exits.sources):
            self.length = self.rounded(FIRST_JUMPS / Fraction(region.top_rate))
        # For each channel, the jumps over which the law's edge is thought to fall by a POINT.
        self.reach = np.full(len(region.changes), FIRST_REACH)
        self.crowding = 1.0  # The size of the region over that of its likely part.
        self.squared = False  # Whether the last step was by squaring.
        self.short_rates: list[float] = []  # The top rate in each such step that stopped short.
        self.escaped = False  # Whether they are losing the law itself, and not just its tails.

    def rounded(self, length: Fraction) -> Fraction:
        """A length near this one, such that all the times stay multiples of a large unit."""
        return self.unit * Fraction(2) ** (binary_order(length / self.unit) - 1)

    def squaring_tries(self, region: Region, left: Fraction) -> float:
        """How many times the cost of squaring this region it may take to reach the horizon."""
        if not len(region.exits.sources):
            return 1
        # Each shortfall makes another likelier, and so do rates that climb as the region grows.
        tries = min((1 + len(self.short_rates)) ** 2, 2 + 2 * rough(left / self.length))
        return 2 * tries * (region.top_rate / min([region.top_rate, *self.short_rates]))

    def learn(self, region: Region, step: Step, advance: Fraction, used: float | None) -> None:
        """`used` is the share of its allowance that the step leaked, or None if it fell short."""
        by_channel = np.bincount(region.exits.channels, _shares(step), len(self.reach))
        jumps = region.top_rate * rough(self.length)
        crowding = self.crowding / CROWDED if len(region) > SMALL_REGION else 0
        short = self.squared and used is None
        self.escaped = short and (self.escaped or step.leaks[-1].max() > ESCAPED)
        if short:
            self.short_rates.append(region.top_rate)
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
        if self.squared and advance:
            self.length = self.rounded(2 * advance)
        np.clip(self.reach, 1, 1e6, out=self.reach)

    def widened(self, region: Region, step: Step, left: Fraction) -> Region:
        """The region for another try at a step, grown where that leaked most."""
        shares = _shares(step)
        return self._grown(region, 1 + np.log(shares / shares.max(initial=0)) / POINT / 2, left)

    def moved(self, region: Region, law: Floats, allowed: float, left: Fraction) -> Region:
        """The states that carry a flow worth having, and a margin where that flow is rising."""
        duration, likeliest = self._outlook(left), law.max(axis=1)
        with np.errstate(over="ignore"):
            visits = likeliest * (1 + np.minimum(region.totals * duration, 1e100))
        threshold = allowed / 10
        while law[visits < threshold].sum(axis=0).max() > allowed / 4:
            threshold /= 4
        likely = visits >= threshold
        core = region if likely.all() else region.subset(likely)
        edge = np.flatnonzero(likely)[core.exits.sources]
        with np.errstate(over="ignore"):
            rise = region.drift(likeliest)[edge] / likeliest[edge] * duration
        flows = np.log(likeliest[edge] / threshold) + np.log(core.exits.rates) + math.log(duration)
        rise = rise.clip(0, POINT if self.squared else MAX_RISE)
        grown = self._grown(core, 1 + (flows + rise) / POINT, left)
        self.crowding = len(grown) / len(core)
        return grown

    def _outlook(self, left: Fraction) -> float:
        """How long the next region should last."""
        return rough(left if self.squared else min(self.length, left)) or math.ulp(0)

    def _grown(self, region: Region, scores: Floats, left: Fraction) -> Region:
        # The cost of squaring goes as the cube of the size, so its regions grow with care.
        if self.escaped:
            return grow(
                region, scores, np.ones_like(self.reach), None, 32 + len(region), self.meter
            )
        room = 32 + len(region) // 2 if self.squared else 500 + 2 * len(region)
        reach = 3 * self.reach if self.squared else self.reach  # A second try is dear.
        return grow(region, scores, reach, self._outlook(left), room, self.meter)


def _shares(step: Step) -> Floats:
    outflow = step.outflow + 1e-300
    return np.asarray(outflow / outflow.sum())
