"""What is asked of an ensemble, and the blocks of runs that answer it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.core.direct import direct_method
from ssaref.core.draws import seeded
from ssaref.core.errors import LimitError
from ssaref.core.model import Model, State
from ssaref.core.path import Event, Status

STATUSES = tuple(Status)
STATUS_NAMES = np.array([status.value for status in STATUSES])

# Told of the runs finished and the events taken since it was last called. It may raise to stop.
Watch = Callable[[int, int], None]


@dataclass(frozen=True)
class Job:
    """The times increase from 0, and the last is the horizon."""

    model: Model
    times: Sequence[Fraction]
    seed: int
    budget: int | None = None
    runs: int = 1
    threads: int | None = None  # None is one for each core.
    scheduler: str | None = None  # The address of a Dask cluster.

    @property
    def cells(self) -> int:
        """The counts that one run gives."""
        return len(self.times) * len(self.model.species)

    def float_times(self) -> NDArray[np.float64]:
        """The times as labels, each the nearest double."""
        if not 1e-300 < self.times[-1] < 1e300:
            raise LimitError("the times do not fit doubles; change the unit of time, or write .csv")
        return np.array([time.numerator / time.denominator for time in self.times])


@dataclass
class RunBlock:
    """Consecutive runs on the grid."""

    first_run: int
    counts: NDArray[Any]  # Run by time by species: int64, or Python ints if some count needs them.
    status: NDArray[np.uint8]  # An index into STATUSES.
    events: NDArray[np.int64]
    known: NDArray[np.int64]  # How many of the times a run reached. Its later counts mean nothing.

    @classmethod
    def empty(cls, job: Job, first_run: int, runs: int) -> "RunBlock":
        counts = np.zeros((runs, len(job.times), len(job.model.species)), np.int64)
        events, known = np.zeros((2, runs), np.int64)
        return cls(first_run, counts, np.zeros(runs, np.uint8), events, known)

    def __len__(self) -> int:
        return len(self.counts)

    def store(self, index: int, states: list[State]) -> None:
        """Set the first states of one run, widening the counts if they pass 64 bits.
        [implements IN-10]"""
        try:
            self.counts[index, : len(states)] = states
        except OverflowError:
            self.counts = self.counts.astype(object)
            self.counts[index, : len(states)] = states
        self.known[index] = len(states)

    def insert(self, part: "RunBlock") -> None:
        """Take in a block of some of these runs."""
        if part.counts.dtype == object:
            self.counts = self.counts.astype(object, copy=False)
        start = part.first_run - self.first_run
        span = slice(start, start + len(part))
        self.counts[span], self.status[span] = part.counts, part.status
        self.events[span], self.known[span] = part.events, part.known

    def has_gaps(self) -> bool:
        return bool(self.known.min() < self.counts.shape[1])

    def gaps(self) -> NDArray[np.bool_]:
        """By run and time, whether the run's budget ran out before then. [implements STATUS-2]"""
        return np.arange(self.counts.shape[1]) >= self.known[:, None]

    def with_gaps(self) -> NDArray[Any]:
        """The counts with NaN in the gaps: as floats if that rounds none, or else as objects."""
        fits = self.counts.min(initial=0) >= -(2**53) and self.counts.max(initial=0) <= 2**53
        counts = self.counts.astype(float if fits else object)
        counts[self.gaps()] = np.nan
        return counts


def run_exactly(job: Job, block: RunBlock, index: int, watch: Watch) -> None:
    """Fill in one run of a block from the exact engine. [implements PATH-1, STATUS-2]"""
    model, times = job.model, job.times
    draws = seeded(job.seed, block.first_run + index)
    states, events = [model.initial], 0
    for step in direct_method(model, draws, times[-1], job.budget):
        if isinstance(step.outcome, Event):
            while step.outcome.time > times[len(states)]:
                states.append(step.state)
            events += 1
            watch(0, 1)
    if step.outcome is not Status.BUDGET_EXHAUSTED:
        states += [step.state] * (len(times) - len(states))
    block.store(index, states)
    block.status[index], block.events[index] = STATUSES.index(step.outcome), events
    watch(1, 0)
