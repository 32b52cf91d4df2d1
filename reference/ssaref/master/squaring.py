"""The law on a small projection by scaling and squaring, which stays quick on stiff models.

Rates are exact, no number is negative and every rounding is down. So each probability is a lower
bound, and the whole error is what is missing from their sum. [implements CME-1, CME-6]
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ssaref.analysis.domains.doubles import HIGHER_ORDER, UNIT
from ssaref.analysis.structure import rational_gcd
from ssaref.array_types import Floats
from ssaref.core.exact.rationals import Rational
from ssaref.master.fixed_point import FixedPoint
from ssaref.master.limits import CALL_WORK, MAX_BYTES
from ssaref.master.projections import Projection
from ssaref.master.uniformisation import StepResult

UNDERFLOW = 1e-250  # More than all that a conversion to doubles can lose to it.


def binary_order(number: Fraction) -> int:
    """An n such that the number is under 2^n. It is at most 2 more than the least such n."""
    return number.numerator.bit_length() - number.denominator.bit_length() + 1


class Squaring:
    """A way to reach some durations with an error of about 2^−bits.

    A tick is a short time that divides them all. Its transition matrix is squared repeatedly.
    """

    def __init__(self, space: Projection, durations: Sequence[Fraction], bits: int) -> None:
        self.space, unit = space, rational_gcd(durations)
        # A tick has at most 2^−halvings expected jumps, which balances terms against squarings.
        self.halvings = math.isqrt(bits) + 2
        splits = max(0, binary_order(Fraction(space.top_rate) * unit) + self.halvings)
        self.tick = unit / 2**splits
        self.ticks = [int(duration / unit) << splits for duration in durations]
        self.squarings = self.ticks[-1].bit_length()
        bits += self.squarings
        self.terms = bits // self.halvings + 1
        self.form = FixedPoint.holding(bits + 2 * len(space).bit_length() + 10, len(space))

    def work(self, starts: int) -> float:
        """The work that it would take, which is infinite if it would not fit in memory."""
        size, limbs, rows = len(self.space), self.form.limbs, starts * len(self.ticks)
        if 8 * limbs * size * (5 * size + 4 * rows) > MAX_BYTES:
            return math.inf
        products = self.squarings + self.terms
        applied = starts * sum(ticks.bit_count() for ticks in self.ticks)
        row_work = limbs * size * ((limbs + 1) * size / 30 + 15)
        exact_work = 10 * CALL_WORK * len(self.space.jumps.sources)
        call_work = products * limbs * 12 * CALL_WORK
        return (products * size + applied) * row_work + call_work + exact_work

    def run(self, initial: Floats) -> tuple[Floats, Floats]:
        """The laws, a row for each duration and start, and each exit's outflow.

        They are in fixed point, and so is `initial`, which has a row for each start.
        """
        form, starts = self.form, len(initial)
        laws = np.tile(initial, (len(self.ticks), 1, 1))
        power, mass = self._one_tick(), form.to_floats(initial).sum(axis=0)
        visits = mass.copy()
        for bit in range(self.squarings):
            if bit:
                power = form.multiply(power, power)
            rows = np.repeat([bool(ticks >> bit & 1) for ticks in self.ticks], starts)
            if rows.any():
                laws[rows] = form.multiply(laws[rows], power)
            if len(self.space.exits.sources):
                visits = visits / 2 + mass @ form.to_floats(power)  # The time spent in each state.
        return laws, visits[self.space.exits.sources] * self.space.exits.rates

    def step(self, initial: Floats) -> StepResult:
        """The laws as doubles."""
        form, (size, starts) = self.form, initial.shape
        laws, outflow = self.run(fixed := form.from_floats(initial.T))
        before = form.to_units(fixed.sum(axis=2)) + size
        after = form.to_units(laws.sum(axis=2)).reshape(-1, starts)
        rounding = np.full(len(self.ticks), HIGHER_ORDER * (form.limbs + 1) * UNIT)
        return StepResult(
            form.to_floats(laws).reshape(-1, starts, size).swapaxes(1, 2),
            ((before - after) / 2**form.bits).astype(np.float64) * (1 + 4 * UNIT),
            rounding,
            rounding,
            UNDERFLOW,
            outflow,
            self.work(starts),
        )

    def _one_tick(self) -> Floats:
        """A tick's transition matrix: the start of the uniformisation series, by Horner's rule."""
        form, diagonal = self.form, np.arange(len(self.space))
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
        space, form = self.space, self.form
        rates: dict[tuple[int, int], Rational] = {(k, k): 1 / scale for k in range(len(space))}
        for (source, target), rate in space.exact_jumps().items():
            rates[source, source] -= rate
            if target >= 0:
                rates[source, target] = rate
        matrix, units = np.zeros((len(space), form.limbs, len(space))), scale * 2**form.bits
        for (source, target), rate in rates.items():
            matrix[source, :, target] = form.split(int(rate * units))
        return matrix
