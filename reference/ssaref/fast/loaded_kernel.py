"""The kernel with a job's plan and memory, as Python sees them between calls."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Floats
from ssaref.core.model import State
from ssaref.fast.blocks import RunBlock
from ssaref.fast.compiler.kernel_tables import CompiledJob
from ssaref.fast.compiler.layouts import Layout
from ssaref.fast.compiler.planner import Planner
from ssaref.fast.episodes import Episodes
from ssaref.fast.kernel.event_loop import advance
from ssaref.fast.kernel.forecasts import FORECAST_ROWS, TABLE_SIZE
from ssaref.fast.kernel.lanes import END_RUN, IDLE, NEXT_RUN, Doubt, Workspace
from ssaref.fast.kernel.margins import MAX_WHOLE
from ssaref.fast.kernel.memos import blank_table, new_memo
from ssaref.fast.kernel.packs import LANES
from ssaref.fast.kernel.plan import COUNTS, VALUES
from ssaref.fast.kernel.streams import STREAM_ROWS

COST_OF_A_CALL = 10_000_000  # In nanoseconds. After that the kernel returns, so Ctrl-C is prompt.
MAX_OFFSET = MAX_WHOLE // 2  # Between calls, no count is further than this from its base.
MAX_EPISODES = 2**16  # With more, the next block starts without any.
LINE_WORDS = 16  # A cache line is at most 128 bytes.


class LoadedKernel:
    """It fills one block at a time, in one thread."""

    def __init__(self, compiled: CompiledJob) -> None:
        self._load(compiled)
        self.episodes, self.forecasts = Episodes(compiled), blank_table((TABLE_SIZE,), np.uint32)

    def _load(self, compiled: CompiledJob) -> None:
        self.compiled, self.planner = compiled, Planner(compiled)
        reads = compiled.formula_reads.values()
        self.memo = new_memo(len(reads), max(map(len, reads), default=0), 3)
        self.counts = slice(COUNTS, COUNTS + len(compiled.bases))  # The rows that hold them.
        rows = len(compiled.settlement_rows)
        self.settlements = new_memo(rows > 0, len(compiled.settlement_reads), rows)
        self.assigned_sizes = np.zeros(len(compiled.bases))  # The largest that settlements give.

    def begin(self, block: RunBlock, origins: Floats | None, is_fine: bool) -> None:
        """Get ready to fill a block, with or without the fine clock."""
        if len(self.episodes.known) > MAX_EPISODES:
            self._load(self.compiled)
            self.episodes = Episodes(self.compiled)
        runs, doubts, counters = _by_lane([IDLE, Doubt.NONE, 0], 3, np.int64)
        counters[END_RUN] = len(block)
        memory = _by_lane([], self.compiled.program.state_end, np.float64)
        self.work = Workspace(
            memory=memory,
            streams=_by_lane([], STREAM_ROWS, np.uint64),
            scratch=memory,
            words=_by_lane([], FORECAST_ROWS, np.uint64),
            forecasts=self.forecasts,
            rests=memory if is_fine else memory[:0],
            places=_by_lane([], 2, np.int64),
            firings=np.zeros(0, np.int64),
            settlements=self.settlements,
            runs=runs,
            doubts=doubts,
            counters=counters,
            first_run=np.uint64(block.first_run),
            origins=np.zeros((0, 0)) if origins is None else origins,
            counts=block.counts,
            status=block.status,
            events=block.events,
            known=block.known,
            value_indices=np.zeros((0, 0), np.int64)
            if block.value_indices is None
            else block.value_indices,
        )
        starts = self.compiled.initial[None] if origins is None else origins[:, 1:]
        self._start_sizes, self._steps_taken = np.abs(starts).max(axis=0, initial=0), 0
        self._bases = [(0, self.compiled.bases)]  # Each holds from a point of the grid on.
        self.layout: Layout = self._install(self._needed_layout(self._start_sizes), 0)

    def advance(self) -> None:
        """Call the kernel once, for too few steps to take a count or a pool out of range."""
        sizes = np.abs(self.work.memory[self.counts, self.work.runs != IDLE])
        sizes = np.max([sizes.max(axis=1, initial=0), self._start_sizes, self.assigned_sizes], 0)
        if (layout := self._needed_layout(sizes)) is not self.layout:
            self.layout = self._install(layout, self.plan.error)
        room = (layout.max_count - int(sizes.max(initial=0))) // self.compiled.largest_change
        steps = min(1 + int(COST_OF_A_CALL / layout.step_cost), room // LANES)
        self._steps_taken = steps - advance(self.plan, self.work, self.memo, steps)

    def _needed_layout(self, sizes: Floats) -> Layout:
        work = self.work
        runs = (
            np.count_nonzero(work.runs != IDLE) + work.counters[END_RUN] - work.counters[NEXT_RUN]
        )
        lanes = 1 if runs <= 1 else LANES // 4 if runs < LANES // 2 else LANES
        return self.planner.layout(sizes, lanes, self._steps_taken)

    def _install(self, layout: Layout, error: float) -> Layout:
        """Change to a new plan. The clocks keep the error that they got under earlier ones."""
        self.plan = layout.plan._replace(error=max(error, layout.plan.error))
        rows, old = self.compiled.program.rows, self.work
        memory = _by_lane(rows, layout.rows, np.float64)
        memory[: self.plan.state_end] = old.memory[: self.plan.state_end]
        scratch = _by_lane(rows, layout.rows, np.float64) if self.plan.is_small else memory[:0]
        rests = old.rests
        if len(rests):
            rests = _by_lane(self.compiled.program.rests, layout.rows, np.float64)
            rests[:COUNTS] = old.rests[:COUNTS]
        self.work = old._replace(
            memory=memory, scratch=scratch, rests=rests, firings=layout.firings
        )
        return layout

    def stop_fine_clock(self) -> None:
        self.work = self.work._replace(rests=self.work.rests[:0])

    def state(self, lane: int) -> State:
        offsets = self.work.memory[self.counts, lane].astype(np.int64).tolist()
        return tuple(map(sum, zip(self.compiled.bases, offsets, strict=True)))

    def set_state(self, lane: int, state: State) -> bool:
        """Return whether it is in range. If not, nothing is changed."""
        offsets = [count - base for count, base in zip(state, self.compiled.bases, strict=True)]
        if fits := max(map(abs, offsets), default=0) <= MAX_OFFSET:
            self.work.memory[self.counts, lane] = offsets
        return fits

    def lanes_out_of_range(self) -> list[int]:
        is_far = np.abs(self.work.memory[self.counts]).max(axis=0, initial=0) > MAX_OFFSET
        return [*np.flatnonzero(is_far & (self.work.runs != IDLE))]

    def rebase(self, lane: int, state: State) -> None:
        """Set a state that is out of range, by giving the block's only run new bases."""
        self._load(CompiledJob(self.compiled.job, state))
        self.work = self.work._replace(settlements=self.settlements)
        self._bases.append((int(self.work.known[0]), self.compiled.bases))
        self._start_sizes = np.zeros_like(self._start_sizes)
        self.set_state(lane, state)

    def record(self, lane: int, end: int) -> None:
        """As `lanes.record`, which is too slow in Python."""
        work, run = self.work, self.work.runs[lane]
        points, work.known[run] = slice(work.known[run], end), end
        work.counts[run, points] = work.memory[self.counts, lane]
        if len(work.value_indices):
            work.value_indices[run, points] = work.memory[VALUES, lane]

    def complete(self, block: RunBlock) -> None:
        """Turn the offsets that the kernel has recorded into counts, and list the parameters."""
        if any(any(bases) for _, bases in self._bases):
            table = np.empty(block.counts.shape[1:], object)
            for point, bases in self._bases:
                table[point:] = bases
            block.counts = block.counts + table
            with suppress(OverflowError):
                block.counts = block.counts.astype(np.int64)
        if block.value_indices is not None:
            block.values = list(self.episodes.values)


def _by_lane(values: Sequence[float], rows: int, kind: type[np.generic]) -> NDArray[Any]:
    """Rows that start with these values in each lane, in cache lines that no thread shares."""
    padded = np.zeros(rows * LANES + 2 * LINE_WORDS, kind)
    start = -padded.ctypes.data // padded.itemsize % LINE_WORDS
    memory = padded[start : start + rows * LANES].reshape(-1, LANES)
    memory.T[:, : len(values)] = values
    return memory
