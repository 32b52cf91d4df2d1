"""Step 1 in binary64: the rates of every lane, and their running sums. [STEP-1]"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.fast.intervals import execute
from ssaref.fast.packs import (
    Pack,
    everywhere,
    fma,
    inlined,
    lanes_of,
    load,
    lowest_bit,
    store,
    where,
)
from ssaref.fast.plans import Plan

Sheet = NDArray[np.float64]

# An interval settles a rate if it is not negative and is narrow, relatively or absolutely.
RELATIVE_WIDTH = 2.0**-36
LEAST_RATE = 2.0**-700
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Memo(NamedTuple):
    """Rates that the exact engine has supplied, in a hash table that is never over half full."""

    keys: NDArray[np.int64]  # The channel from 1 (or 0 in a free slot), then the counts read.
    intervals: NDArray[np.float64]
    missing: NDArray[np.int64]  # The formula, lane and free slot of a rate that is wanted.


@inlined
def _recall(plan: Plan, sheet: Sheet, memo: Memo, index: int, lane: int) -> bool:
    """Put a lane's exact rate in its formula's result, or say that it is missing."""
    formula = plan.formulas[index]
    start, count = formula.reads, formula.reads_end - formula.reads
    digest = np.uint64(index + 1) * HASH_MULTIPLIER
    for place in range(count):
        digest = (
            digest + np.uint64(np.int64(sheet[plan.reads[start + place], lane]))
        ) * HASH_MULTIPLIER
    slot = np.int64(digest >> np.uint64(33)) & (len(memo.keys) - 1)
    while memo.keys[slot, 0]:
        found = memo.keys[slot, 0] == formula.channel + 1
        for place in range(count):
            found &= memo.keys[slot, place + 1] == sheet[plan.reads[start + place], lane]
        if found:
            sheet[formula.result, lane] = memo.intervals[slot, 0]
            sheet[formula.result + 1, lane] = memo.intervals[slot, 1]
            return True
        slot = (slot + 1) & (len(memo.keys) - 1)
    memo.missing[0], memo.missing[1], memo.missing[2] = index, lane, slot
    return False


@inlined
def _settle(plan: Plan, sheet: Sheet, memo: Memo, index: int, active: int) -> bool:
    """Leave a narrow interval in a formula's result. Its top is 0 only for a true 0. [IN-3]"""
    formula = plan.formulas[index]
    low, high = load(sheet, formula.low), load(sheet, formula.high)
    narrow = (low >= 0.0) & (high - low <= fma(low, RELATIVE_WIDTH, LEAST_RATE))
    store(sheet, formula.result, low)
    store(sheet, formula.result + 1, where((high > 0.0) & (high < LEAST_RATE), LEAST_RATE, high))
    unsettled = active & ~lanes_of(narrow)
    while unsettled:
        if not _recall(plan, sheet, memo, index, lowest_bit(unsettled)):
            return False
        unsettled &= unsettled - 1
    return True


@inlined
def _factors(sheet: Sheet, entry: Any) -> Pack:
    return load(sheet, entry.a) * (load(sheet, entry.b) - entry.less)


@inlined
def update_group(plan: Plan, sheet: Sheet, memo: Memo, group: int, active: int) -> int:
    """Work out one group afresh. Return the lanes that may break a bound, or −1 for a miss."""
    start, end = plan.groups[group], plan.groups[group + 1]
    for index in range(start.instructions, end.instructions):
        execute(plan.instructions[index], sheet)
    spread = everywhere(0.0)
    for index in range(start.formulas, end.formulas):
        if not _settle(plan, sheet, memo, index, active):
            return -1
        formula = plan.formulas[index]
        width = load(sheet, formula.result + 1) - load(sheet, formula.result)
        spread = fma(width, formula.scale, spread)
    store(sheet, plan.spreads + group, spread)
    for index in range(start.products, end.products):
        store(sheet, plan.products[index].result, _factors(sheet, plan.products[index]))

    total = everywhere(0.0)
    for channel in range(group * plan.group_size, (group + 1) * plan.group_size):
        rate = plan.rates[np.uint64(channel)]
        total = total + _factors(sheet, rate) * rate.scale
        store(sheet, plan.sums + channel, total)

    suspects = 0
    for index in range(start.guards, end.guards):  # [IN-4]
        guard = plan.guards[index]
        at_bound = load(sheet, guard.count) * guard.sign > guard.limit
        suspects |= lanes_of(at_bound & (_factors(sheet, plan.rates[guard.channel]) > 0.0))
    return suspects


@inlined
def add_groups(plan: Plan, sheet: Sheet) -> tuple[Pack, Pack]:
    """The total rate, and the most by which the intervals' widths make it too large."""
    total, spread = everywhere(0.0), everywhere(0.0)
    for group in range(len(plan.groups) - 1):
        total = total + load(sheet, plan.sums + (group + 1) * plan.group_size - 1)
        spread = spread + load(sheet, plan.spreads + group)
        store(sheet, plan.marks + group + 1, total)
    return total, spread
