"""Running the kernel, with a hand-over for each doubt. [implements ENS-1]"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial

from ssaref.array_types import Floats
from ssaref.core.errors import SsarefError
from ssaref.core.model.phases import Phases
from ssaref.fast.blocks import Job, RunBlock, Watch, block_exactly
from ssaref.fast.compiler.kernel_tables import CompiledJob
from ssaref.fast.hand_overs import HandOvers, Need, RestartError
from ssaref.fast.kernel.lanes import END_RUN, EVENTS_DONE, IDLE, NEXT_RUN, RUNS_DONE, Doubt
from ssaref.fast.kernel.memos import WANTED, WANTED_LANE
from ssaref.fast.kernel.plan import EVENTS
from ssaref.fast.loaded_kernel import LoadedKernel


def engines(job: Job) -> Callable[[], Callable[[int, int, Watch], RunBlock]]:
    """Prepare a job. Each thread then calls the result, for its own function that fills blocks."""
    model = job.model
    if not model.species or (not model.is_plain and Phases(model).timing_species):
        return lambda: partial(block_exactly, job)
    compiled = CompiledJob(job)
    return lambda: FastEngine(compiled).run


class FastEngine:
    """Fills blocks for one job, in one thread. Threads may share a compiled job."""

    def __init__(self, compiled: CompiledJob) -> None:
        self.compiled, self.kernel = compiled, LoadedKernel(compiled)
        self.fallbacks: Counter[str] = Counter()  # How often each kind was needed.

    def run(
        self, first_run: int, runs: int, watch: Watch, origins: Floats | None = None
    ) -> RunBlock:
        """A block of runs, or the error of the lowest one that has any. [implements ENS-3]

        In a job with two times, `origins` may give a row for each run: the share of the horizon at
        which it starts, and then its counts less their bases.
        """
        block = RunBlock.empty(self.compiled.job, first_run, runs)
        self.kernel.begin(block, origins, is_fine=False)
        stopped = fill_block(HandOvers(self.kernel, self.fallbacks, watch, is_alone=False))
        self.kernel.complete(block)
        for index, reason in sorted(stopped.items()):
            if isinstance(reason, SsarefError):
                raise reason
            compiled = self.compiled if origins is None else self._starting_at(origins[index])
            block.insert(alone := self.run_alone(compiled, first_run + index, reason, watch))
            if alone.value_indices is not None:
                block.store_values(index, [alone.values[i] for i in alone.value_indices[0]])
        return block

    def _starting_at(self, origin: Floats) -> CompiledJob:
        job, (time, *offsets) = self.compiled.job, origin.tolist()
        species = tuple(
            replace(each, initial=base + int(offset))
            for each, base, offset in zip(
                job.model.species, self.compiled.bases, offsets, strict=True
            )
        )
        times = [Fraction(0), (1 - Fraction(time)) * job.times[-1]]
        return CompiledJob(replace(job, model=replace(job.model, species=species), times=times))

    def run_alone(
        self, compiled: CompiledJob, run: int, restart: RestartError, watch: Watch
    ) -> RunBlock:
        """Start a run again with a kernel to itself. That is needed at most three times."""
        fine_events = -1.0  # The fine clock stops after the first doubt, and a second is rare.
        while True:
            self.fallbacks[restart.need.value] += 1
            if restart.need is Need.EXACT_ENGINE:
                return block_exactly(compiled.job, run, 1, watch)
            if restart.need is Need.FINE_CLOCK:
                fine_events = restart.events if fine_events < 0 else math.inf
            block, kernel = RunBlock.empty(compiled.job, run, 1), LoadedKernel(compiled)
            kernel.begin(block, None, is_fine=fine_events >= 0)
            stopped = fill_block(
                HandOvers(kernel, self.fallbacks, watch, is_alone=True), fine_events
            )
            if not stopped:
                kernel.complete(block)
                return block
            if isinstance(stopped[0], SsarefError):
                raise stopped[0]
            restart = stopped[0]


def fill_block(
    hand_overs: HandOvers, fine_events: float = -1
) -> dict[int, SsarefError | RestartError]:
    """Run the kernel to the end of its block. Return why each run that it left has stopped."""
    kernel, told_runs, told_events = hand_overs.kernel, 0, 0
    runs, doubts, counters = kernel.work.runs, kernel.work.doubts, kernel.work.counters
    stopped: dict[int, SsarefError | RestartError] = {}

    def hand_over(task: Callable[[int], None], lane: int) -> None:
        if (run := int(runs[lane])) != IDLE:
            try:
                task(lane)
            except RestartError as restart:
                stopped[run], runs[lane] = restart, IDLE
            except SsarefError as error:  # Only a lower run can matter now.
                stopped[run], counters[END_RUN] = error, run
                runs[runs >= run] = IDLE

    while counters[NEXT_RUN] < counters[END_RUN] or runs.max() != IDLE:
        kernel.advance()
        for memo, task in (
            (kernel.memo, hand_overs.supply_rate),
            (kernel.settlements, hand_overs.settle),
        ):
            if memo.notes[WANTED] >= 0:
                hand_over(task, memo.notes[WANTED_LANE])
                memo.notes[WANTED] = -1
        for lane in doubts.nonzero()[0].tolist():
            hand_over(hand_overs.complete_step, lane)
            doubts[lane] = Doubt.NONE
        for lane in kernel.lanes_out_of_range():
            hand_over(lambda lane: hand_overs.move(lane, kernel.state(lane)), lane)
        under_way = int(kernel.work.memory[EVENTS] @ (runs != IDLE))
        if under_way > fine_events >= 0:
            kernel.stop_fine_clock()
        events = int(counters[EVENTS_DONE]) + under_way
        hand_overs.watch(int(counters[RUNS_DONE]) - told_runs, events - told_events)
        told_runs, told_events = int(counters[RUNS_DONE]), events
    return stopped
