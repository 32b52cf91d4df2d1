"""One lane at a time: starting a run, recording it on the grid, and stopping it."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Floats, Integers
from ssaref.core.path import Status
from ssaref.fast.blocks import STATUSES
from ssaref.fast.kernel.decisions import in_range, is_after, is_before
from ssaref.fast.kernel.jit import inlined
from ssaref.fast.kernel.plan import (
    BIAS,
    CARRY,
    COUNTS,
    DUE,
    EVENTS,
    NEXT_BIAS,
    NEXT_TIME,
    TIME,
    TOTAL,
    KernelPlan,
)
from ssaref.fast.kernel.streams import Streams, start_stream

IDLE = -1
ABSORBED, BUDGET_EXHAUSTED, HORIZON = map(
    STATUSES.index, (Status.ABSORBED, Status.BUDGET_EXHAUSTED, Status.HORIZON)
)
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
    scratch: Floats  # These two are scratch space for speculation.
    words: Streams
    rests: Floats  # The fine clock's memory, which is empty unless that is in use.
    places: Integers  # Each lane's search: a row of sums and the last it may be, then a channel.
    firings: Integers  # How often each channel of a large plan has fired, to guide the next plan.
    runs: Integers  # Each lane's place in the block, or IDLE.
    doubts: Integers
    counters: Integers  # Indexed by NEXT_RUN, END_RUN, RUNS_DONE and EVENTS_DONE.
    first_run: np.uint64
    origins: Floats  # For each run, its first time and counts. Empty if all start as the plan says.
    counts: Integers  # These four are the block's.
    status: NDArray[np.uint8]
    events: Integers
    known: Integers


@inlined
def record(plan: KernelPlan, work: Workspace, lane: int, end: int | np.int64) -> None:
    """Record the lane's state at each grid time before index `end` that is not yet filled."""
    run = np.uint64(work.runs[lane])
    for point in range(work.known[run], end):
        for species in range(len(plan.initial)):
            count = work.memory[np.uint64(COUNTS + species), np.uint64(lane)]
            work.counts[run, np.uint64(point), np.uint64(species)] = count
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
    memory[DUE, lane] = plan.grid[1]
    for species in range(len(plan.initial)):
        memory[COUNTS + species, lane] = plan.initial[species]
    if len(work.origins):
        memory[TIME, lane] = work.origins[run, 0]
        for species in range(len(plan.initial)):
            memory[COUNTS + species, lane] = work.origins[run, 1 + species]
    record(plan, work, lane, 1)
    return 1 << lane


@inlined
def finish(plan: KernelPlan, work: Workspace, lane: int, status: int) -> None:
    run, events = work.runs[lane], np.int64(work.memory[EVENTS, lane])
    if status != BUDGET_EXHAUSTED:
        record(plan, work, lane, len(plan.grid))
    work.status[run], work.events[run], work.runs[lane] = status, events, IDLE
    work.counters[RUNS_DONE] += 1
    work.counters[EVENTS_DONE] += events


@inlined
def check_lane(plan: KernelPlan, work: Workspace, lane: int, suspect: int) -> bool:
    """Handle a lane that may stop or pass a grid time. Return whether its event happens."""
    memory, status = work.memory, -1
    if suspect or not (memory[TOTAL, lane] == 0 or in_range(memory[TOTAL, lane])):
        pass
    elif memory[TOTAL, lane] == 0:  # [implements STOP-1]
        status = ABSORBED
    elif memory[EVENTS, lane] == plan.budget:
        status = BUDGET_EXHAUSTED
    else:
        time, bias = memory[NEXT_TIME, lane], memory[NEXT_BIAS, lane]
        point, points = np.uint64(work.known[np.uint64(work.runs[lane])]), np.uint64(len(plan.grid))
        while point < points and is_after(time, bias, plan.error, plan.grid[point]):
            point += np.uint64(1)
        record(plan, work, lane, np.int64(point))
        if point == points:
            status = HORIZON
        elif is_before(time, bias, plan.error, plan.grid[point]):
            memory[DUE, lane] = plan.grid[point]
            return True
    if status < 0:
        work.doubts[lane] = Doubt.STEP
    else:
        finish(plan, work, lane, status)
    return False
