"""The discrete chain that uniformisation steps through, and its powers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ssaref.master.limits import CALL_WORK
from ssaref.master.regions import Region

MAX_FULL_MATRIX = 128  # Up to here a full matrix is as quick as a sparse one.
MAX_DIAGONALS = 96


@dataclass(frozen=True)
class Chain:
    """`stride` steps on a region, each of which jumps with chance rate / top rate."""

    matrix: Any  # Target by source: a NumPy array or a CSR array.
    leaving: Any  # For each state, the chance of leaving the region.
    stride: int
    defect: float  # A bound on the summed errors of any column, in units of rounding.

    @cached_property
    def row_sizes(self) -> Any:
        if isinstance(self.matrix, np.ndarray):
            return np.count_nonzero(self.matrix, axis=1)
        return np.diff(self.matrix.indptr)

    @property
    def roundings(self) -> float:
        """A bound on the error of one product with a law, in units of rounding."""
        return self.defect + int(self.row_sizes.max())

    def work(self, columns: int) -> float:
        """The work of a product with so many laws."""
        if isinstance(self.matrix, np.ndarray):
            return self.matrix.size * columns / 8 + CALL_WORK
        return float(self.matrix.nnz + len(self.leaving)) * columns + 2.5 * CALL_WORK

    def squared(self) -> Chain:
        leaving = self.leaving + self.matrix.T @ self.leaving
        defect = self.defect + self.roundings
        return Chain(self.matrix @ self.matrix, leaving, 2 * self.stride, defect)

    def squaring_work(self) -> float:
        if isinstance(self.matrix, np.ndarray):
            return len(self.matrix) ** 3 / 10 + 30 * CALL_WORK
        return 10 * float(np.square(self.row_sizes, dtype=np.float64).sum()) + 300 * CALL_WORK

    def for_many_products(self) -> Any:
        """The matrix, stored by diagonals if it has few: their products use vector instructions."""
        if isinstance(self.matrix, np.ndarray):
            return self.matrix
        size = len(self.leaving)
        offsets = np.repeat(np.arange(size, 2 * size), self.row_sizes) - self.matrix.indices
        diagonals = np.count_nonzero(np.bincount(offsets))
        banded = diagonals <= MAX_DIAGONALS and diagonals * size <= 1.5 * self.matrix.nnz
        return self.matrix.todia() if banded else self.matrix


def one_step(region: Region, precision: type[Any]) -> Chain:
    size, jumps = len(region), region.jumps
    chances, inside = jumps.rates.astype(precision) / region.top_rate, jumps.targets >= 0
    staying, leaving = np.ones(size, precision), np.zeros(size, precision)
    np.subtract.at(staying, jumps.sources, chances)
    np.add.at(leaving, jumps.sources[~inside], chances[~inside])
    values = np.concatenate([staying, chances[inside]])
    rows = np.concatenate([np.arange(size), jumps.targets[inside]], dtype=np.int32)
    columns = np.concatenate([np.arange(size), jumps.sources[inside]], dtype=np.int32)
    matrix: Any
    if size <= (MAX_FULL_MATRIX if precision is np.float64 else 16):
        matrix = np.zeros((size, size), precision)
        np.add.at(matrix, (rows, columns), values)
    else:
        from scipy import sparse  # Slow to import, and many jobs never get here.

        matrix = sparse.csr_array((values, (rows, columns)), shape=(size, size))
    # A rounding for each subtraction from 1, and for each sum of channels that make the same jump.
    return Chain(matrix, leaving, 1, region.most_jumps[0] + region.most_alike - 1)
