"""Pools: sums of counts that let many channels share one term (partial propensities).

If channels have the rates k₁HX₁, k₂HX₂, … and each k is a whole multiple m of one unit, their total
is unit × H × (m₁X₁ + m₂X₂ + …). The sum is a pool. It is a whole number, so the kernel can keep it
up to date exactly, and a change in H, a hub that many channels read, then costs only one term.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ssaref.analysis.structure import rational_gcd
from ssaref.array_types import Flags, Floats, Integers
from ssaref.fast.compiler.kernel_tables import in_scale_range
from ssaref.fast.kernel.fine_clock import as_pair

MAX_COMPARED_SCALES = 2000  # If there are more, only equal scales share a unit.
UNITS_TRIED = 3


class Units(NamedTuple):
    """Each scale as a whole multiple of a unit. The scales themselves are the first units."""

    unit: Integers  # For each scale, an index into `values`.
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
        unit,
        multiple,
        np.array(list(map(as_pair, scales + units))).reshape(-1, 2),
        most_multiple > 0,
    )


class Terms(NamedTuple):
    """Each term is a unit times two rows. Each share adds a multiple of a count to a pool."""

    channel: Integers  # The first of each term's channels.
    hub: Integers
    factor: Integers  # A pool, or the count of a term that has one channel.
    unit: Integers
    pools: int
    share_pool: Integers  # The shares are in order of count.
    share_count: Integers
    share_multiple: Floats


class Pooling:
    """Some channels' rates, each as a hub times a count (or 1) that may join a pool."""

    def __init__(self, hub: Integers, count: Integers, scale: Integers, units: Units) -> None:
        self.hub, self.count, self.scale, self.units = hub, count, scale, units
        kinds = hub * len(units.values) + units.unit[scale]
        self._order = np.argsort(kinds, kind="stable")
        self._is_new_kind = _rises(kinds[self._order])

    def effort(self, bundle: Integers, activity: Floats) -> tuple[int, float]:
        """The number of terms, and about how many pools an event changes.

        `activity` is the share of events that change each row.
        """
        opens = self._is_new_kind | _rises(bundle[self._order])
        return int(np.count_nonzero(opens)), float(activity[self.count[self._order[~opens]]].sum())

    def terms(self, bundle: Integers, first_pool: int) -> Terms:
        """The terms in order of bundle, given each channel's bundle and the first free row."""
        order = self._order
        opens = self._is_new_kind | _rises(bundle[order])
        term, leader = np.cumsum(opens) - 1, order[opens]
        is_pooled = np.bincount(term) > 1
        pool = first_pool + np.cumsum(is_pooled) - 1
        second = np.where(is_pooled, pool, self.count[leader])
        unit = np.where(is_pooled, self.units.unit[self.scale[leader]], self.scale[leader])

        members, end = order[is_pooled[term]], first_pool + int(is_pooled.sum())
        keys = self.count[members] * end + pool[term[is_pooled[term]]]
        keys, share = np.unique(keys, return_inverse=True)
        multiples = np.bincount(share, self.units.multiple[self.scale[members]])
        by_channel = np.argsort(leader)
        channel, second, unit = leader[by_channel], second[by_channel], unit[by_channel]
        shares = keys % end, keys // end, multiples.astype(float)
        return Terms(channel, self.hub[channel], second, unit, end - first_pool, *shares)


def _rises(numbers: Integers) -> Flags:
    """Where a number is the first, or is above the one before."""
    rises = np.ones(len(numbers), bool)
    rises[1:] = numbers[1:] > numbers[:-1]
    return rises
