"""The direct method in binary64, on eight runs at once. [ENS-1] [ENS-2]

It takes a decision only where the error bound in docs/ensemble.md settles it. Otherwise it notes
a doubt and returns, so it needs no rule for a tie. One compiled kernel serves every model.
"""

import hashlib
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.fast.blocks import STATUSES
from ssaref.fast.elementary import log
from ssaref.fast.intervals import two_sum
from ssaref.fast.packs import (
    LANES,
    Pack,
    cached,
    everywhere,
    flags_of,
    fma,
    inlined,
    lanes_of,
    load,
    lowest_bit,
    store,
    where,
)
from ssaref.fast.plans import (
    CARRY,
    COUNTS,
    DRIFT,
    DUE,
    EVENTS,
    HIGH,
    LOW,
    PICKED,
    TIME,
    TOTAL,
    UNIFORM,
    Plan,
)
from ssaref.fast.rates import Memo, Sheet, add_groups, update_group
from ssaref.fast.streams import Streams, next_pair, start_stream
from ssaref.path import Status

IDLE = -1
LEAST_TOTAL, MOST_TOTAL = 2.0**-400, 2.0**800  # Between these, nothing under- or overflows.
ABSORBED, BUDGET_EXHAUSTED, HORIZON = map(
    STATUSES.index, (Status.ABSORBED, Status.BUDGET_EXHAUSTED, Status.HORIZON)
)
NEXT_RUN, END_RUN, RUNS_DONE, EVENTS_DONE = range(4)


class Doubt(IntEnum):
    NONE = 0
    CHANNEL = 1  # The step is taken but for its pick and its jump.
    PATH = 2  # The run cannot go on in binary64.


class Work(NamedTuple):
    """Everything that changes, so that the kernel can return at any step and carry on later."""

    sheet: Sheet
    streams: Streams
    runs: NDArray[np.int64]  # Each lane's place in the block, or IDLE.
    doubts: NDArray[np.int64]
    tally: NDArray[np.int64]
    first_run: np.uint64
    counts: NDArray[np.int64]  # These four are the block's.
    status: NDArray[np.uint8]
    events: NDArray[np.int64]
    known: NDArray[np.int64]


@inlined
def _record(plan: Plan, work: Work, lane: int, end: int) -> None:
    """The lane's state is its run's state at each further grid time before index `end`."""
    run = np.uint64(work.runs[lane])
    for point in range(work.known[run], end):
        for species in range(len(plan.initial)):
            count = work.sheet[np.uint64(COUNTS + species), np.uint64(lane)]
            work.counts[run, np.uint64(point), np.uint64(species)] = count
    work.known[run] = end


@inlined
def _start(plan: Plan, work: Work, lane: int) -> int:
    """Give an idle lane the next run. Return its bit, or 0 if no run is left. [STEP-0]"""
    run, sheet = work.tally[NEXT_RUN], work.sheet
    if run >= work.tally[END_RUN]:
        return 0
    work.tally[NEXT_RUN] = run + 1
    work.runs[lane] = run
    start_stream(work.streams, lane, plan.seed, work.first_run + np.uint64(run))
    sheet[TIME, lane] = sheet[CARRY, lane] = sheet[DRIFT, lane] = sheet[EVENTS, lane] = 0.0
    sheet[DUE, lane] = plan.grid[1]
    for species in range(len(plan.initial)):
        sheet[COUNTS + species, lane] = plan.initial[species]
    _record(plan, work, lane, 1)
    return 1 << lane


@inlined
def _finish(plan: Plan, work: Work, lane: int, status: int) -> None:
    run, events = work.runs[lane], np.int64(work.sheet[EVENTS, lane])
    if status == ABSORBED:
        _record(plan, work, lane, len(plan.grid))
    work.status[run], work.events[run], work.runs[lane] = status, events, IDLE
    work.tally[RUNS_DONE] += 1
    work.tally[EVENTS_DONE] += events


@inlined
def _attend(plan: Plan, work: Work, lane: int, suspect: int) -> bool:
    """See to a lane that may stop or pass a grid time. Return whether its event happens."""
    sheet, status = work.sheet, -1
    if suspect or not (sheet[TOTAL, lane] == 0 or LEAST_TOTAL <= sheet[TOTAL, lane] <= MOST_TOTAL):
        pass
    elif sheet[TOTAL, lane] == 0:  # [STOP-1]
        status = ABSORBED
    elif sheet[EVENTS, lane] == plan.event_limit:
        status = BUDGET_EXHAUSTED if plan.limit_is_budget else -1
    else:
        time, point = sheet[TIME, lane], np.uint64(work.known[np.uint64(work.runs[lane])])
        margin = time * plan.error + sheet[DRIFT, lane]
        while point < np.uint64(len(plan.grid)) and plan.grid[point] < time - margin:
            point += np.uint64(1)
        _record(plan, work, lane, np.int64(point))
        if point == np.uint64(len(plan.grid)):
            status = HORIZON
        elif time + margin < plan.grid[point]:
            sheet[DUE, lane] = plan.grid[point]
            return True
    if status < 0:
        work.doubts[lane] = Doubt.PATH
    else:
        _finish(plan, work, lane, status)
    return False


@inlined
def _wait(plan: Plan, sheet: Sheet, v: Pack, total: Pack, spread: Pack) -> Pack:
    """Add the wait to a compensated sum. Return a time that the event is not after. [STEP-3]"""
    inverse = 1.0 / total
    wait = -log(v) * inverse
    time, carry = two_sum(load(sheet, TIME), wait + load(sheet, CARRY))
    drift = fma(wait, 2.0 * spread * inverse, load(sheet, DRIFT))
    store(sheet, TIME, time)
    store(sheet, CARRY, carry)
    store(sheet, DRIFT, drift)
    return time + fma(time, plan.error, drift)


@inlined
def _scan(sheet: Sheet, first: int, count: int, low: Pack, high: Pack) -> tuple[Pack, int]:
    """How many of some rows are below `low`, and the lanes where one is from there to `high`."""
    below, not_above = everywhere(0.0), everywhere(0.0)
    for row in range(first, first + count):
        partial = load(sheet, row)
        below = where(partial < low, below + 1.0, below)
        not_above = where(partial <= high, not_above + 1.0, not_above)
    return below, lanes_of(below < not_above)


@inlined
def _jump_together(plan: Plan, sheet: Sheet, channel: Pack) -> None:
    """Apply each lane's channel, by going through the changes of them all. [STEP-5]"""
    row, count = np.uint32(COUNTS), load(sheet, COUNTS)
    for index in range(len(plan.moves)):
        move = plan.moves[index]
        if move.count != row:
            store(sheet, row, count)
            row, count = move.count, load(sheet, move.count)
        count = where(channel == move.channel, count + move.amount, count)
    store(sheet, row, count)


@inlined
def _jump_alone(plan: Plan, sheet: Sheet, lane: int, group: int, low: float, high: float) -> int:
    """Pick within a lane's group, and jump. Return the groups now out of date, or −1 in doubt."""
    column, first = np.uint64(lane), group * plan.group_size
    before, channel, not_above = sheet[np.uint64(plan.marks + group), column], first, first
    for row in range(plan.sums + first, plan.sums + first + plan.group_size):
        partial = before + sheet[np.uint64(row), column]
        channel += partial < low
        not_above += partial <= high
    if channel < not_above:
        return -1
    picked = np.uint64(channel)
    for index in range(plan.change_starts[picked], plan.change_starts[picked + np.uint64(1)]):
        sheet[plan.changes[index].count, column] += plan.changes[index].amount
    return int(plan.touches[picked])


@inlined
def _advance(plan: Plan, work: Work, memo: Memo, steps: int) -> None:
    sheet, group_count = work.sheet, len(plan.groups) - 1
    every_group = (1 << group_count) - 1
    active, stale = 0, every_group
    for lane in range(LANES):
        active |= _start(plan, work, lane) if work.runs[lane] == IDLE else 1 << lane

    for _ in range(steps):
        suspects = 0
        while stale:
            suspects |= update_group(plan, sheet, memo, lowest_bit(stale), active)
            if suspects < 0:
                return
            stale &= stale - 1
        total, spread = add_groups(plan, sheet)
        v, u = next_pair(work.streams)
        latest = _wait(plan, sheet, v, total, spread)

        usual = (latest < load(sheet, DUE)) & (load(sheet, EVENTS) < plan.event_limit)
        usual = usual & (total >= LEAST_TOTAL) & (total <= MOST_TOTAL)
        unusual, moving, stopping = active & (suspects | ~lanes_of(usual)), active, False
        store(sheet, TOTAL, total)
        while unusual:
            lane = lowest_bit(unusual)
            unusual &= unusual - 1
            if not _attend(plan, work, lane, suspects >> lane & 1):
                moving ^= 1 << lane
                if work.runs[lane] == IDLE:
                    active ^= 1 << lane ^ _start(plan, work, lane)
                    stale = every_group
                stopping |= work.doubts[lane] != Doubt.NONE or not active
        events = load(sheet, EVENTS)
        store(sheet, EVENTS, where(flags_of(moving), events + 1.0, events))

        # [STEP-4]
        margin = 2.0 * fma(total, plan.error, 2.0 * spread)
        low, high = fma(u, total, -margin), fma(u, total, margin)
        if group_count == 1:
            channel, close = _scan(sheet, plan.sums, plan.group_size, low, high)
            _jump_together(plan, sheet, where(flags_of(moving & ~close), channel, -1.0))
            stale = 1
        else:
            group, close = _scan(sheet, plan.marks + 1, group_count, low, high)
            store(sheet, PICKED, group)
            store(sheet, LOW, low)
            store(sheet, HIGH, high)
            left = moving & ~close
            while left:
                lane = lowest_bit(left)
                left &= left - 1
                bounds = sheet[LOW, lane], sheet[HIGH, lane]
                touched = _jump_alone(plan, sheet, lane, int(sheet[PICKED, lane]), *bounds)
                close |= (touched < 0) << lane
                stale |= max(touched, 0)

        if stopping or close & moving:
            store(sheet, UNIFORM, u)
            for lane in range(LANES):
                if (close & moving) >> lane & 1:
                    work.doubts[lane] = Doubt.CHANNEL
            return


def _entry() -> Any:
    # Numba notices a change only in this file, or in a value that the function closes over.
    sources = sorted(Path(__file__).parent.glob("*.py"))
    version = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()

    def advance(plan: Plan, work: Work, memo: Memo, steps: int) -> None:
        _ = version
        _advance(plan, work, memo, steps)

    return cached(advance)


# Takes up to so many steps, and returns sooner when every run is done or a lane is in doubt.
advance = _entry()
