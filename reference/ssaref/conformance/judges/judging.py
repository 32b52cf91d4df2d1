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
from ssaref.conformance.judges.events.logged_steps import event_columns, path_steps, require_width
from ssaref.conformance.judges.events.statuses import StatusJudge
from ssaref.conformance.judges.interventions.following import LoggedRun
from ssaref.conformance.judges.interventions.log_judge import FollowingJudge
from ssaref.conformance.judges.judgement import Judgement
from ssaref.conformance.judges.replay.replay_judge import Divergence, ReplayedPath, divergences
from ssaref.conformance.judges.replay.screening import steps_to_judge
from ssaref.conformance.judges.replay.witness import judge_endpoint, judge_seeded_paths
from ssaref.conformance.judges.samples.sample_judge import SampleJudge
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.conformance.transport.failures import NonsenseError
from ssaref.core.model import Model
from ssaref.protocol.messages import EventsRequest, SamplesReply, SamplesRequest

# Each request with its reply. They come one at a time, since together they may not fit in memory.
Exchanges = Iterator[tuple[Any, Any]]


def judge_case(case: Case, exchanges: Exchanges, share: Share) -> Judgement:
    """A correct simulator is found at fault with probability at most `share.level`."""
    if isinstance(case.task, Experiment) and case.task.first_horizon:
        next(exchanges)
    match case.task:
        case Experiment(mode="samples") as experiment:
            return _samples(case, experiment, exchanges, share)
        case Experiment() as experiment if not case.model.is_plain:
            return _intervened_events(case, experiment, exchanges, share)
        case Experiment() as experiment:
            return _events(case.model, experiment, exchanges, share)
        case SeededPaths():
            return Judgement(judge_seeded_paths(case.model, exchanges))
        case EndpointPath(endpoint):
            return Judgement(judge_endpoint(case.model, endpoint.step, exchanges))
    return Judgement(_replays(case.model, exchanges))


def _replays(model: Model, exchanges: Exchanges) -> list[Divergence]:
    """The first instance of each convention, and then the first fault if there is one."""
    found: dict[object, Divergence] = {}
    for request, reply in exchanges:
        replay = Replay(model, request.horizon, request.draws, request.budget)
        path = ReplayedPath(replay, request, reply.events, reply.status)
        for divergence in divergences(path, steps_to_judge(path)):
            found.setdefault(divergence.kind, divergence)
            if divergence.severity == "fault":
                return list(found.values())
    return list(found.values())


def _samples(case: Case, experiment: Experiment, exchanges: Exchanges, share: Share) -> Judgement:
    times = time_grid(experiment.horizon, experiment.points)
    # The work that the master equation may take is in proportion to the runs that it is told of.
    runs = 1 if experiment.is_hurried else experiment.runs
    if case.model.is_plain:
        judge = SampleJudge(case.model, times, case.seeds[0], experiment.settled, planned_runs=runs)
    else:
        from ssaref.conformance.judges.interventions.sample_readings import IntervenedJudge

        grid = np.array(times, np.float64)
        judge = IntervenedJudge(case.model, grid, case.seeds[0], planned_runs=runs)
    for request, reply in exchanges:
        judge.add(_sample_array(reply, (request.runs, len(times), len(case.model.species))))
        if judge.illegal:
            break
    return _excused(judge, request, experiment, share)


def _sample_array(reply: SamplesReply, shape: tuple[int, int, int]) -> Floats:
    level: list[Any] = [reply.samples]
    if getattr(reply.samples, "shape", None) == shape:  # A long reply is an array already.
        return np.asarray(reply.samples)
    for size, what in zip(shape, ("runs", "times in a run", "counts in a state"), strict=True):
        for wrong in set(map(len, level)) - {size}:
            raise NonsenseError(f"the reply has {wrong} {what}, and not {size}")
        level = list(chain.from_iterable(level))
    return np.array(level, dtype=np.float64).reshape(shape)


def _events(model: Model, experiment: Experiment, exchanges: Exchanges, share: Share) -> Judgement:
    horizon, budget, runs = float(experiment.horizon), experiment.budget, 0
    judge, statuses = EventJudge(model, horizon), StatusJudge(model, horizon, budget)
    certain: dict[Cause, Symptom] = {}  # Each names a run, so it keeps the request of that run.
    for request, reply in exchanges:
        if len(reply.paths) != request.runs:
            raise NonsenseError(f"the reply has {len(reply.paths)} paths, and not {request.runs}")
        for steps in path_steps(model, reply.paths, horizon, budget):
            judge.add(steps, first_run=runs)
        if judge.illegal:
            return Judgement([judge.illegal])
        for symptom in filter(None, [*statuses.add(reply.paths), judge.tie]):
            certain.setdefault(symptom.cause, replace(symptom, request=request))
        runs += request.runs
        if any(cause.severity == "fault" for cause in certain):
            break
    others = [each for each in judge.symptoms(share, statuses.signal()) if each is not judge.tie]
    return _judgement(judge, [*certain.values(), *others], request, experiment, share)


def _intervened_events(
    case: Case, experiment: Experiment, exchanges: Exchanges, share: Share
) -> Judgement:
    """Statuses are not judged, since simulators differ on when such a path is absorbed."""
    judge = FollowingJudge(case.model, float(experiment.horizon), case.seeds[0])
    for request, reply in exchanges:
        if len(reply.paths) != request.runs:
            raise NonsenseError(f"the reply has {len(reply.paths)} paths, and not {request.runs}")
        for number, path in enumerate(reply.paths):
            require_width(case.model, path.events)
            times, channels, states = event_columns(case.model, path.events)
            if not judge.add_run(LoggedRun(number, times, 0 * times, channels, states)):
                break
        judge.finish()
        if judge.illegal:
            break
        judge.first_run += request.runs
    return _excused(judge, request, experiment, share)


def _excused(
    judge: SampleJudge | FollowingJudge,
    last: SamplesRequest | EventsRequest,
    experiment: Experiment,
    share: Share,
) -> Judgement:
    """The judgement, without any faults that the judge has an excuse for."""
    if judge.illegal:
        judgement = Judgement([judge.illegal])
    else:
        judgement = _judgement(judge, judge.symptoms(share), last, experiment, share)
    if judgement.faults and (excuse := judge.excuse()):
        return Judgement(doubt=f"its runs do not fit the model, but {excuse}")
    return replace(judgement, not_tested=judge.not_tested()) if judgement.rules_out else judgement


def _judgement(
    judge: SampleJudge | EventJudge,
    symptoms: list[Symptom],
    last: SamplesRequest | EventsRequest,
    experiment: Experiment,
    share: Share,
) -> Judgement:
    # A statistic of all the runs needs a request for as many runs to show it again.
    whole = structs.replace(last, runs=experiment.runs)
    has_passed = all(symptom.severity != "fault" for symptom in symptoms)
    return Judgement(
        [replace(symptom, request=symptom.request or whole) for symptom in symptoms],
        judge.event_counts().by_position(len(judge.model.channels))
        if judge.model.is_plain
        else None,
        judge.sensitivity(share) if experiment.reports_sensitivity and has_passed else None,
    )
