"""Solving a Markov chain's linear equations by an elimination in which nothing cancels.

Ordinary elimination finds a pivot as a difference, and so loses a slow rate beside a fast one.
Grassmann, Taksar and Heyman's method finds it as the sum of the rates out of the state.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg, sparse

from ssaref.array_types import Flags, Floats
from ssaref.master.limits import CALL_WORK

FEWEST_APART = 24  # With fewer states to eliminate at once, the rest is treated as a full matrix.
_GOLDEN = 0.6180339887


def chain_solver(rates: Any, losses: Floats) -> tuple[Callable[[Floats], Floats], float, float]:
    """What solves (D − R)x = b, the work of making it, and the work of one solve.

    R is a sparse matrix of rates, target by source, whose diagonal is ignored. D has each state's
    total rate, which includes its positive rate of loss.
    """
    rates, size = sparse.csr_array(sparse.triu(rates, 1) + sparse.tril(rates, -1)), len(losses)
    apart = _apart(rates)
    if not FEWEST_APART <= apart.sum() < size:
        matrix = np.asfortranarray(-np.vstack([rates.toarray(), losses]))
        _factorise(matrix)
        factors = np.asfortranarray(matrix[:-1]), np.arange(size, dtype=np.int32)
        work = size**3 / 60 + 50 * size**2 + 30 * CALL_WORK * size
        return partial(linalg.lu_solve, factors, check_finite=False), work, size**2 / 2

    gone, kept = np.flatnonzero(apart), np.flatnonzero(~apart)
    pivots = (losses + rates.sum(axis=0))[gone]
    entering, leaving = rates[gone][:, kept], sparse.csr_array(rates[kept][:, gone] / pivots)
    inner, work, solve_work = chain_solver(
        rates[kept][:, kept] + leaving @ entering, losses[kept] + losses[gone] / pivots @ entering
    )

    def solve(given: Floats) -> Floats:
        found = np.empty(size)
        found[kept] = rest = inner(given[kept] + leaving @ given[gone])
        found[gone] = (given[gone] + entering @ rest) / pivots
        return found

    return solve, work + 100 * rates.nnz + 1000 * CALL_WORK, solve_work + 20 * CALL_WORK


def _apart(rates: Any) -> Flags:
    """The states with fewer neighbours than each of their neighbours has. No two are adjacent."""
    states, neighbours = (rates + rates.T).nonzero()
    size = rates.shape[0]
    ranks = np.bincount(states, minlength=size) + np.arange(size) * _GOLDEN % 1  # No two tie.
    return np.asarray(np.bincount(states[ranks[states] > ranks[neighbours]], minlength=size) == 0)


def _factorise(matrix: Floats) -> None:
    """Make LU factors in place, of a tall matrix whose columns sum to 0. The diagonal is unread."""
    if not (half := matrix.shape[1] // 2):
        matrix[0] = -matrix[1:].sum()
        matrix[1:] /= matrix[0]
        return
    left, right = matrix[:, :half], matrix[:, half:]
    _factorise(left)
    right[:half] = linalg.solve_triangular(
        left[:half], right[:half], lower=True, unit_diagonal=True, check_finite=False
    )
    right[half:] -= (right[:half].T @ left[half:].T).T  # In the matrix's own order in memory.
    _factorise(right[half:])
