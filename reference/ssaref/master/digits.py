"""The law to any number of digits, by one step of squaring for each epoch. [implements CME-6]"""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from mpmath import MPContext

from ssaref.analysis.work import WorkMeter
from ssaref.array_types import Integers
from ssaref.master.distributions import Numbers, Segment
from ssaref.master.dynamics import Landings
from ssaref.master.expansion import MAX_ROUNDS, explore
from ssaref.master.limits import MAX_BYTES, TooLargeError
from ssaref.master.projections import Projection
from ssaref.master.squaring import Squaring
from ssaref.master.timeline import Solution

NUMBER_BYTES = 300  # An mpmath number and an int, apart from their digits.


class ToDigits(Solution):
    """A law within 10^−digits. It is held in fractions, and given as mpmath numbers.

    Each probability is a lower bound, so the error is what is missing from their sum.
    """

    def __init__(self, start: Integers, horizon: Fraction, meter: WorkMeter, digits: int) -> None:
        super().__init__(start, horizon, meter)
        self.digits, self.law = digits, np.array([[Fraction(1)]])
        self._context = MPContext()  # mpmath's global precision belongs to the caller.
        self._context.prec = 1

    def merged(self, landings: Landings, places: Integers, size: int) -> Numbers:
        law = np.zeros((size, 1), object)
        np.add.at(law, places, self.law[landings.sources] * landings.chances[:, None])
        return law

    def segments(self, space: Projection, times: Sequence[Fraction]) -> Iterator[Segment]:
        """States are added until little enough leaks."""
        # Epoch k, from 1, may lose 1/(k(k + 1)) of what is allowed. These shares sum to 1.
        parts = 1 if space.model.is_plain else (self.epochs + 1) * (self.epochs + 2)
        scale, durations = parts * 10**self.digits, [time - self.time for time in times]
        while True:
            plan = Squaring(space, durations, scale.bit_length() + 8)
            bits, one = plan.form.bits, 2**plan.form.bits
            size = len(times) * len(space) * (NUMBER_BYTES + bits // 3)
            if size > MAX_BYTES or not self.meter.affords(plan.work(1)):
                raise TooLargeError(
                    f"the model is too large for {self.digits} digits: {len(space):,} states or "
                    "more would take more memory than the limit, or more than "
                    f"{self.meter.limit:.3g} operations"
                )
            self.meter.spent += plan.work(1)
            initial = np.zeros((1, plan.form.limbs, len(space)))
            for place, chance in zip(space.places(self.states), self.law[:, 0], strict=True):
                initial[0, :, place] = plan.form.split(int(chance * one))
            units = plan.form.to_units(plan.run(initial)[0])
            if 2 * (self.law.sum() * one - units.sum(axis=1).min()) * scale <= one:
                break
            space = explore(space, max(16, len(space) // 2), self.meter, MAX_ROUNDS)
        self.time, self.states = times[-1], space.states
        self.law = units[-1, :, None] * Fraction(1, one)
        yield self._segment(units, bits)

    def present(self) -> Segment:
        bits = max((10**self.digits * len(self.law)).bit_length() + 8, self._context.prec)
        return self._segment(self.law.T * 2**bits // 1, bits)

    def _segment(self, units: Numbers, bits: int) -> Segment:
        """Laws on the present states, by time, in units of 2^−bits."""
        self._context.prec = max(self._context.prec, bits + 1)
        exactly = np.frompyfunc(lambda whole: self._context.ldexp(whole, -bits), 1, 1)
        errors = exactly(2**bits - units.sum(axis=1))[:, None]
        slack = np.stack([0 * errors, errors], axis=1)
        return Segment(self.states, exactly(units)[:, :, None], errors, slack)
