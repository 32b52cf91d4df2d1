"""The forms in which to ask again for a case that a simulator has declined."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from math import ceil
from statistics import fmean, median

from ssaref.analysis.structure import constant_rate_part
from ssaref.conformance import causes
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.experiments import MOST_RUNS, Experiment
from ssaref.conformance.cases.replay.replay_tasks import FixedDraws, Walks
from ssaref.conformance.cases.replay.witness_cases import SeededPaths
from ssaref.conformance.cases.restatements import RESTRICTIONS, Restatement, is_within, restate
from ssaref.core.direct import direct_method
from ssaref.core.draws import seeded
from ssaref.core.model import Model
from ssaref.core.path import Path, Status, collect

# A case for these clauses tests how a rate is read, so its rates must stay as they are written.
_OF_THE_WRITING = {"IN-8", "IN-9"}
# These aims are lost with any other law, and the next with any one channel.
_NEEDS_ITS_LAW = (causes.DRIFT, causes.COARSE_CLOCK, causes.APPROXIMATION)
_NEEDS_EVERY_CHANNEL = (causes.STALE_RATES, causes.MISSED_INPUT, causes.CHANGE_VECTOR)
# Where rates were constant and now vary, runs this short stay near the state that the case is
# about, and keep the master equation small.
_SHORT_RUN_EVENTS = 4
# The most pilot paths, and about the most rates to evaluate over all of them.
_PILOTS, _PILOT_RATES = 25, 10_000
_MOST_GROWTH = 100  # of the number of runs


def restated_cases(case: Case) -> Iterator[Case]:
    """At most one for each set of restrictions, built only when asked for.

    They take over the seeds of the case, since at most one of them all is judged.
    """
    clauses = {*case.clauses, case.aim.clause if case.aim else ""}
    as_written, seen = bool(clauses & _OF_THE_WRITING), [case.model]
    for restrictions in RESTRICTIONS if case.is_restatable else ():
        if is_within(case.model, restrictions):
            continue
        restatement = restate(case.model, restrictions, as_written)
        if restatement and restatement.model not in seen:
            seen.append(restatement.model)
            if other := _on(case, restatement):
                words = ", ".join(restriction.value for restriction in restrictions)
                words += "" if restatement.is_whole else ", and fewer channels"
                yield replace(other, substitutes=(), restated=words)


def _on(case: Case, restatement: Restatement) -> Case | None:
    """The case on a restated model, unless that would lose its point."""
    model, task = restatement.model, case.task
    if restatement.is_whole and restatement.has_same_rates:
        if isinstance(task, FixedDraws):
            task = FixedDraws([replace(replay, model=model) for replay in task.entries])
        return replace(case, model=model, task=task)
    if (
        case.is_law_fixed
        or case.aim in _NEEDS_ITS_LAW
        or (case.aim in _NEEDS_EVERY_CHANNEL and not restatement.is_whole)
    ):
        return None
    if isinstance(task, Walks | SeededPaths):
        return replace(case, model=model)
    if isinstance(task, Experiment) and not task.settled and (task := _resized(case, task, model)):
        return replace(case, model=model, task=task, events=round(task.runs * task.events_per_run))
    return None


def _resized(case: Case, task: Experiment, model: Model) -> Experiment | None:
    """A horizon and runs that suit another law, with about as many events as before."""
    if task.budget is not None:
        return task
    if constant_rate_part(model, model.initial):
        mean = float(sum(model.propensities(model.initial)) * task.horizon)
        return replace(task, events_per_run=mean)
    length = ceil(task.events_per_run) + 1
    if constant_rate_part(case.model, case.model.initial):
        length = min(length, _SHORT_RUN_EVENTS)
    ends = [
        Fraction(path.events[-1].time.rounded(2))
        if path.events and path.status is not Status.HORIZON
        else task.horizon
        for path in _pilots(model, task.horizon, length, length)
    ]
    horizon = min(task.horizon, median(ends))
    paths = _pilots(model, horizon, length, 20 * length)
    mean = fmean(len(path.events) for path in paths)
    if not mean or any(path.status is Status.BUDGET_EXHAUSTED for path in paths):
        return None
    runs = min(ceil(case.events / mean), _MOST_GROWTH * task.runs, MOST_RUNS * len(case.seeds))
    return replace(task, horizon=horizon, runs=max(runs, len(case.seeds)), events_per_run=mean)


def _pilots(model: Model, horizon: Fraction, length: int, budget: int) -> list[Path]:
    """Exact paths of about `length` events: an odd number, so that one of them is the median."""
    runs = range(min(_PILOTS, _PILOT_RATES // (length * len(model.channels))) | 1)
    return [
        collect(model, horizon, direct_method(model, seeded(0, r), horizon, budget)) for r in runs
    ]
