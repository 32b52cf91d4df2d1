"""The law on a small region by squaring its transition matrix, which stiffness barely slows.

Rates are exact, no number is negative and every rounding is down. So each probability is a lower
bound, and the whole error is what is missing from their sum. [implements CME-1, CME-6]
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ssaref.analysis.domains.estimates import SLACK, UNIT
from ssaref.array_types import Floats
from ssaref.core.exact.rationals import Rational
from ssaref.master.fixed_point import FixedPoint
from ssaref.master.limits import CALL_WORK, MAX_BYTES
from ssaref.master.regions import Region
from ssaref.master.series import Step


def common_unit(numbers: Sequence[Fraction]) -> Fraction:
    """The greatest number of which each is a whole multiple."""
    top = math.gcd(*(number.numerator for number in numbers))
    return Fraction(top, math.lcm(*{number.denominator for number in numbers}))


def binary_order(number: Fraction) -> int:
    """An n, at most 2 more than the least, such that the number is under 2^n."""
    return number.numerator.bit_length() - number.denominator.bit_length() + 1


class Squaring:
    """A plan to reach some durations, each a whole number of ticks, losing about 2^−bits."""

    def __init__(self, region: Region, durations: Sequence[Fraction], bits: int) -> None:
        self.region, unit = region, common_unit(durations)
        # A tick holds 2^−halvings jumps at most. This balances its series against the squarings.
        self.halvings = math.isqrt(bits) + 2
        splits = max(0, binary_order(Fraction(region.top_rate) * unit) + self.halvings)
        self.tick = unit / 2**splits
        self.ticks = [int(duration / unit) << splits for duration in durations]
        self.squarings = self.ticks[-1].bit_length()
        bits += self.squarings
        self.terms = bits // self.halvings + 1
        self.form = FixedPoint.holding(bits + 2 * len(region).bit_length() + 10, len(region))

    def work(self, starts: int) -> float:
        """The work that it would take, which is infinite if it would not fit in memory."""
        size, limbs, rows = len(self.region), self.form.limbs, starts * len(self.ticks)
        if 8 * limbs * size * (5 * size + 4 * rows) > MAX_BYTES:
            return math.inf
        products = self.squarings + self.terms
        applied = starts * sum(ticks.bit_count() for ticks in self.ticks)
        row_work = limbs * size * ((limbs + 1) * size / 30 + 15)
        exact_work = 10 * CALL_WORK * len(self.region.jumps.sources)
        return (
            (products * size + applied) * row_work + products * limbs * 12 * CALL_WORK + exact_work
        )

    def run(self, initial: Floats) -> tuple[Floats, Floats]:
        """The laws in fixed point, a row for each duration and start, and a guide to the exits."""
        form, starts = self.form, initial.shape[1]
        laws = np.tile(form.from_floats(initial.T), (len(self.ticks), 1, 1))
        power, mass = self._one_tick(), initial.sum(axis=1)
        stay = mass.copy()
        for bit in range(self.squarings):
            if bit:
                power = form.multiply(power, power)
            rows = np.repeat([bool(ticks >> bit & 1) for ticks in self.ticks], starts)
            if rows.any():
                laws[rows] = form.multiply(laws[rows], power)
            if len(self.region.exits.sources):
                stay = stay / 2 + mass @ form.to_floats(power)  # The time spent in each state.
        return laws, stay[self.region.exits.sources] * self.region.exits.rates

    def step(self, initial: Floats) -> Step:
        """The laws as doubles."""
        form, (size, starts) = self.form, initial.shape
        laws, outflow = self.run(initial)
        before = form.to_units(form.from_floats(initial.T).sum(axis=2)) + size
        after = form.to_units(laws.sum(axis=2)).reshape(-1, starts)
        return Step(
            form.to_floats(laws).reshape(-1, starts, size).swapaxes(1, 2),
            ((before - after) / 2**form.bits).astype(np.float64) * (1 + 4 * UNIT),
            np.full(len(self.ticks), SLACK * (form.limbs + 1) * UNIT),
            outflow,
            self.work(starts),
        )

    def _one_tick(self) -> Floats:
        """The start of the uniformisation series, by Horner's rule."""
        form, diagonal = self.form, np.arange(len(self.region))
        mean = Fraction(1, 2**self.halvings)
        terms = [mean**k / math.factorial(k) for k in range(self.terms + 1)]
        above_exp = sum(terms) + terms[-1] * mean  # The rest of the series is less than this.
        chain = self._chain(self.tick / mean)
        matrix = np.zeros_like(chain)
        for term in reversed(terms):
            matrix = form.multiply(matrix, chain)
            matrix[diagonal, :, diagonal] += form.split(int(term / above_exp * 2**form.bits))
        return matrix

    def _chain(self, scale: Fraction) -> Floats:
        """The discrete chain whose chances are the exact rates times `scale`."""
        region, form = self.region, self.form
        jumps, states = region.jumps, list(map(tuple, region.states.tolist()))
        rates: dict[tuple[int, int], Rational] = {(k, k): 1 / scale for k in range(len(region))}
        for source, channel, target in zip(
            jumps.sources.tolist(), jumps.channels.tolist(), jumps.targets.tolist(), strict=True
        ):
            rate = region.model.propensity(states[source], channel + 1)
            rates[source, source] -= rate
            if target >= 0:
                rates[source, target] = rates.get((source, target), 0) + rate
        matrix, units = np.zeros((len(region), form.limbs, len(region))), scale * 2**form.bits
        for (source, target), rate in rates.items():
            matrix[source, :, target] = form.split(int(rate * units))
        return matrix
