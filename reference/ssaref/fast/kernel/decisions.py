"""Steps 3 to 5 in binary64, with the margins that docs/ensemble.md derives. [implements ENS-2]"""

import numpy as np

from ssaref.array_types import Floats
from ssaref.fast.kernel.elementary import log
from ssaref.fast.kernel.jit import inlined
from ssaref.fast.kernel.pack_intervals import two_sum
from ssaref.fast.kernel.packs import Pack, everywhere, fma, lanes_of, load, lowest_bit, store, where
from ssaref.fast.kernel.plan import BIAS, CARRY, COUNTS, DUE, HIGH, LOW, PICKED, TIME, KernelPlan
from ssaref.fast.kernel.propensities import MAX_TOTAL, MIN_TOTAL

Clock = tuple[Pack, Pack, Pack]  # The time, what its last rounding lost, and the summed bias.


@inlined
def in_range(total: Pack) -> Pack:
    return (total >= MIN_TOTAL) & (total <= MAX_TOTAL)


@inlined
def wait_of(v: Pack, total: Pack, width: Pack) -> tuple[Pack, Pack]:
    """The wait, and its bias: the most that the rates' widths shorten it. [implements STEP-3]"""
    inverse = 1.0 / total
    wait = -log(v) * inverse
    return wait, wait * (2.0 * width * inverse)


@inlined
def clock_after(memory: Floats, wait: Pack, bias: Pack) -> Clock:
    """The sum is compensated, so that its error does not grow with the number of events."""
    time, carry = two_sum(load(memory, TIME), wait + load(memory, CARRY))
    return time, carry, load(memory, BIAS) + bias


@inlined
def set_clock(memory: Floats, clock: Clock) -> None:
    store(memory, TIME, clock[0])
    store(memory, CARRY, clock[1])
    store(memory, BIAS, clock[2])


@inlined
def is_early(plan: KernelPlan, memory: Floats, clock: Clock) -> Pack:
    """Whether the true time is certainly before the next grid time."""
    return clock[0] + fma(clock[0], plan.error, clock[2]) < load(memory, DUE)


@inlined
def threshold(plan: KernelPlan, u: Pack, total: Pack, width: Pack) -> tuple[Pack, Pack]:
    """An interval around U × total that covers the partial sums' errors too. [implements STEP-4]"""
    margin = 2.0 * plan.error
    return fma(total, u - margin, -4.0 * width), fma(total, u + margin, 4.0 * width)


@inlined
def scan(memory: Floats, first: int, count: int, low: Pack, high: Pack) -> tuple[Pack, int]:
    """How many partial sums are below `low`, and the lanes with one between `low` and `high`."""
    below, not_above = everywhere(0.0), everywhere(0.0)
    for row in range(first, first + count):
        partial = load(memory, row)
        below = where(partial < low, below + 1.0, below)
        not_above = where(partial <= high, not_above + 1.0, not_above)
    return below, lanes_of(below < not_above)


@inlined
def jump_together(plan: KernelPlan, memory: Floats, channel: Pack) -> None:
    """Fire a channel in each lane, by a pass over every channel's changes. [implements STEP-5]"""
    row, count = np.uint32(COUNTS), load(memory, COUNTS)
    for index in range(len(plan.changes_by_species)):
        change = plan.changes_by_species[index]
        if change.count != row:
            store(memory, row, count)
            row, count = change.count, load(memory, change.count)
        count = where(channel == change.channel, count + change.amount, count)
    store(memory, row, count)


@inlined
def jump(plan: KernelPlan, memory: Floats, lane: int, channel: int) -> None:
    """Fire a channel in one lane. [implements STEP-5]"""
    starts = plan.change_starts
    for index in range(starts[np.uint64(channel)], starts[np.uint64(channel + 1)]):
        memory[plan.changes[index].count, np.uint64(lane)] += plan.changes[index].amount


@inlined
def _jump_alone(plan: KernelPlan, memory: Floats, lane: int) -> int:
    """Pick within a lane's group, and jump. Return the groups now out of date, or −1 in doubt."""
    column = np.uint64(lane)
    group, low, high = int(memory[PICKED, column]), memory[LOW, column], memory[HIGH, column]
    first = group * plan.group_size
    before, channel, not_above = memory[np.uint64(plan.group_sums + group), column], first, first
    for row in range(plan.sums + first, plan.sums + first + plan.group_size):
        partial = before + memory[np.uint64(row), column]
        channel += partial < low
        not_above += partial <= high
    if channel < not_above:
        return -1
    jump(plan, memory, lane, channel)
    return int(plan.dependents[np.uint64(channel)])


@inlined
def fire_by_groups(
    plan: KernelPlan, memory: Floats, lanes: int, low: Pack, high: Pack
) -> tuple[int, int]:
    """Pick a group, then a channel. Return the groups now out of date, and the lanes in doubt."""
    group, close = scan(memory, plan.group_sums + 1, len(plan.groups) - 1, low, high)
    store(memory, PICKED, group)
    store(memory, LOW, low)
    store(memory, HIGH, high)
    stale, left = 0, lanes & ~close
    while left:
        touched = _jump_alone(plan, memory, lowest_bit(left))
        if touched < 0:
            close |= 1 << lowest_bit(left)
        else:
            stale |= touched
        left &= left - 1
    return stale, close & lanes
