"""Running the kernel, with the exact engine as the fallback for each doubt. [implements ENS-1]"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Floats
from ssaref.core.direct import select_channel
from ssaref.core.errors import SsarefError
from ssaref.core.model import State
from ssaref.fast.blocks import Job, RunBlock, Watch, block_exactly, run_exactly
from ssaref.fast.compiler.kernel_tables import CompiledJob
from ssaref.fast.compiler.programs import doubles_around
from ssaref.fast.kernel.event_loop import advance
from ssaref.fast.kernel.lanes import (
    END_RUN,
    EVENTS_DONE,
    IDLE,
    NEXT_RUN,
    RUNS_DONE,
    Doubt,
    Workspace,
)
from ssaref.fast.kernel.packs import LANES
from ssaref.fast.kernel.plan import COUNTS, EVENTS, UNIFORM
from ssaref.fast.kernel.propensities import MIN_RATE, Memo
from ssaref.fast.kernel.streams import STREAM_ROWS

WORK_PER_CALL = 4_000_000  # Table entries that the kernel may visit before it returns: about 10 ms.
MEMO_CELLS = 2**19
LINE_WORDS = 16  # A cache line is at most 128 bytes.


def engines(job: Job) -> Callable[[], Callable[[int, int, Watch], RunBlock]]:
    """Prepare a job. Each thread then calls the result, for its own function that fills blocks."""
    if not (job.model.is_plain and job.model.species):
        return lambda: partial(block_exactly, job)
    compiled = CompiledJob(job)
    return lambda: FastEngine(compiled).run


class FastEngine:
    """Fills blocks for one job, in one thread. Threads may share a compiled job."""

    def __init__(self, compiled: CompiledJob) -> None:
        self.job, self.model, self.plan = compiled.job, compiled.job.model, compiled.plan
        self.bases, self.units = compiled.bases, compiled.units
        self.memory, self.scratch = (_by_lane(compiled.program.rows, np.float64) for _ in range(2))
        formulas = self.plan.formulas
        width = 1 + int((formulas["reads_end"] - formulas["reads"]).max(initial=0))
        # One step's rates must all fit at once, or the step could never be taken.
        least = max(4 * LANES * len(formulas), MEMO_CELLS // width if len(formulas) else 1)
        slots = 1 << least.bit_length()
        self.memo = Memo(np.zeros((slots, width), np.int64), np.zeros((slots, 2)), np.full(3, -1))
        self.remembered = 0
        self.fallbacks: Counter[str] = Counter()  # How often each kind was needed.

    def run(
        self, first_run: int, runs: int, watch: Watch, origins: Floats | None = None
    ) -> RunBlock:
        """A block of runs, or the error of the lowest one that has any. [implements ENS-3]

        In a job with two times, `origins` may give a row for each run: the share of the horizon at
        which it starts, and then its counts less their bases.
        """
        block = RunBlock.empty(self.job, first_run, runs)
        lane_runs, doubts, counters = _by_lane([IDLE, Doubt.NONE, 0], np.int64)
        counters[END_RUN] = runs
        work = Workspace(
            memory=self.memory,
            streams=_by_lane([0] * STREAM_ROWS, np.uint64),
            scratch=self.scratch,
            words=_by_lane([0, 0], np.uint64),
            runs=lane_runs,
            doubts=doubts,
            counters=counters,
            first_run=np.uint64(first_run),
            origins=np.zeros((0, 0)) if origins is None else origins,
            counts=block.counts,
            status=block.status,
            events=block.events,
            known=block.known,
        )
        unfinished, failure = self._run_kernel(work, watch)
        if any(self.bases):
            block.counts = block.counts + np.array(self.bases, object)
            with suppress(OverflowError):
                block.counts = block.counts.astype(np.int64)
        for index in sorted(unfinished):
            if index < work.counters[END_RUN]:
                self.fallbacks["path"] += 1
                job = self.job if origins is None else self._job_from(origins[index])
                run_exactly(job, block, index, watch)
        if failure:
            raise failure
        return block

    def _job_from(self, origin: Floats) -> Job:
        time, *offsets = origin.tolist()
        species = tuple(
            replace(each, initial=base + int(offset))
            for each, base, offset in zip(self.model.species, self.bases, offsets, strict=True)
        )
        times = [Fraction(0), (1 - Fraction(time)) * self.job.times[-1]]
        return replace(self.job, model=replace(self.model, species=species), times=times)

    def _run_kernel(self, work: Workspace, watch: Watch) -> tuple[list[int], SsarefError | None]:
        """Run the kernel to the end. Return the runs that it gave up, and the lowest error."""
        plan, counters = self.plan, work.counters
        steps = 1 + WORK_PER_CALL // (32 + len(self.memory) + len(plan.changes))
        unfinished: list[int] = []
        failure, told_runs, told_events = None, 0, 0
        while counters[NEXT_RUN] < counters[END_RUN] or work.runs.max() != IDLE:
            advance(plan, work, self.memo, steps)
            formula, lacking, _ = self.memo.missing.tolist()  # A missing rate comes before doubts.
            for lane in [lacking] if formula >= 0 else work.doubts.nonzero()[0].tolist():
                run = int(work.runs[lane])
                try:
                    if run != IDLE and not self._resolve(work, lane):
                        unfinished.append(run)
                        work.runs[lane] = IDLE
                except SsarefError as error:  # Only a lower run can matter now.
                    failure, counters[END_RUN] = error, run
                    work.runs[work.runs >= run] = IDLE
                work.doubts[lane], self.memo.missing[0] = Doubt.NONE, -1
            events = int(counters[EVENTS_DONE] + self.memory[EVENTS] @ (work.runs != IDLE))
            watch(int(counters[RUNS_DONE]) - told_runs, events - told_events)
            told_runs, told_events = int(counters[RUNS_DONE]), events
        return unfinished, failure

    def _resolve(self, work: Workspace, lane: int) -> bool:
        """Ask the exact engine what a lane needs. Return whether the lane can go on."""
        offsets = self.memory[COUNTS : COUNTS + len(self.bases), lane]
        state = tuple(base + int(x) for base, x in zip(self.bases, offsets.tolist(), strict=True))
        if self.memo.missing[0] >= 0:
            self._remember(state, lane)
            return True
        rates = self.model.propensities(state)  # This raises at an ill-posed state.
        if work.doubts[lane] == Doubt.PATH:
            return False
        self.fallbacks["channel"] += 1
        channel = select_channel(rates, sum(rates), Fraction(self.memory[UNIFORM, lane]))
        for index, amount in self.model.channels[channel - 1].change:
            offsets[index] += amount
        return True

    def _remember(self, state: State, lane: int) -> None:
        """Put the rate that the kernel needs into the memo, or empty the memo if it is full."""
        memo, self.remembered = self.memo, self.remembered + 1
        if 2 * self.remembered > len(memo.keys):
            memo.keys[:], self.remembered = 0, 0
            return
        channel, _, _, _, start, end, _ = self.plan.formulas[memo.missing[0]].tolist()
        try:
            rate = self.model.propensity(state, channel + 1)
        except SsarefError:
            self.model.propensities(state)  # An earlier channel's error comes first.
            raise
        self.fallbacks["rate"] += 1
        low, high = doubles_around(rate / self.units[channel])
        slot, counts = memo.missing[2], self.memory[self.plan.reads[start:end], lane]
        memo.keys[slot, : 1 + len(counts)] = channel + 1, *counts
        memo.intervals[slot] = low, max(high, MIN_RATE) if rate else 0


def _by_lane(rows: Sequence[float], kind: type[np.generic]) -> NDArray[Any]:
    """A row for each value, copied to every lane, on cache lines that no other thread shares."""
    padded = np.empty(len(rows) * LANES + 2 * LINE_WORDS, kind)
    start = -padded.ctypes.data // padded.itemsize % LINE_WORDS
    memory = padded[start : start + len(rows) * LANES].reshape(-1, LANES)
    memory.T[:] = rows
    return memory
