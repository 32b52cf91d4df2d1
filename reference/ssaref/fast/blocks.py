"""An ensemble's settings, and the blocks of runs that it produces."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Flags, Floats, Integers
from ssaref.core.draws import seeded, seeded_lots
from ssaref.core.errors import LimitError
from ssaref.core.exact.times import Time
from ssaref.core.interventions import exact_method
from ssaref.core.model import Model, State, Values
from ssaref.core.path import Event, Execution, Status, end_time

STATUSES = tuple(Status)
STATUS_NAMES = np.array([status.value for status in STATUSES])

# A callback that gets a number of runs finished and of events taken. It may raise to stop the job.
Watch = Callable[[int, int], None]


@dataclass(frozen=True)
class Job:
    """An ensemble's settings. The times increase from 0, and the last is the horizon."""

    model: Model
    times: Sequence[Fraction]
    seed: int
    budget: int | None = None
    runs: int = 1
    threads: int | None = None  # None is one for each core.
    scheduler: str | None = None  # The address of a Dask cluster.
    has_variables: bool = False  # Whether the results have a column for each variable too.

    @property
    def names(self) -> tuple[str, ...]:
        """The columns of the results."""
        variables = dict(self.model.variables) if self.has_variables else {}
        return (*self.model.names, *variables)

    @property
    def cells(self) -> int:
        """How many numbers one run gives."""
        return len(self.times) * len(self.names)

    def float_times(self) -> Floats:
        """The times as labels, each the nearest double."""
        if not 1e-300 < self.times[-1] < 1e300:
            raise LimitError("the times do not fit doubles; change the unit of time, or write .csv")
        return np.array([time.numerator / time.denominator for time in self.times])


@dataclass
class RunBlock:
    """Consecutive runs on the grid."""

    first_run: int
    counts: NDArray[Any]  # Run by time by species: int64, or Python ints if a count needs them.
    status: NDArray[np.uint8]  # An index into STATUSES.
    events: Integers
    known: Integers  # How many of the times a run reached. Its later counts mean nothing.
    # If interventions assign parameters: their values by run and time, as indices into the list.
    value_indices: Integers | None = None
    values: list[Values] = field(default_factory=list)

    @classmethod
    def empty(cls, job: Job, first_run: int, runs: int) -> "RunBlock":
        counts = np.zeros((runs, len(job.times), len(job.model.species)), np.int64)
        events, known = np.zeros((2, runs), np.int64)
        block = cls(first_run, counts, np.zeros(runs, np.uint8), events, known)
        if job.model.parameters:
            block.value_indices = np.zeros(counts.shape[:2], np.int64)
            block.values.append(job.model.initial_values)
        return block

    def __len__(self) -> int:
        return len(self.counts)

    def store(self, index: int, states: list[State]) -> None:
        """Set a run's first states, as Python ints if they pass 64 bits. [implements IN-10]"""
        try:
            self.counts[index, : len(states)] = states
        except OverflowError:
            self.counts = self.counts.astype(object)
            self.counts[index, : len(states)] = states
        self.known[index] = len(states)

    def store_values(self, index: int, rows: list[Values]) -> None:
        """Set the assigned parameters of a run at its first times."""
        if self.value_indices is not None:
            for point, values in enumerate(rows):
                if values != self.values[-1]:
                    self.values.append(values)
                self.value_indices[index, point] = len(self.values) - 1

    def insert(self, part: "RunBlock") -> None:
        """Copy in a smaller block that holds some of these runs, without its parameters."""
        if part.counts.dtype == object:
            self.counts = self.counts.astype(object, copy=False)
        start = part.first_run - self.first_run
        span = slice(start, start + len(part))
        self.counts[span], self.status[span] = part.counts, part.status
        self.events[span], self.known[span] = part.events, part.known

    def has_gaps(self) -> bool:
        return bool(self.known.min() < self.counts.shape[1])

    def gaps(self) -> Flags:
        """By run and time, whether the run's budget ran out before then. [implements STATUS-2]"""
        return np.arange(self.counts.shape[1]) >= self.known[:, None]

    def with_gaps(self) -> NDArray[Any]:
        """The counts with NaN in the gaps: as floats if all fit exactly, or else as objects."""
        counts, kind = self.counts, self.counts.dtype
        if kind == np.int64:
            fits = counts.min(initial=0) >= -(2**53) and counts.max(initial=0) <= 2**53
            kind = np.dtype(float if fits else object)
        counts = counts.astype(kind)
        counts[self.gaps()] = np.nan
        return counts


def run_exactly(job: Job, block: RunBlock, index: int, watch: Watch) -> None:
    """Fill in one run of a block from the exact engine. [implements PATH-1, STATUS-2, INT-7]"""
    model, times, run = job.model, job.times, block.first_run + index
    points: list[tuple[State, Values]] = []
    values, events, reached = model.initial_values, 0, Time()
    draws, lots = seeded(job.seed, run), seeded_lots(job.seed, run)
    for step in exact_method(model, draws, lots, times[-1], job.budget):
        if isinstance(change := step.outcome, Event | Execution):
            while change.time > times[len(points)]:
                points.append((step.state, values))
            values = change.values if isinstance(change, Execution) else values
            events, reached = events + isinstance(change, Event), change.time
        watch(0, isinstance(change, Event))
    assert isinstance(step.outcome, Status)
    known = bisect_right(times, end_time(step.outcome, reached, times[-1]))
    points += [(step.state, values)] * (known - len(points))
    block.store(index, [state for state, _ in points])
    block.store_values(index, [values for _, values in points])
    block.status[index], block.events[index] = STATUSES.index(step.outcome), events
    watch(1, 0)


def block_exactly(job: Job, first_run: int, runs: int, watch: Watch) -> RunBlock:
    """A block of runs from the exact engine alone."""
    block = RunBlock.empty(job, first_run, runs)
    for index in range(runs):
        run_exactly(job, block, index, watch)
    return block
