"""A search, by linear programming, for weights whose sum of counts grows slowly.

It only proposes them. `drift.py` verifies each proposal exactly, so nothing here is trusted.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from ssaref.analysis.domains.doubles import finite_double
from ssaref.analysis.domains.envelopes import degree
from ssaref.core.model import Amounts
from ssaref.master.drift import CountNorms

# The slopes c that are tried, as multiples of 1/horizon.
SLOPES = [-(16.0**k) for k in range(12, -1, -1)] + [0.0] + [2.0**k for k in range(9)]
MAX_NODES = 200  # Of the search for whole weights.
SOLVE_OPERATIONS = 500  # The cost of one linear program, besides its coefficients.

Row = defaultdict[int, float]  # A coefficient by unknown. The row's sum must be at most 0.


def proposed_weights(norms: CountNorms, target: int, loose: set[int]) -> Iterator[Amounts]:
    """Whole weights that include the target. Each term of the drift in a loose count is checked."""
    for trust_brakes in (False, True):
        rows, slopes, unknowns = _constraints(norms, loose, trust_brakes)
        low, high = 0, len(SLOPES)
        while low < high:  # Find the least slope that can be met.
            middle = (low + high) // 2
            met = _solve(norms, rows, slopes, SLOPES[middle], unknowns, target, False)
            low, high = (low, middle) if met else (middle + 1, high)
        # At the least slope there may be no room for whole weights.
        for slope in SLOPES[low : low + 2]:
            if weights := _solve(norms, rows, slopes, slope, unknowns, target, True):
                yield weights


def _constraints(
    norms: CountNorms, loose: set[int], trust_brakes: bool
) -> tuple[list[Row], dict[int, int], int]:
    """The rows; for each loose count, the row that gains the slope; and the number of unknowns.

    The unknowns are the weights, each channel's step up and step down, and some slacks.
    """
    region, model = norms.region, norms.model
    rows, unknowns = list[Row](), len(model.species)
    terms: defaultdict[Amounts, Row] = defaultdict(lambda: defaultdict(float))
    for channel in norms.channels:
        up, down, unknowns = unknowns, unknowns + 1, unknowns + 2
        step = {i: float(region.step(i, amount)) for i, amount in model.channels[channel].change}
        rows.append(defaultdict(float, step | {up: -1.0, down: 1.0}))
        below, above = region.rate(channel)
        if above is None:
            rows.append(defaultdict(float, {up: 1.0}))
        for unknown, sign, rate in ((up, 1, above or {}), (down, -1, below)):
            for key, value in rate.items():
                terms[key][unknown] += sign * finite_double(value * norms.horizon)
    braked = {
        (*key[:place], (index, lower), *key[place + 1 :])
        for key in (terms if trust_brakes else ())
        for place, (index, order) in enumerate(key)
        for lower in range(1, order)
    }
    slopes = {}
    for level in range(int(max(map(degree, terms), default=0)), 0, -1):
        for key in [key for key in terms if degree(key) == level and key not in braked]:
            if loose.isdisjoint(dict(key)):
                continue
            largest, place = min((region.largest(i), place) for place, (i, _) in enumerate(key))
            if level == 1:
                slopes[key[0][0]] = len(rows)
            elif largest < 2**20:  # The term may stay, if one of lower degree pays for it.
                terms[key][unknowns] = -1
                terms[key[:place] + key[place + 1 :]][unknowns] = float(largest) ** key[place][1]
                unknowns += 1
            rows.append(terms[key])
    return rows, slopes, unknowns


def _solve(
    norms: CountNorms,
    rows: list[Row],
    slopes: dict[int, int],
    slope: float,
    unknowns: int,
    target: int,
    whole: bool,
) -> Amounts | None:
    from scipy import optimize, sparse  # Slow to import, and most models never get here.

    entries = [(at, *entry) for at, row in enumerate(rows) for entry in row.items()]
    entries += [(at, index, -slope) for index, at in slopes.items()]
    norms.meter.spend(SOLVE_OPERATIONS + len(entries))
    table = np.array(entries).reshape(-1, 3)
    places, columns = table[:, :2].T.astype(np.int32)
    scales = np.full(len(rows), 1e-300)
    np.maximum.at(scales, places, np.abs(table[:, 2]))
    matrix: Any = sparse.csr_array(
        (table[:, 2] / scales[places], (places, columns)), shape=(len(rows), unknowns)
    )
    is_weight = np.arange(unknowns) < len(norms.model.species)
    result = optimize.milp(
        is_weight.astype(float),
        integrality=(is_weight & whole).astype(int),
        bounds=optimize.Bounds((np.arange(unknowns) == target).astype(float), np.inf),
        constraints=optimize.LinearConstraint(matrix, ub=0),
        options={"node_limit": MAX_NODES},
    )
    if result.x is None:
        return None
    weights = map(round, result.x[is_weight].tolist())
    return tuple((index, weight) for index, weight in enumerate(weights) if weight > 0)
