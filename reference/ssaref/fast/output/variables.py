"""A block's variables, each the double nearest to its exact value. [implements ENS-4]"""

from dataclasses import replace
from fractions import Fraction
from math import lcm, nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Floats
from ssaref.core.errors import LimitError, located
from ssaref.core.model.expressions import TIME, Expression, species_in, symbols_in
from ssaref.core.model.polynomials import linear_form
from ssaref.fast.blocks import Job, RunBlock

_EXACT = 2**53  # Doubles hold every integer up to this.


def with_variables(job: Job, block: RunBlock) -> RunBlock:
    """The block with the job's variables after its counts, and NaN where one is undefined."""
    if not job.has_variables:
        return block
    counts, known = block.counts, ~block.gaps()
    largest = max(int(counts.max(initial=0)), -int(counts.min(initial=0)))
    variables = np.full((*known.shape, len(job.model.variables)), nan)
    for column, (name, formula) in enumerate(job.model.variables):
        with located(f"{job.model.source}: the variable {name}"):
            if (sums := _weighted_sums(formula, counts, largest)) is not None:
                variables[..., column] = sums
            else:
                variables[known, column] = _evaluated(job, block, formula)
    kind = float if largest <= _EXACT else object
    return replace(
        block, counts=np.concatenate([counts, variables], axis=2, dtype=kind, casting="unsafe")
    )


def _weighted_sums(formula: Expression, counts: NDArray[Any], largest: int) -> Floats | None:
    """A sum of counts, such as a group, where integers keep it exact until one last division."""
    if (terms := linear_form(formula)) is None or counts.dtype == object:
        return None
    divisor = lcm(*(weight.denominator for weight in terms.values()))
    weights = {key: int(weight * divisor) for key, weight in terms.items()}
    if max(divisor, sum(map(abs, weights.values())) * max(largest, 1)) > _EXACT:
        return None
    constant = weights.pop((), 0)
    sums = counts[..., [index for (index,) in weights]] @ np.array([*weights.values()], np.int64)
    return np.asarray((sums + constant) / divisor)


def _evaluated(job: Job, block: RunBlock, formula: Expression) -> Floats:
    """The exact engine's value at each known point, found once for points that look alike to it."""
    model, symbols = job.model, symbols_in(formula)
    runs, points = np.nonzero(~block.gaps())
    read = [block.counts[runs, points, index] for index in sorted(species_in(formula))]
    rows = np.zeros_like(runs) if block.value_indices is None else block.value_indices[runs, points]
    read += [points] * (TIME in symbols) + [rows] * bool(symbols - {TIME})
    kinds = np.zeros_like(runs)  # Points are of one kind if they agree in all that is read so far.
    for column in read:
        distinct, places = np.unique(column, return_inverse=True)
        kinds = np.unique(kinds * len(distinct) + places, return_inverse=True)[1]
    results = []
    for first in np.unique(kinds, return_index=True)[1].tolist():
        state = tuple(block.counts[runs[first], points[first]].tolist())
        values = block.values[rows[first]] if block.values else ()
        try:
            value = model.value(formula, state, values, job.times[points[first]])
        except ArithmeticError:
            results.append(nan)
            continue
        if max(value, -value) > 10**308:
            raise LimitError("passes the limit of 1e308 for a variable in an ensemble")
        results.append(float(Fraction(value)))
    return np.array(results)[kinds]
