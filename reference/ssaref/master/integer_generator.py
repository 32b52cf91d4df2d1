"""A projection's generator Q in fixed point, where its products are exact, and in doubles.

Linear solves are done in doubles and are never trusted: their callers bound the residuals.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Floats
from ssaref.master.limits import CALL_WORK
from ssaref.master.projections import Projection

Units = NDArray[np.object_]  # A vector in fixed point, as Python ints.
Solve = Callable[[NDArray[Any]], NDArray[Any]]

INTEGER_WORK = 90  # One operation on Python ints.
# Ordinary elimination loses the shift σ beside a top rate of more than 2^this × σ.
SPARSE_STIFFNESS = 40


class IntegerGenerator:
    """Time is measured in units of the `duration`. `spent` is the work so far."""

    def __init__(self, space: Projection, duration: Fraction, bits: int) -> None:
        from scipy import sparse  # Slow to import, and most jobs never get here.

        self.size, self.bits = len(space), bits
        entries, unit = {(state, state): 0 for state in range(self.size)}, duration * 2**bits
        self._exits = np.zeros(self.size)
        for (source, target), rate in space.exact_jumps().items():
            entries[source, source] -= (units := int(rate * unit))
            if target >= 0:
                entries[target, source] = units
            else:
                self._exits[source] = math.ldexp(units, -bits)
        places = sorted(entries)
        rows, self._columns = np.array(places).T
        self._rates = np.array([entries[place] for place in places], object)
        self._firsts = rows.searchsorted(np.arange(self.size))
        doubles = np.ldexp(self._rates.astype(np.float64), -bits)
        self.doubles: Any = sparse.csc_array((doubles, (rows, self._columns)))
        self.totals: Floats = -self.doubles.diagonal()
        self._identity: Any = sparse.eye_array(self.size, format="csc")
        self.product_work = product_work(space)
        self.spent = 10.0 * CALL_WORK * len(space.jumps.sources)

    def times(self, vector: Units) -> Units:
        """Q times a vector, exactly, with twice the bits."""
        self.spent += self.product_work
        return np.add.reduceat(self._rates * vector[self._columns], self._firsts)

    def norm(self, vector: NDArray[Any]) -> float:
        """The 1-norm of a vector that is in units of the last place."""
        return math.ldexp(np.abs(vector.astype(np.float64, copy=False)).sum(), -self.bits)

    def solver(self, shift: complex) -> Solve:
        """What solves (1 − Q/shift)x = b, roughly. The shift is positive or complex."""
        from scipy.sparse.linalg import splu

        from ssaref.master.elimination import chain_solver

        solve: Solve
        if isinstance(shift, complex) or self.totals.max() < 2**SPARSE_STIFFNESS * shift:
            matrix = self._identity - self.doubles / shift
            pivoting = 0.1 * isinstance(shift, complex)  # A positive shift keeps every pivot large.
            factors = splu(matrix, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=pivoting)
            solve, solve_work = factors.solve, 2.0 * factors.nnz
            work = factors.nnz * (50 + factors.nnz / self.size / 8) + 500 * CALL_WORK
        else:
            solve, work, solve_work = chain_solver(self.doubles / shift, 1 + self._exits / shift)
        self.spent += work

        def counted(vector: NDArray[Any]) -> NDArray[Any]:
            self.spent += solve_work + 10 * CALL_WORK
            return solve(vector)

        return counted


def product_work(space: Projection) -> float:
    """The work of an exact residual."""
    return INTEGER_WORK * (len(space.jumps.sources) + 5 * len(space)) + 40 * CALL_WORK


def whole(values: Floats) -> tuple[Units, Floats]:
    """Doubles cut to whole numbers, to 62 bits of the largest: as ints, and as equal doubles."""
    shift = max(math.frexp(np.abs(values).max())[1] - 62, 0)
    digits = np.nan_to_num(np.ldexp(values, -shift), posinf=0, neginf=0).astype(np.int64)
    return np.asarray(digits.astype(object) << shift), np.ldexp(digits.astype(np.float64), shift)
