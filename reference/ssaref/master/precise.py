"""The law of a small model to any number of digits. [implements CME-6]"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from mpmath import MPContext

from ssaref.array_types import Integers
from ssaref.master.growth import MAX_ROUNDS, survey
from ssaref.master.limits import Meter, TooLargeError
from ssaref.master.regions import Region
from ssaref.master.squaring import Squaring
from ssaref.master.stepping import Piece


def precise_piece(
    region: Region, start: Integers, times: Sequence[Fraction], digits: int, meter: Meter
) -> Piece:
    """The laws within 10^−digits, as mpmath numbers, on ever more states until few enough leak."""
    bits = (10**digits).bit_length() + 8
    while True:
        plan = Squaring(region, times, bits)
        if not meter.affords(plan.work(1)):
            raise TooLargeError(
                f"the model is too large for {digits} digits: {len(region):,} states or more would "
                f"take more memory than the limit, or more than {meter.limit:.3g} operations"
            )
        meter.spent += plan.work(1)
        initial = np.zeros((len(region), 1))
        initial[region.places(start)] = 1
        units, one = plan.form.to_units(plan.run(initial)[0]), 2**plan.form.bits
        missing = one - units.sum(axis=1)
        if 2 * missing.max() * 10**digits <= one:
            break
        region = survey(region, max(16, len(region) // 2), meter, MAX_ROUNDS)
    context = MPContext()  # mpmath's global precision belongs to the caller.
    context.prec = plan.form.bits + 1
    exactly: Any = np.frompyfunc(lambda whole: context.ldexp(whole, -plan.form.bits), 1, 1)
    return Piece(region.states, exactly(units)[:, :, None], exactly(missing)[:, None])
