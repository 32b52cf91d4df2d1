"""One lane at a time: starting a run, recording it on the grid, and stopping it."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.core.path import Status
from ssaref.fast.blocks import STATUSES
from ssaref.fast.compiler.kernel_tables import CARRY, COUNTS, DRIFT, DUE, EVENTS, TIME, TOTAL, Plan
from ssaref.fast.kernel.jit import inlined
from ssaref.fast.kernel.propensities import LEAST_TOTAL, MOST_TOTAL, Sheet
from ssaref.fast.kernel.streams import Streams, start_stream

IDLE = -1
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
    draft: Sheet  # These two are scratch space for leaps.
    words: Streams
    runs: NDArray[np.int64]  # Each lane's place in the block, or IDLE.
    doubts: NDArray[np.int64]
    tally: NDArray[np.int64]
    first_run: np.uint64
    counts: NDArray[np.int64]  # These four are the block's.
    status: NDArray[np.uint8]
    events: NDArray[np.int64]
    known: NDArray[np.int64]


@inlined
def _record(plan: Plan, work: Work, lane: int, end: int | np.int64) -> None:
    """The lane's state is its run's state at each further grid time before index `end`."""
    run = np.uint64(work.runs[lane])
    for point in range(work.known[run], end):
        for species in range(len(plan.initial)):
            count = work.sheet[np.uint64(COUNTS + species), np.uint64(lane)]
            work.counts[run, np.uint64(point), np.uint64(species)] = count
    work.known[run] = end


@inlined
def start(plan: Plan, work: Work, lane: int) -> int:
    """Give an idle lane the next run. Return its bit, or 0 if no run is left.
    [implements STEP-0]"""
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
def attend(plan: Plan, work: Work, lane: int, suspect: int) -> bool:
    """See to a lane that may stop or pass a grid time. Return whether its event happens."""
    sheet, status = work.sheet, -1
    if suspect or not (sheet[TOTAL, lane] == 0 or LEAST_TOTAL <= sheet[TOTAL, lane] <= MOST_TOTAL):
        pass
    elif sheet[TOTAL, lane] == 0:  # [implements STOP-1]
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
