"""The judge stage: a case's judgement is a function of its requests and the replies to them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from msgspec import structs

from ssaref.arguments import time_grid
from ssaref.array_types import Floats
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.cases.replay.given_draws import Replay
from ssaref.conformance.cases.replay.witness_cases import EndpointPath, SeededPaths
from ssaref.conformance.judges.alpha import Share
from ssaref.conformance.judges.events.event_judge import EventJudge
from ssaref.conformance.judges.events.event_replies import path_steps
from ssaref.conformance.judges.events.statuses import StatusJudge
from ssaref.conformance.judges.judgement import Judgement
from ssaref.conformance.judges.replay.replay_judge import Difference, Divergence, ReplayJudge
from ssaref.conformance.judges.replay.screening import steps_to_judge
from ssaref.conformance.judges.replay.witness import judge_endpoint, judge_seeded_paths
from ssaref.conformance.judges.samples.sample_judge import SampleJudge
from ssaref.conformance.symptoms import Symptom
from ssaref.conformance.transport.failures import NonsenseError
from ssaref.core.model import Model
from ssaref.protocol.messages import EventsRequest, SamplesReply, SamplesRequest

# Each request with its reply. They come one at a time, since together they may fill the memory.
Exchanges = Iterator[tuple[Any, Any]]


def judge_case(case: Case, exchanges: Exchanges, share: Share) -> Judgement:
    """A right simulator has a fault with probability at most the level of `share`."""
    match case.task:
        case Experiment(mode="samples") as experiment:
            return _samples(case, experiment, exchanges, share)
        case Experiment() as experiment:
            return _events(case.model, experiment, exchanges, share)
        case SeededPaths():
            return Judgement(judge_seeded_paths(case.model, exchanges))
        case EndpointPath(endpoint):
            return Judgement(judge_endpoint(case.model, endpoint.step, exchanges))
    return Judgement(_replays(case.model, exchanges))


def _replays(model: Model, exchanges: Exchanges) -> list[Divergence]:
    """The first sight of each convention, up to the first fault."""
    found: dict[Difference, Divergence] = {}
    for request, reply in exchanges:
        replay = Replay(model, request.horizon, request.draws, request.budget)
        judge = ReplayJudge(replay, request, reply)
        for divergence in judge.divergences(steps_to_judge(judge)):
            found.setdefault(divergence.kind, divergence)
            if divergence.severity == "fault":
                return list(found.values())
    return list(found.values())


def _samples(case: Case, experiment: Experiment, exchanges: Exchanges, share: Share) -> Judgement:
    times = time_grid(experiment.horizon, experiment.points)
    judge = SampleJudge(case.model, times, case.seeds[0], experiment.settled)
    for request, reply in exchanges:
        judge.add(_sample_array(reply, (request.runs, len(times), len(case.model.species))))
        if judge.illegal:
            return Judgement([judge.illegal])
    return _of_all_runs(judge, judge.symptoms(share), request, experiment, share)


def _sample_array(reply: SamplesReply, shape: tuple[int, int, int]) -> Floats:
    level: list[Any] = [reply.samples]
    for size, what in zip(shape, ("runs", "times in a run", "counts in a state"), strict=True):
        for wrong in set(map(len, level)) - {size}:
            raise NonsenseError(f"the reply has {wrong} {what}, and not {size}")
        level = list(chain.from_iterable(level))
    return np.array(level, dtype=np.float64).reshape(shape)


def _events(model: Model, experiment: Experiment, exchanges: Exchanges, share: Share) -> Judgement:
    horizon, budget, runs = float(experiment.horizon), experiment.budget, 0
    judge, statuses = EventJudge(model, horizon), StatusJudge(model, horizon, budget)
    for request, reply in exchanges:
        if len(reply.paths) != request.runs:
            raise NonsenseError(f"the reply has {len(reply.paths)} paths, and not {request.runs}")
        judge.add(path_steps(model, reply.paths, horizon, budget), first_run=runs)
        if judge.illegal:
            return Judgement([judge.illegal])
        statuses.add(reply.paths)
        runs += request.runs
        if any(symptom.severity == "fault" for symptom in statuses.certain.values()):
            break
    symptoms = judge.symptoms(share, statuses.signal())
    whole = _of_all_runs(judge, symptoms, request, experiment, share)
    return replace(whole, deviations=[*statuses.certain.values(), *whole.deviations])


def _of_all_runs(
    judge: SampleJudge | EventJudge,
    symptoms: list[Symptom],
    last: SamplesRequest | EventsRequest,
    experiment: Experiment,
    share: Share,
) -> Judgement:
    # A figure that is taken over every run needs as many runs to show it again.
    whole = structs.replace(last, runs=experiment.runs)
    is_wanted = experiment.states_sensitivity and all(s.severity != "fault" for s in symptoms)
    return Judgement(
        [replace(symptom, request=whole) for symptom in symptoms],
        judge.exposure().table,
        judge.sensitivity(share) if is_wanted else None,
    )
