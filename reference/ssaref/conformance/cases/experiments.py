"""The task of a statistical case: many runs of a model, as samples or as event logs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil

from ssaref.arguments import time_grid
from ssaref.conformance.cases.case import shared_message
from ssaref.core.model import Model, State
from ssaref.protocol.messages import EventsRequest, SamplesRequest

# An experiment is split into requests of about this size, so that no reply is too slow or large.
_MOST_EVENTS = 500_000
_MOST_NUMBERS = 3_000_000
MOST_RUNS = 100_000


@dataclass(frozen=True)
class Experiment:
    mode: str  # "samples" or "events"
    horizon: Fraction
    runs: int
    events_per_run: float
    points: int = 2  # of the grid, for samples
    budget: int | None = None
    fewest_requests: int = 1
    settled: State | None = None  # If given, judging starts once the rates settle at this state.
    reports_sensitivity: bool = False  # whether to work out what a pass of this case rules out
    is_hurried: bool = False  # whether to give up early on a master equation that is costly
    # If given, one run to this horizon is asked for first, and its reply is not judged.
    first_horizon: Fraction | None = None

    def seed_count(self, model: Model) -> int:
        """The number of requests, since each has a seed of its own."""
        rows = self.points if self.mode == "samples" else self.events_per_run + 1
        sizes = (
            self.runs * self.events_per_run / _MOST_EVENTS,
            self.runs * rows * (len(model.species) + 2) / _MOST_NUMBERS,
            self.runs / MOST_RUNS,
        )
        return min(self.runs, max(self.fewest_requests, *map(ceil, sizes)))

    def requests(
        self, model: Model, seeds: Sequence[int]
    ) -> Iterator[SamplesRequest | EventsRequest]:
        message = shared_message(model)
        times = list(map(float, time_grid(self.horizon, self.points)))
        if self.first_horizon:
            first = replace(self, horizon=self.first_horizon, runs=1, first_horizon=None)
            yield from first.requests(model, seeds[:1])
        for index, seed in enumerate(seeds):
            runs = (self.runs + index) // len(seeds)
            if self.mode == "samples":
                yield SamplesRequest(message, times, runs, seed)
            else:
                yield EventsRequest(message, float(self.horizon), self.budget, runs, seed)
