"""Step 1 in binary64: the rates of every lane, and their running sums. [implements STEP-1]"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.fast.compiler.kernel_tables import Plan
from ssaref.fast.kernel.jit import inlined, merged
from ssaref.fast.kernel.pack_intervals import execute
from ssaref.fast.kernel.packs import Pack, everywhere, fma, lanes_of, load, lowest_bit, store, where

Sheet = NDArray[np.float64]

# An interval settles a rate if it is not negative and is narrow, relatively or absolutely.
RELATIVE_WIDTH = 2.0**-36
LEAST_RATE = 2.0**-700
LEAST_TOTAL, MOST_TOTAL = 2.0**-400, 2.0**800  # Between these, a wait cannot under- or overflow.
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Memo(NamedTuple):
    """Rates that the exact engine has supplied, in a hash table that is never over half full."""

    keys: NDArray[np.int64]  # The channel from 1 (or 0 in a free slot), then the counts read.
    intervals: NDArray[np.float64]
    missing: NDArray[np.int64]  # The formula (or −1), lane and free slot of a wanted rate.


@inlined
def _recall(plan: Plan, sheet: Sheet, memo: Memo, index: int, lane: int) -> bool:
    """Put a lane's exact rate in its formula's result, or say that it is missing."""
    formula = plan.formulas[index]
    start, count = formula.reads, formula.reads_end - formula.reads
    digest = np.uint64(index + 1) * HASH_MULTIPLIER
    for place in range(count):
        word = np.uint64(np.int64(sheet[plan.reads[start + place], lane]))
        digest = (digest + word) * HASH_MULTIPLIER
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
    sheet[formula.result, lane] = sheet[formula.result + 1, lane] = 0.0
    return False


@merged
def _settle(plan: Plan, sheet: Sheet, memo: Memo, index: int, active: int) -> int:
    """Leave a narrow interval in a formula's result. Return the lanes that have none.
    [implements IN-3]

    The interval's top is 0 only for a true 0, and is otherwise too large to underflow when scaled.
    """
    formula = plan.formulas[index]
    low, high = load(sheet, formula.low), load(sheet, formula.high)
    narrow = (low >= 0.0) & (high - low <= fma(low, RELATIVE_WIDTH, LEAST_RATE))
    store(sheet, formula.result, low)
    store(sheet, formula.result + 1, where((high > 0.0) & (high < LEAST_RATE), LEAST_RATE, high))
    unsettled, missed = active & ~lanes_of(narrow), 0
    while unsettled:
        if not _recall(plan, sheet, memo, index, lowest_bit(unsettled)):
            missed |= 1 << lowest_bit(unsettled)
        unsettled &= unsettled - 1
    return missed


@inlined
def _factors(sheet: Sheet, entry: Any) -> Pack:
    return load(sheet, entry.a) * (load(sheet, entry.b) - entry.less)


@merged
def _update_group(
    plan: Plan, sheet: Sheet, memo: Memo, group: int, active: int
) -> tuple[Pack, Pack, int]:
    """As `update_rates`, for one group."""
    start, end = plan.groups[group], plan.groups[group + 1]
    total, spread, suspects = everywhere(0.0), everywhere(0.0), 0
    if start.instructions < end.instructions:
        execute(plan.instructions, start.instructions, end.instructions, sheet)
    for index in range(start.formulas, end.formulas):
        suspects |= _settle(plan, sheet, memo, index, active)
        formula = plan.formulas[index]
        width = load(sheet, formula.result + 1) - load(sheet, formula.result)
        spread = fma(width, formula.scale, spread)
    for index in range(start.products, end.products):
        store(sheet, plan.products[index].result, _factors(sheet, plan.products[index]))

    for channel in range(group * plan.group_size, (group + 1) * plan.group_size):
        rate = plan.rates[np.uint64(channel)]
        total = total + _factors(sheet, rate) * rate.scale
        store(sheet, plan.sums + channel, total)

    for index in range(start.guards, end.guards):  # [implements IN-4]
        guard = plan.guards[index]
        at_bound = load(sheet, guard.count) * guard.sign > guard.limit
        suspects |= lanes_of(at_bound & (_factors(sheet, plan.rates[guard.channel]) > 0.0))
    return total, spread, suspects


@inlined
def update_rates(
    plan: Plan, sheet: Sheet, memo: Memo, stale: int, active: int
) -> tuple[Pack, Pack, int]:
    """Work out the stale groups afresh. No sum is carried over by adding a difference to it.

    Return the total rate, the most by which the widths of intervals make it too large, and the
    suspect lanes: those with a missing rate, or in which a channel may cross a bound.
    """
    group_count, suspects = len(plan.groups) - 1, 0
    while stale:
        group = lowest_bit(stale)
        total, spread, lanes = _update_group(plan, sheet, memo, group, active)
        if group_count == 1:
            return total, spread, lanes
        store(sheet, plan.spreads + group, spread)
        stale, suspects = stale & stale - 1, suspects | lanes

    total, spread = everywhere(0.0), everywhere(0.0)
    for group in range(group_count):
        total = total + load(sheet, plan.sums + (group + 1) * plan.group_size - 1)
        spread = spread + load(sheet, plan.spreads + group)
        store(sheet, plan.marks + group + 1, total)
    return total, spread, suspects
