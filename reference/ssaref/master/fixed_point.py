"""Matrices of probabilities to any precision, always rounded down.

A matrix is an array of doubles, row by limb by column. Each limb is a whole number of a few bits,
few enough that a matrix product of limbs is exact, so BLAS does the long multiplication.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Floats


@dataclass(frozen=True)
class FixedPoint:
    """A format in which limb k, from 0, counts units of 2^−(k + 1)·width."""

    limbs: int
    width: int

    @classmethod
    def holding(cls, bits: int, size: int) -> "FixedPoint":
        """A format of at least so many bits, for products of matrices with `size` columns."""
        width = 26
        # A limb of a product sums limbs × size terms, and an operand's limb may be a sum of two.
        while (-(-bits // width) * size + 1) << (2 * width + 2) > 2**53:
            width -= 1
        return cls(-(-bits // width), width)

    @property
    def bits(self) -> int:
        return self.limbs * self.width

    def split(self, units: int) -> list[int]:
        """The limbs of a number from 0 to 1 that is given in units of the last place."""
        shifts = range(self.bits - self.width, -1, -self.width)
        limbs = [(units >> shift) % (1 << self.width) for shift in shifts]
        limbs[0] = units >> shifts[0]
        return limbs

    def from_floats(self, values: Floats) -> Floats:
        matrix = np.empty((len(values), self.limbs, values.shape[1]))
        for limb in range(self.limbs):
            values, matrix[:, limb] = np.modf(values * 2.0**self.width)
        return matrix

    def to_floats(self, matrix: Floats) -> Floats:
        """The entries, each within `limbs` roundings."""
        return np.ldexp(1.0, -self.width * np.arange(1, self.limbs + 1)) @ matrix

    def to_units(self, matrix: Floats) -> NDArray[np.object_]:
        """The entries exactly, as Python ints in units of the last place."""
        units: Any = 0
        for limb in matrix.astype(np.int64).swapaxes(0, 1):
            units = (units << self.width) + limb.astype(object)
        return np.asarray(units)

    def multiply(self, left: Floats, right: Floats) -> Floats:
        """The product, less the terms and the carries that fall below the last place."""
        size, base = len(right), 2.0**self.width
        wide = left.reshape(len(left), -1)
        tall = right.swapaxes(0, 1)[::-1].reshape(self.limbs * size, -1)
        product = np.empty((len(left), self.limbs, right.shape[2]))
        carry = np.floor(wide @ tall / base)
        for limb in range(self.limbs - 1, 0, -1):
            level = wide[:, : limb * size] @ tall[-limb * size :] + carry
            carry = np.floor(level / base)
            product[:, limb] = level - carry * base
        product[:, 0] = carry
        return product
