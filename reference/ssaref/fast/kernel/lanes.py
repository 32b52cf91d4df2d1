"""One lane at a time: starting a run, recording it on the grid, and stopping it."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Floats, Integers
from ssaref.core.path import Status
from ssaref.fast.blocks import STATUSES
from ssaref.fast.kernel.decisions import in_range, is_after, is_before
from ssaref.fast.kernel.jit import inlined
from ssaref.fast.kernel.margins import UNDERFLOW
from ssaref.fast.kernel.memos import Memo
from ssaref.fast.kernel.plan import (
    AT_INSTANT,
    BIAS,
    CARRY,
    COUNTS,
    DUE,
    EPISODE,
    EVENTS,
    NEXT_BIAS,
    NEXT_TIME,
    STOP,
    STOP_POINT,
    STOP_REST,
    TIME,
    TOTAL,
    VALUES,
    KernelPlan,
)
from ssaref.fast.kernel.streams import Streams, give_back_pair, start_stream

IDLE = -1
ABSORBED, BUDGET_EXHAUSTED, HORIZON = map(
    STATUSES.index, (Status.ABSORBED, Status.BUDGET_EXHAUSTED, Status.HORIZON)
)
_IN_DOUBT, _FIRED, _REACHED = range(-3, 0)  # What a step can end in, other than a status.
NEXT_RUN, END_RUN, RUNS_DONE, EVENTS_DONE = range(4)
PLACE, LAST_PLACE = range(2)


class Doubt(IntEnum):
    """How much of a lane's step is left to Python."""

    NONE = 0
    STEP = 1  # All of it, with the draw that the kernel took.
    CHANNEL = 2  # The pick and the jump.
    JUMP = 3  # The jump, for which the plan has no room.


class Workspace(NamedTuple):
    """Everything that changes, so that the kernel can return at any step and carry on later."""

    memory: Floats
    streams: Streams
    scratch: Floats  # These three serve speculation.
    words: Streams
    forecasts: NDArray[np.uint32]
    rests: Floats  # The fine clock's memory, which is empty unless that is in use.
    places: Integers  # Each lane's search: a row of sums and the last it may be, then a channel.
    firings: Integers  # How often each channel of a large plan has fired, to guide the next plan.
    settlements: Memo
    runs: Integers  # Each lane's place in the block, or IDLE.
    doubts: Integers
    counters: Integers  # Indexed by NEXT_RUN, END_RUN, RUNS_DONE and EVENTS_DONE.
    first_run: np.uint64
    origins: Floats  # For each run, its first time and counts. Empty if all start as the plan says.
    counts: Integers  # These five are the block's.
    status: NDArray[np.uint8]
    events: Integers
    known: Integers
    value_indices: Integers  # Empty if no parameter is assigned.


@inlined
def record(plan: KernelPlan, work: Workspace, lane: int, end: int | np.int64) -> None:
    """Record the lane's state at each grid time before index `end` that is not yet filled."""
    run = np.uint64(work.runs[lane])
    for point in range(work.known[run], end):
        for species in range(len(plan.initial)):
            count = work.memory[np.uint64(COUNTS + species), np.uint64(lane)]
            work.counts[run, np.uint64(point), np.uint64(species)] = count
        if len(work.value_indices):
            work.value_indices[run, np.uint64(point)] = work.memory[VALUES, lane]
    work.known[run] = end


@inlined
def start(plan: KernelPlan, work: Workspace, lane: int) -> int:
    """Give an idle lane the next run. Return its bit, or 0 if none is left. [implements STEP-0]"""
    run, memory = work.counters[NEXT_RUN], work.memory
    if run >= work.counters[END_RUN]:
        return 0
    work.counters[NEXT_RUN] = run + 1
    work.runs[lane] = run
    start_stream(work.streams, lane, plan.seed, work.first_run + np.uint64(run))
    memory[TIME, lane] = memory[CARRY, lane] = memory[BIAS, lane] = memory[EVENTS, lane] = 0.0
    for species in range(len(plan.initial)):
        memory[COUNTS + species, lane] = plan.initial[species]
    if len(work.origins):
        memory[TIME, lane] = work.origins[run, 0]
        for species in range(len(plan.initial)):
            memory[COUNTS + species, lane] = work.origins[run, 1 + species]
    if len(plan.settlement_rows):  # Time 0 is an instant, and is recorded once that is settled.
        memory[AT_INSTANT, lane], memory[EPISODE, lane] = 1.0, 0.0
    else:
        memory[DUE, lane], memory[STOP, lane] = plan.grid[1], math.inf
        memory[STOP_POINT, lane] = len(plan.grid)
        record(plan, work, lane, 1)
    return 1 << lane


@inlined
def reach_instant(work: Workspace, lane: int) -> None:
    """Set the clocks to the lane's next instant, which is known exactly. [implements INT-6]"""
    memory, rests = work.memory, work.rests
    memory[TIME, lane], memory[CARRY, lane], memory[BIAS, lane] = memory[STOP, lane], 0.0, UNDERFLOW
    memory[AT_INSTANT, lane] = 1.0
    if len(rests):
        for other in range(rests.shape[1]):
            rests[TIME, other] = rests[CARRY, other] = 0.0
        rests[TIME, lane], rests[CARRY, lane] = memory[STOP, lane], memory[STOP_REST, lane]


@inlined
def finish(plan: KernelPlan, work: Workspace, lane: int, status: int) -> None:
    run, events = work.runs[lane], np.int64(work.memory[EVENTS, lane])
    record(
        plan, work, lane, max(work.known[run], 1) if status == BUDGET_EXHAUSTED else len(plan.grid)
    )
    work.status[run], work.events[run], work.runs[lane] = status, events, IDLE
    work.counters[RUNS_DONE] += 1
    work.counters[EVENTS_DONE] += events


@inlined
def check_lane(plan: KernelPlan, work: Workspace, lane: int, suspect: int) -> bool:
    """Handle a lane that may stop, or pass a grid time or an instant.

    Return whether its event happens. [implements STOP-1, INT-6, INT-7]
    """
    memory, outcome = work.memory, _IN_DOUBT
    total, is_spent = memory[TOTAL, lane], memory[EVENTS, lane] == plan.budget
    point, last = work.known[np.uint64(work.runs[lane])], np.int64(memory[STOP_POINT, lane])
    has_instant = last < len(plan.grid)
    if suspect or not (total == 0 or in_range(total)):
        pass
    elif total == 0:
        if not has_instant:
            outcome = ABSORBED if memory[STOP, lane] == math.inf else HORIZON
        elif not is_spent:
            give_back_pair(work.streams, lane)  # With no rate, no draw is due.
            point, outcome = last, _REACHED
    elif is_spent:
        outcome = BUDGET_EXHAUSTED
    else:
        time, bias = memory[NEXT_TIME, lane], memory[NEXT_BIAS, lane]
        while point < last and is_after(time, bias, plan.error, plan.grid[np.uint64(point)]):
            point += 1
        mark = plan.grid[np.uint64(point)] if point < last else memory[STOP, lane]
        if point == len(plan.grid):
            outcome = HORIZON
        elif is_before(time, bias, plan.error, mark):
            memory[DUE, lane], outcome = mark, _FIRED
        elif is_after(time, bias, plan.error, mark):  # The mark can then only be the instant.
            outcome = _REACHED

    record(plan, work, lane, point)
    if outcome == _REACHED:
        reach_instant(work, lane)
    elif outcome == _IN_DOUBT:
        work.doubts[lane] = Doubt.STEP
    elif outcome != _FIRED:
        finish(plan, work, lane, outcome)
    return outcome == _FIRED
