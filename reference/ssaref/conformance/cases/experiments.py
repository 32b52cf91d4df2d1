"""Running one probe in a statistical mode: its requests, its judge and its symptom."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain
from math import ceil
from typing import Any

import numpy as np
from msgspec import structs

from ssaref.arguments import time_grid
from ssaref.array_types import Floats
from ssaref.conformance.cases.case import Examiner
from ssaref.conformance.judges.events.event_judge import EventJudge
from ssaref.conformance.judges.events.replies import path_steps
from ssaref.conformance.judges.events.statuses import StatusJudge
from ssaref.conformance.judges.samples.sample_judge import SampleJudge
from ssaref.conformance.judges.states import IllegalError
from ssaref.conformance.judges.statistics.evidence import significant
from ssaref.conformance.symptoms import Symptom
from ssaref.conformance.transport.failures import NonsenseError
from ssaref.core.model import Model, State
from ssaref.protocol.export import model_message
from ssaref.protocol.messages import EventsReply, EventsRequest, SamplesReply, SamplesRequest

Judge = SampleJudge | EventJudge

# A request is kept to about this size, so that no reply is slow or large without need.
_MOST_EVENTS = 500_000
_MOST_NUMBERS = 3_000_000
MOST_RUNS = 100_000


@dataclass(frozen=True)
class Trial:
    """What to ask of a simulator, in the mode "samples" or "events"."""

    mode: str
    model: Model
    horizon: Fraction
    runs: int
    events_per_run: float
    points: int = 2
    budget: int | None = None
    requests: int = 1
    settled: State | None = None

    def batches(self) -> Iterator[int]:
        """The number of runs in each request."""
        rows = self.points if self.mode == "samples" else self.events_per_run + 1
        sizes = (
            self.runs * self.events_per_run / _MOST_EVENTS,
            self.runs * rows * (len(self.model.species) + 2) / _MOST_NUMBERS,
            self.runs / MOST_RUNS,
        )
        count = min(self.runs, max(self.requests, *map(ceil, sizes)))
        return ((self.runs + index) // count for index in range(count))


def run_trial(trial: Trial, examiner: Examiner, alpha: float) -> tuple[list[Symptom], Judge]:
    """The symptoms, strongest first. A right simulator has a fault with probability at most α."""
    return (_samples if trial.mode == "samples" else _events)(trial, examiner, alpha)


def _samples(trial: Trial, examiner: Examiner, alpha: float) -> tuple[list[Symptom], Judge]:
    times, message = time_grid(trial.horizon, trial.points), model_message(trial.model)
    judge = SampleJudge(trial.model, times, examiner.next_seed(), trial.settled)
    for runs in trial.batches():
        request = SamplesRequest(message, list(map(float, times)), runs, examiner.next_seed())
        shape = runs, trial.points, len(trial.model.species)
        samples = _sample_array(examiner.ask(request, SamplesReply), shape)
        try:
            judge.legality.require(samples, first_run=0)  # Runs are numbered as in this reply.
        except IllegalError as error:
            return [error.symptom], judge
        judge.add_legal(samples)
    return _of_all_runs(judge.symptoms(alpha), request, trial), judge


def _sample_array(reply: SamplesReply, shape: tuple[int, int, int]) -> Floats:
    level: list[Any] = [reply.samples]
    for size, what in zip(shape, ("runs", "times in a run", "counts in a state"), strict=True):
        for wrong in set(map(len, level)) - {size}:
            raise NonsenseError(f"the reply has {wrong} {what}, and not {size}")
        level = list(chain.from_iterable(level))
    return np.array(level, dtype=np.float64).reshape(shape)


def _events(trial: Trial, examiner: Examiner, alpha: float) -> tuple[list[Symptom], Judge]:
    model, horizon, budget = trial.model, float(trial.horizon), trial.budget
    message = model_message(model)
    judge, statuses = EventJudge(model, horizon), StatusJudge(model, horizon, budget)
    done = 0
    for runs in trial.batches():
        request = EventsRequest(message, horizon, budget, runs, examiner.next_seed())
        paths = examiner.ask(request, EventsReply).paths
        if len(paths) != runs:
            raise NonsenseError(f"the reply has {len(paths)} paths, and not {runs}")
        steps = path_steps(model, paths, horizon, budget)
        judge.add(steps, first_run=done)
        if judge.illegal:
            return [judge.illegal], judge
        statuses.add(paths)
        done += runs
        if any(symptom.severity == "fault" for symptom in statuses.certain.values()):
            break
    doubtful = significant([statuses.signal()], 1, alpha / 10) + judge.symptoms(alpha * 0.9)
    return [*statuses.certain.values(), *_of_all_runs(doubtful, request, trial)], judge


def _of_all_runs(
    symptoms: list[Symptom], last: SamplesRequest | EventsRequest, trial: Trial
) -> list[Symptom]:
    """A figure that is taken over every run needs as many runs to show it again."""
    whole = structs.replace(last, runs=trial.runs)
    return [replace(symptom, request=whole) for symptom in symptoms]
