"""Step 1 in binary64: the rates of every lane, and their running sums. [implements STEP-1]"""

from typing import Any, NamedTuple

import numpy as np

from ssaref.array_types import Floats, Integers
from ssaref.fast.kernel.jit import inlined, inlined_early
from ssaref.fast.kernel.pack_intervals import execute
from ssaref.fast.kernel.packs import Pack, everywhere, fma, lanes_of, load, lowest_bit, store, where
from ssaref.fast.kernel.plan import KernelPlan

# An interval serves as a rate if it is not negative and is narrow, relatively or absolutely.
RELATIVE_WIDTH = 2.0**-36
MIN_RATE = 2.0**-700
MIN_TOTAL, MAX_TOTAL = 2.0**-400, 2.0**800  # Between these, a wait cannot under- or overflow.
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Memo(NamedTuple):
    """Rates that the exact engine has supplied, in a hash table that is at most half full."""

    keys: Integers  # The channel from 1 (or 0 in a free slot), then the counts read.
    intervals: Floats
    missing: Integers  # The formula (or −1), lane and free slot of a wanted rate.


@inlined
def _look_up(plan: KernelPlan, memory: Floats, memo: Memo, index: int, lane: int) -> bool:
    """Look up a lane's exact rate in the memo. If it is not there, note that and return False."""
    formula = plan.formulas[index]
    start, count = formula.reads, formula.reads_end - formula.reads
    digest = np.uint64(index + 1) * HASH_MULTIPLIER
    for place in range(count):
        word = np.uint64(np.int64(memory[plan.reads[start + place], lane]))
        digest = (digest + word) * HASH_MULTIPLIER
    slot = np.int64(digest >> np.uint64(33)) & (len(memo.keys) - 1)
    while memo.keys[slot, 0]:
        found = memo.keys[slot, 0] == formula.channel + 1
        for place in range(count):
            found &= memo.keys[slot, place + 1] == memory[plan.reads[start + place], lane]
        if found:
            memory[formula.result, lane] = memo.intervals[slot, 0]
            memory[formula.result + 1, lane] = memo.intervals[slot, 1]
            return True
        slot = (slot + 1) & (len(memo.keys) - 1)
    memo.missing[0], memo.missing[1], memo.missing[2] = index, lane, slot
    memory[formula.result, lane] = memory[formula.result + 1, lane] = 0.0
    return False


@inlined_early
def _narrow(plan: KernelPlan, memory: Floats, memo: Memo, index: int, active: int) -> int:
    """Store a narrow interval for a formula, and return the lanes that lack one. [implements IN-3]

    The interval's top is 0 only for a true 0, and is otherwise too large to underflow when scaled.
    """
    formula = plan.formulas[index]
    low, high = load(memory, formula.low), load(memory, formula.high)
    narrow = (low >= 0.0) & (high - low <= fma(low, RELATIVE_WIDTH, MIN_RATE))
    store(memory, formula.result, low)
    store(memory, formula.result + 1, where((high > 0.0) & (high < MIN_RATE), MIN_RATE, high))
    wide, missed = active & ~lanes_of(narrow), 0
    while wide:
        if not _look_up(plan, memory, memo, index, lowest_bit(wide)):
            missed |= 1 << lowest_bit(wide)
        wide &= wide - 1
    return missed


@inlined
def _factors(memory: Floats, entry: Any) -> Pack:
    return load(memory, entry.a) * (load(memory, entry.b) - entry.offset)


@inlined_early
def _update_group(
    plan: KernelPlan, memory: Floats, memo: Memo, group: int, active: int
) -> tuple[Pack, Pack, int]:
    """As `update_rates`, for one group."""
    start, end = plan.groups[group], plan.groups[group + 1]
    total, width, suspects = everywhere(0.0), everywhere(0.0), 0
    if start.instructions < end.instructions:
        execute(plan.instructions, start.instructions, end.instructions, memory)
    for index in range(start.formulas, end.formulas):
        suspects |= _narrow(plan, memory, memo, index, active)
        formula = plan.formulas[index]
        gap = load(memory, formula.result + 1) - load(memory, formula.result)
        width = fma(gap, formula.scale, width)
    for index in range(start.products, end.products):
        store(memory, plan.products[index].result, _factors(memory, plan.products[index]))

    for channel in range(group * plan.group_size, (group + 1) * plan.group_size):
        rate = plan.rates[np.uint64(channel)]
        total = total + _factors(memory, rate) * rate.scale
        store(memory, plan.sums + channel, total)

    for index in range(start.guards, end.guards):  # [implements IN-4]
        guard = plan.guards[index]
        at_bound = load(memory, guard.count) * guard.sign > guard.limit
        suspects |= lanes_of(at_bound & (_factors(memory, plan.rates[guard.channel]) > 0.0))
    return total, width, suspects


@inlined
def update_rates(
    plan: KernelPlan, memory: Floats, memo: Memo, stale: int, active: int
) -> tuple[Pack, Pack, int]:
    """Recompute the stale groups from scratch, so that rounding errors cannot build up.

    Return the total rate; the summed widths of the intervals, by which it may be too large; and the
    suspect lanes: those with a missing rate, or in which a channel may cross a bound.
    """
    group_count, suspects = len(plan.groups) - 1, 0
    while stale:
        group = lowest_bit(stale)
        total, width, lanes = _update_group(plan, memory, memo, group, active)
        if group_count == 1:
            return total, width, lanes
        store(memory, plan.widths + group, width)
        stale, suspects = stale & stale - 1, suspects | lanes

    total, width = everywhere(0.0), everywhere(0.0)
    for group in range(group_count):
        total = total + load(memory, plan.sums + (group + 1) * plan.group_size - 1)
        width = width + load(memory, plan.widths + group)
        store(memory, plan.group_sums + group + 1, total)
    return total, width, suspects
