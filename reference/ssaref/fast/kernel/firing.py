"""Steps 4 and 5: finding the channel that a threshold picks, and firing it.

A small plan is handled in every lane at once. In any other, each lane has a search of its own.
[implements STEP-4, STEP-5]
"""

import numpy as np

from ssaref.array_types import Floats
from ssaref.fast.kernel.decisions import is_picked
from ssaref.fast.kernel.jit import inlined
from ssaref.fast.kernel.lanes import LAST_PLACE, PLACE, Workspace
from ssaref.fast.kernel.packs import (
    Pack,
    cell,
    either,
    everywhere,
    lanes_of,
    load,
    lowest_bit,
    set_cell,
    store,
    where,
)
from ssaref.fast.kernel.plan import BEFORE, COUNTS, HIGH, LOW, PAUSE, KernelPlan


@inlined
def scan(plan: KernelPlan, memory: Floats, low: Pack, high: Pack) -> tuple[Pack, int]:
    """How many partial sums are below `low`, and the lanes with one between `low` and `high`."""
    below, not_above = everywhere(0.0), everywhere(0.0)
    for row in range(plan.sums + 1, plan.group_sums):
        partial = load(memory, row)
        below = where(partial < low, below + 1.0, below)
        not_above = where(partial <= high, not_above + 1.0, not_above)
    return below, lanes_of(below < not_above)


@inlined
def jump_together(plan: KernelPlan, memory: Floats, channel: Pack) -> None:
    """Fire a channel in each lane, by a pass over every channel's changes."""
    row, count = np.uint32(COUNTS), load(memory, COUNTS)
    for index in range(len(plan.moves)):
        move = plan.moves[index]
        if move.row != row:
            store(memory, row, count)
            row, count = move.row, load(memory, move.row)
        count = where(channel == move.channel, count + move.amount, count)
    store(memory, row, count)


@inlined
def _find_bundles(plan: KernelPlan, work: Workspace, lanes: int, low: Pack) -> None:
    """Find each lane's group, and then its bundle by a binary search."""
    memory, places, groups = work.memory, work.places, everywhere(0.0)
    for row in range(plan.group_sums + 1, plan.group_totals - 1):
        groups = where(load(memory, row) < low, groups + 1.0, groups)
    store(memory, BEFORE, groups)
    left, step = lanes, plan.stride
    while left:
        lane, left = lowest_bit(left), left & left - 1
        group = np.uint64(cell(memory, BEFORE, lane))
        set_cell(memory, BEFORE, lane, cell(memory, plan.group_sums + np.int64(group), lane))
        set_cell(places, PLACE, lane, plan.groups[group].sums)
        set_cell(places, LAST_PLACE, lane, plan.groups[group + np.uint64(1)].sums - 2)
    while step:
        left = lanes
        while left:
            lane, left = lowest_bit(left), left & left - 1
            place, last = cell(places, PLACE, lane), cell(places, LAST_PLACE, lane)
            probe = either(place + step < last, place + step, last)
            partial = cell(memory, BEFORE, lane) + cell(memory, probe, lane)
            set_cell(places, PLACE, lane, either(partial < cell(memory, LOW, lane), probe, place))
        step >>= 1


@inlined
def _find_channel(plan: KernelPlan, work: Workspace, lane: int) -> bool:
    """Go from the lane's bundle to its channel. Return whether that is certainly the pick."""
    memory, row = work.memory, cell(work.places, PLACE, lane)
    low, before = cell(memory, LOW, lane), cell(memory, BEFORE, lane) + cell(memory, row, lane)
    channel = np.int64(plan.sum_ends[np.uint64(row - plan.sums)])
    end = plan.sum_ends[np.uint64(row - plan.sums + 1)]
    while True:
        rate = plan.rates[np.uint64(channel)]
        after = before + cell(memory, rate.a, lane) * cell(memory, rate.b, lane) * rate.scale
        if (after >= low) | (channel + 1 == end):
            set_cell(work.places, PLACE, lane, channel)
            return is_picked(before, after, low, cell(memory, HIGH, lane))
        before, channel = after, channel + 1


@inlined
def _jump(plan: KernelPlan, memory: Floats, lane: int, channel: int) -> int:
    """Fire a channel in one lane. Return the groups now out of date, or PAUSE."""
    starts, stale = plan.change_starts, 0
    for index in range(starts[np.uint64(channel)], starts[np.uint64(channel + 1)]):
        change = plan.changes[index]
        amount, stale = change.amount, stale | change.stale
        set_cell(memory, change.count, lane, cell(memory, change.count, lane) + amount)
        for place in range(change.shares, change.shares_end):
            share = plan.shares[place]
            pool = cell(memory, share.pool, lane)
            set_cell(memory, share.pool, lane, pool + share.multiple * amount)
    return stale


@inlined
def fire_apart(
    plan: KernelPlan, work: Workspace, lanes: int, low: Pack, high: Pack
) -> tuple[int, int, int]:
    """Pick and jump. Return the groups now out of date, the lanes in doubt, and those that pause.

    Each stage goes through all the lanes, so that the processor can work on several at once.
    """
    store(work.memory, LOW, low)
    store(work.memory, HIGH, high)
    _find_bundles(plan, work, lanes, low)
    left, stale, close, paused = lanes, 0, 0, 0
    while left:
        lane, left = lowest_bit(left), left & left - 1
        close |= (not _find_channel(plan, work, lane)) << lane
    left = lanes & ~close
    while left:
        lane, left = lowest_bit(left), left & left - 1
        channel = cell(work.places, PLACE, lane)
        work.firings[np.uint64(channel)] += 1
        touched = _jump(plan, work.memory, lane, channel)
        stale, paused = stale | touched, paused | (touched == PAUSE) << lane
    return stale, close, paused
