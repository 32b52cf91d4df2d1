"""Pools: sums of counts that let many channels share one term (partial propensities).

If channels have the rates k₁HX₁, k₂HX₂, … and each k is a whole multiple m of one unit, their total
is unit × H × (m₁X₁ + m₂X₂ + …). The sum is a pool. It is a whole number, so the kernel can keep it
up to date exactly, and a change in H, a hub that many channels read, then costs only one term.
If several hubs multiply the same pool, as where a rule gave the channels, they are pooled too.
"""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.analysis.structure import rational_gcd
from ssaref.array_types import Flags, Floats, Integers
from ssaref.fast.compiler.kernel_tables import in_scale_range
from ssaref.fast.kernel.fine_clock import as_pair
from ssaref.fast.kernel.plan import SHARE

MAX_COMPARED_SCALES = 2000  # If there are more, only equal scales share a unit.
UNITS_TRIED = 3


class Units(NamedTuple):
    """Each scale as a whole multiple of a unit. The scales themselves are the first units."""

    unit: Integers  # For each of `values`, an index into it.
    multiple: Floats
    values: Floats  # A row for each unit: its nearest double, and the rest.
    may_pool: bool  # False if the counts are too large even for a plain sum.


def common_units(scales: list[Fraction], most_multiple: int) -> Units:
    """Gather the scales under few units, greedily from the smallest up."""
    unit, multiple = np.arange(len(scales)), np.ones(len(scales))
    units: list[Fraction] = []
    if most_multiple > 1 and len(scales) <= MAX_COMPARED_SCALES:
        positive = sorted((scale, index) for index, scale in enumerate(scales) if scale)
        for scale, index in positive:
            for place in range(max(len(units) - UNITS_TRIED, 0), len(units)):
                common = rational_gcd([units[place], scale])
                if scale <= common * most_multiple and in_scale_range(common):
                    units[place] = common
                    break
            else:
                place = len(units)
                units.append(scale)
            unit[index] = len(scales) + place
        for scale, index in positive:
            multiple[index] = scale / units[unit[index] - len(scales)]
    return Units(
        np.r_[unit, len(scales) + np.arange(len(units))],
        np.r_[multiple, np.ones(len(units))],
        np.array(list(map(as_pair, scales + units))).reshape(-1, 2),
        most_multiple > 0,
    )


class Terms(NamedTuple):
    """Each term is a scale times two rows, and stands for one or more channels of a bundle."""

    channel: Integers  # One of them.
    hub: Integers
    factor: Integers
    scale: Integers


class Pools:
    """The pools of a plan. Equal sums share a row."""

    def __init__(self, first_row: int) -> None:
        self._first_row = first_row
        self._rows: dict[bytes, int] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def row_of(self, shares: bytes) -> int:
        return self._rows.setdefault(shares, self._first_row + len(self._rows))

    def shares(self) -> NDArray[Any]:
        """Each adds a multiple of a count to a pool. They are in order of count."""
        shares = np.frombuffer(bytearray().join(self._rows), SHARE)
        sizes = [len(each) // SHARE.itemsize for each in self._rows]
        shares["pool"] = np.repeat(list(self._rows.values()), sizes)
        return shares[np.argsort(shares["count"], kind="stable")]


class Pooling:
    """Some channels' rates, each as a hub times a count (or 1) that may join a pool."""

    def __init__(self, rates: Terms, units: Units, pooled_hubs: Flags) -> None:
        """`pooled_hubs` marks the rows that may join a pool although they are hubs."""
        self.rates, self.units, self._pooled_hubs = rates, units, pooled_hubs
        kinds = rates.hub * len(units.values) + units.unit[rates.scale]
        self._order = np.argsort(kinds, kind="stable")
        self._is_new_kind = _changes(kinds[self._order])

    def effort(self, bundle: Integers, activity: Floats) -> tuple[int, float]:
        """The number of terms and about how many pools an event changes, if no hubs are pooled.

        `activity` is the share of events that change each row.
        """
        opens = self._is_new_kind | _changes(bundle[self._order])
        pooled = self.rates.factor[self._order[~opens]]
        return int(np.count_nonzero(opens)), float(activity[pooled].sum())

    def terms(self, bundle: Integers, pools: Pools) -> Terms:
        """The terms in order of bundle, given each channel's bundle."""
        if _changes(bundle).all():
            return self.rates
        channel, hub, factor, scale = _pool_factors(self.rates, bundle, self.units, pools)
        may_join = self._pooled_hubs[hub]
        swapped = np.where(may_join, (factor, hub), (hub, factor))
        terms = Terms(channel, swapped[0], swapped[1], scale)
        return _pool_factors(terms, bundle, self.units, pools, may_join)


def _pool_factors(
    terms: Terms, bundle: Integers, units: Units, pools: Pools, may_join: Flags | bool = True
) -> Terms:
    """Make one term of those that have the same bundle, hub and unit."""
    kinds = terms.hub * len(units.values) + units.unit[terms.scale]
    kinds = np.where(may_join, kinds, -1 - terms.channel)
    order = np.lexsort((terms.factor, kinds, bundle[terms.channel]))
    channel, hub, factor, scale = (column[order] for column in terms)
    opens = _changes(bundle[channel]) | _changes(kinds[order])
    is_pooled = ~np.r_[opens[1:], True][opens]

    starts = np.flatnonzero(opens | _changes(factor))  # A count has one share in a pool.
    shares = np.zeros(len(starts), SHARE)
    shares["count"] = factor[starts]
    shares["multiple"] = np.add.reduceat(units.multiple[scale], starts)
    ends, data = np.flatnonzero(np.r_[opens[starts], True]) * SHARE.itemsize, shares.tobytes()
    spans = zip(ends[:-1][is_pooled].tolist(), ends[1:][is_pooled].tolist(), strict=True)
    factor, scale = factor[opens], scale[opens]
    factor[is_pooled] = [pools.row_of(data[start:end]) for start, end in spans]
    return Terms(channel[opens], hub[opens], factor, np.where(is_pooled, units.unit[scale], scale))


def _changes(numbers: Integers) -> Flags:
    """Where a number is the first, or differs from the one before."""
    changes = np.ones(len(numbers), bool)
    changes[1:] = numbers[1:] != numbers[:-1]
    return changes
