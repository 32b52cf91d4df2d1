"""Steps 3 to 5 in binary64, with the margins that docs/ensemble.md derives. [implements ENS-2]"""

import numpy as np

from ssaref.fast.compiler.kernel_tables import (
    CARRY,
    COUNTS,
    DRIFT,
    DUE,
    HIGH,
    LOW,
    PICKED,
    TIME,
    Plan,
)
from ssaref.fast.kernel.elementary import log
from ssaref.fast.kernel.jit import inlined
from ssaref.fast.kernel.pack_intervals import two_sum
from ssaref.fast.kernel.packs import Pack, everywhere, fma, lanes_of, load, lowest_bit, store, where
from ssaref.fast.kernel.propensities import LEAST_TOTAL, MOST_TOTAL, Sheet

Clock = tuple[Pack, Pack, Pack]  # The time, what its last rounding lost, and its drift.


@inlined
def in_range(total: Pack) -> Pack:
    return (total >= LEAST_TOTAL) & (total <= MOST_TOTAL)


@inlined
def wait_of(v: Pack, total: Pack, spread: Pack) -> tuple[Pack, Pack]:
    """The wait, and its drift: the most error that the widths of the rates add.
    [implements STEP-3]"""
    inverse = 1.0 / total
    wait = -log(v) * inverse
    return wait, wait * (2.0 * spread * inverse)


@inlined
def clock_after(sheet: Sheet, wait: Pack, drift: Pack) -> Clock:
    """The sum is compensated, so that its error does not grow with the number of events."""
    time, carry = two_sum(load(sheet, TIME), wait + load(sheet, CARRY))
    return time, carry, load(sheet, DRIFT) + drift


@inlined
def set_clock(sheet: Sheet, clock: Clock) -> None:
    store(sheet, TIME, clock[0])
    store(sheet, CARRY, clock[1])
    store(sheet, DRIFT, clock[2])


@inlined
def is_early(plan: Plan, sheet: Sheet, clock: Clock) -> Pack:
    """Whether the true time is certainly before the next grid time."""
    return clock[0] + fma(clock[0], plan.error, clock[2]) < load(sheet, DUE)


@inlined
def threshold(plan: Plan, u: Pack, total: Pack, spread: Pack) -> tuple[Pack, Pack]:
    """A partial sum outside this interval is certainly on that side of U × total.
    [implements STEP-4]"""
    margin = 2.0 * plan.error
    return fma(total, u - margin, -4.0 * spread), fma(total, u + margin, 4.0 * spread)


@inlined
def scan(sheet: Sheet, first: int, count: int, low: Pack, high: Pack) -> tuple[Pack, int]:
    """How many of some rows are below `low`, and the lanes where one is from there to `high`."""
    below, not_above = everywhere(0.0), everywhere(0.0)
    for row in range(first, first + count):
        partial = load(sheet, row)
        below = where(partial < low, below + 1.0, below)
        not_above = where(partial <= high, not_above + 1.0, not_above)
    return below, lanes_of(below < not_above)


@inlined
def jump_together(plan: Plan, sheet: Sheet, channel: Pack) -> None:
    """Apply each lane's channel, by going through the changes of them all. [implements STEP-5]"""
    row, count = np.uint32(COUNTS), load(sheet, COUNTS)
    for index in range(len(plan.moves)):
        move = plan.moves[index]
        if move.count != row:
            store(sheet, row, count)
            row, count = move.count, load(sheet, move.count)
        count = where(channel == move.channel, count + move.amount, count)
    store(sheet, row, count)


@inlined
def jump(plan: Plan, sheet: Sheet, lane: int, channel: int) -> None:
    """Apply one lane's channel. [implements STEP-5]"""
    starts = plan.change_starts
    for index in range(starts[np.uint64(channel)], starts[np.uint64(channel + 1)]):
        sheet[plan.changes[index].count, np.uint64(lane)] += plan.changes[index].amount


@inlined
def _jump_alone(plan: Plan, sheet: Sheet, lane: int) -> int:
    """Pick within a lane's group, and jump. Return the groups now out of date, or −1 in doubt."""
    column = np.uint64(lane)
    group, low, high = int(sheet[PICKED, column]), sheet[LOW, column], sheet[HIGH, column]
    first = group * plan.group_size
    before, channel, not_above = sheet[np.uint64(plan.marks + group), column], first, first
    for row in range(plan.sums + first, plan.sums + first + plan.group_size):
        partial = before + sheet[np.uint64(row), column]
        channel += partial < low
        not_above += partial <= high
    if channel < not_above:
        return -1
    jump(plan, sheet, lane, channel)
    return int(plan.touches[np.uint64(channel)])


@inlined
def fire_by_groups(plan: Plan, sheet: Sheet, lanes: int, low: Pack, high: Pack) -> tuple[int, int]:
    """Pick a group, then a channel. Return the groups now out of date, and the lanes in doubt."""
    group, close = scan(sheet, plan.marks + 1, len(plan.groups) - 1, low, high)
    store(sheet, PICKED, group)
    store(sheet, LOW, low)
    store(sheet, HIGH, high)
    stale, left = 0, lanes & ~close
    while left:
        touched = _jump_alone(plan, sheet, lowest_bit(left))
        if touched < 0:
            close |= 1 << lowest_bit(left)
        else:
            stale |= touched
        left &= left - 1
    return stale, close & lanes
