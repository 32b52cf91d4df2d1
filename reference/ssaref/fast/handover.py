"""Running the kernel on a block, and handing each of its doubts to the exact engine.
[implements ENS-1]"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.core.direct import select_channel
from ssaref.core.errors import SsarefError
from ssaref.core.model import State
from ssaref.fast.blocks import Job, RunBlock, Watch, run_exactly
from ssaref.fast.compiler.kernel_tables import COUNTS, EVENTS, UNIFORM, Layout, lay_out
from ssaref.fast.compiler.programs import enclose
from ssaref.fast.kernel.event_loop import advance
from ssaref.fast.kernel.lanes import END_RUN, EVENTS_DONE, IDLE, NEXT_RUN, RUNS_DONE, Doubt, Work
from ssaref.fast.kernel.packs import LANES
from ssaref.fast.kernel.propensities import LEAST_RATE, Memo
from ssaref.fast.kernel.streams import STREAM_ROWS

WORK_PER_CALL = 4_000_000  # Table entries that the kernel may visit before it returns: some 10 ms.
MEMO_CELLS = 2**19
LINE_WORDS = 16  # A cache line is at most 128 bytes.


class Engine:
    """Fills blocks for one job, in one thread. Threads may share a layout."""

    def __init__(self, job: Job, layout: Layout | None = None) -> None:
        self.job, self.model = job, job.model
        self.plan, rows, self.bases, self.units = layout or lay_out(job)
        self.sheet, self.draft = _by_lane(rows, np.float64), _by_lane(rows, np.float64)
        formulas = self.plan.formulas
        width = 1 + int((formulas["reads_end"] - formulas["reads"]).max(initial=0))
        # One step's rates must all fit at once, or the step could never be taken.
        least = max(4 * LANES * len(formulas), MEMO_CELLS // width if len(formulas) else 1)
        slots = 1 << least.bit_length()
        self.memo = Memo(np.zeros((slots, width), np.int64), np.zeros((slots, 2)), np.full(3, -1))
        self.remembered = 0
        self.hand_overs: Counter[str] = Counter()

    def run(self, first_run: int, runs: int, watch: Watch) -> RunBlock:
        """A block of runs, or the error of the lowest one that has any. [implements ENS-3]"""
        block = RunBlock.empty(self.job, first_run, runs)
        lane_runs, doubts, tally = _by_lane([IDLE, Doubt.NONE, 0], np.int64)
        tally[END_RUN] = runs
        work = Work(
            sheet=self.sheet,
            streams=_by_lane([0] * STREAM_ROWS, np.uint64),
            draft=self.draft,
            words=_by_lane([0, 0], np.uint64),
            runs=lane_runs,
            doubts=doubts,
            tally=tally,
            first_run=np.uint64(first_run),
            counts=block.counts,
            status=block.status,
            events=block.events,
            known=block.known,
        )
        unfinished, failure = self._filter(work, watch)
        if any(self.bases):
            block.counts = block.counts + np.array(self.bases, object)
            with suppress(OverflowError):
                block.counts = block.counts.astype(np.int64)
        for index in sorted(unfinished):
            if index < work.tally[END_RUN]:
                self.hand_overs["path"] += 1
                run_exactly(self.job, block, index, watch)
        if failure:
            raise failure
        return block

    def _filter(self, work: Work, watch: Watch) -> tuple[list[int], SsarefError | None]:
        """Run the kernel to the end. Return the runs that it gave up, and the lowest error."""
        plan, tally = self.plan, work.tally
        steps = 1 + WORK_PER_CALL // (32 + len(self.sheet) + len(plan.moves))
        unfinished: list[int] = []
        failure, told_runs, told_events = None, 0, 0
        while tally[NEXT_RUN] < tally[END_RUN] or work.runs.max() != IDLE:
            advance(plan, work, self.memo, steps)
            for lane in self._waiting(work):
                run = int(work.runs[lane])
                try:
                    if run != IDLE and not self._resolve(work, lane):
                        unfinished.append(run)
                        work.runs[lane] = IDLE
                except SsarefError as error:  # Only a lower run can matter now.
                    failure, tally[END_RUN] = error, run
                    work.runs[work.runs >= run] = IDLE
                work.doubts[lane], self.memo.missing[0] = Doubt.NONE, -1
            events = int(tally[EVENTS_DONE] + self.sheet[EVENTS] @ (work.runs != IDLE))
            watch(int(tally[RUNS_DONE]) - told_runs, events - told_events)
            told_runs, told_events = int(tally[RUNS_DONE]), events
        return unfinished, failure

    def _waiting(self, work: Work) -> list[int]:
        """The lanes that need the exact engine."""
        formula, lane, _ = self.memo.missing.tolist()
        return [lane] if formula >= 0 else list(map(int, work.doubts.nonzero()[0]))

    def _resolve(self, work: Work, lane: int) -> bool:
        """Ask the exact engine what a lane needs. Return whether the lane can go on."""
        offsets = self.sheet[COUNTS : COUNTS + len(self.bases), lane]
        state = tuple(base + int(x) for base, x in zip(self.bases, offsets.tolist(), strict=True))
        if self.memo.missing[0] >= 0:
            self._remember(state, lane)
            return True
        rates = self.model.propensities(state)  # This raises at an ill-posed state.
        if work.doubts[lane] == Doubt.PATH:
            return False
        self.hand_overs["channel"] += 1
        channel = select_channel(rates, sum(rates), Fraction(self.sheet[UNIFORM, lane]))
        for index, amount in self.model.channels[channel - 1].change:
            offsets[index] += amount
        return True

    def _remember(self, state: State, lane: int) -> None:
        """Supply the rate that the kernel missed."""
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
        self.hand_overs["rate"] += 1
        low, high = enclose(rate / self.units[channel])
        slot, counts = memo.missing[2], self.sheet[self.plan.reads[start:end], lane]
        memo.keys[slot, : 1 + len(counts)] = channel + 1, *counts
        memo.intervals[slot] = low, max(high, LEAST_RATE) if rate else 0


def _by_lane(rows: Sequence[float], kind: type[np.generic]) -> NDArray[Any]:
    """Rows with their values in every lane, on cache lines that no other thread can share."""
    memory = np.empty(len(rows) * LANES + 2 * LINE_WORDS, kind)
    start = -memory.ctypes.data // memory.itemsize % LINE_WORDS
    sheet = memory[start : start + len(rows) * LANES].reshape(-1, LANES)
    sheet.T[:] = rows
    return sheet
