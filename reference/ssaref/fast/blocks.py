"""An ensemble's settings, and the blocks of runs that it produces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Flags, Floats, Integers
from ssaref.core.direct import direct_method
from ssaref.core.draws import seeded
from ssaref.core.errors import LimitError
from ssaref.core.model import Model, State
from ssaref.core.path import Event, Status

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

    @property
    def cells(self) -> int:
        """How many counts one run gives."""
        return len(self.times) * len(self.model.species)

    def float_times(self) -> Floats:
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
    events: Integers
    known: Integers  # How many of the times a run reached. Its later counts mean nothing.

    @classmethod
    def empty(cls, job: Job, first_run: int, runs: int) -> "RunBlock":
        counts = np.zeros((runs, len(job.times), len(job.model.species)), np.int64)
        events, known = np.zeros((2, runs), np.int64)
        return cls(first_run, counts, np.zeros(runs, np.uint8), events, known)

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

    def insert(self, part: "RunBlock") -> None:
        """Copy in a smaller block that holds some of these runs."""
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
