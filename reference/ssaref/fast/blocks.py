"""What is asked of an ensemble, and the blocks of runs that answer it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.direct import direct_method
from ssaref.draws import seeded
from ssaref.model import Model, State
from ssaref.path import Event, Status

STATUSES = tuple(Status)

# Told of the runs finished and the events taken since it was last called. It may raise to stop.
Watch = Callable[[int, int], None]


@dataclass(frozen=True)
class Request:
    """The times increase from 0, and the last is the horizon."""

    model: Model
    times: Sequence[Fraction]
    seed: int
    budget: int | None = None


@dataclass
class Block:
    """Consecutive runs on the grid."""

    first_run: int
    counts: NDArray[Any]  # Run by time by species: int64, or Python ints if some count needs them.
    status: NDArray[np.uint8]  # An index into STATUSES.
    events: NDArray[np.int64]
    known: NDArray[np.int64]  # How many of the times a run reached. Its later counts mean nothing.

    @classmethod
    def empty(cls, request: Request, first_run: int, runs: int) -> "Block":
        counts = np.zeros((runs, len(request.times), len(request.model.species)), np.int64)
        events, known = np.zeros((2, runs), np.int64)
        return cls(first_run, counts, np.zeros(runs, np.uint8), events, known)

    def __len__(self) -> int:
        return len(self.counts)

    def store(self, index: int, states: list[State]) -> None:
        """Set the first states of one run, widening the counts if they pass 64 bits. [IN-10]"""
        try:
            self.counts[index, : len(states)] = states
        except OverflowError:
            self.counts = self.counts.astype(object)
            self.counts[index, : len(states)] = states
        self.known[index] = len(states)


def run_exactly(request: Request, block: Block, index: int, watch: Watch) -> None:
    """Fill in one run of a block from the exact engine. [PATH-1] [STATUS-2]"""
    model, times = request.model, request.times
    draws = seeded(request.seed, block.first_run + index)
    states, events = [model.initial], 0
    for step in direct_method(model, draws, times[-1], request.budget):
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
