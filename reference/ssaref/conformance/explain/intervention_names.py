"""Naming a failure on a model that is not plain, so that one mistake gives one finding."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from ssaref.conformance import causes
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.explain.contrasts import between_runs
from ssaref.conformance.explain.diagnosis import Diagnosis, symptoms_of
from ssaref.conformance.explain.retesting import Retester
from ssaref.conformance.explain.trials import Trials
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.core.model import Model
from ssaref.core.model.expressions import Apply, Count, Expression, apply
from ssaref.core.model.phases import Phases

_CONTROL_POWER = 4  # times a case's runs, so that a fault that only just showed cannot hide
_HALF = Fraction(1, 2)
_TO_HALVES = {">": _HALF, "<=": _HALF, "<": -_HALF, ">=": -_HALF}
_OF_RATES = (causes.OLD_RATES, causes.UNCHANGED_RATES)
_SKIPPED = (causes.MISSED, causes.MISSED_WHEN_IDLE)
# What each mistake may look like on another case.
_DISGUISES: dict[Cause, tuple[Cause, ...]] = {
    causes.LATE: (*_SKIPPED, *_OF_RATES, causes.NEW_VALUES, causes.LATE_ON_GRID),
    causes.LATE_ON_GRID: (*_SKIPPED, *_OF_RATES, causes.LATE),
    causes.MISSED: (*_SKIPPED, causes.UNCHANGED_RATES),
    causes.MISSED_WHEN_IDLE: (*_SKIPPED, *_OF_RATES),
    causes.ONLY_ONCE: _SKIPPED,
    causes.OLD_RATES: (*_OF_RATES, causes.MISSED_WHEN_IDLE),
    causes.UNCHANGED_RATES: _OF_RATES,
}


def named_fault(attempt: Attempt, known: Sequence[Cause]) -> Symptom:
    """The first fault, put down to a mistake that is `known` already if that could explain it."""
    symptom = symptoms_of(attempt, None)[0]
    if symptom.naming:
        cause, words = symptom.naming([*known, *filter(None, [attempt.case.aim])])
        symptom = replace(symptom, cause=cause, observed=f"{symptom.observed}{words}", naming=None)
    aim = attempt.case.aim
    if aim is causes.MISSED_WHEN_IDLE and symptom.cause in _OF_RATES and symptom.cause not in known:
        symptom = replace(symptom, cause=aim)  # A log that just ends looks like a rate of 0.
    if attempt.failure or symptom.cause in known:
        return symptom
    for cause in known:
        is_disguise = symptom.cause in _DISGUISES.get(cause, ())
        if not is_named(symptom) or (is_disguise and _may_show(cause, attempt.case.model)):
            return replace(symptom, cause=cause)
    return symptom


def outcome_between_counts(attempt: Attempt, retester: Retester) -> str:
    """The outcome with the same law, but with no threshold that a count can equal.

    It is "" if the model has no such threshold.
    """
    case = attempt.case
    moved = tuple(
        replace(each, trigger=_between_counts(each.trigger)) for each in case.model.interventions
    )
    if moved == case.model.interventions or not isinstance(case.task, Experiment):
        return ""
    retester.begin(case, [])
    task = replace(case.task, runs=_CONTROL_POWER * case.task.runs, reports_sensitivity=False)
    model, events = replace(case.model, interventions=moved), _CONTROL_POWER * case.events
    timeout = retester.patience + 10 * _CONTROL_POWER * attempt.transcript.seconds
    return retester.attempt(replace(case, model=model, task=task, events=events), timeout).outcome


def fault_between_runs(attempt: Attempt, retester: Retester) -> Diagnosis | None:
    """The diagnosis, if a case is right in the first run of each request."""
    retester.begin(attempt.case, [])
    if attempt.failure or not (between := between_runs(Trials(attempt, retester))):
        return None
    symptom = replace(symptoms_of(attempt, None)[0], cause=between.cause, naming=None)
    exchange = symptom.request, None
    return Diagnosis(attempt, symptom, between.cause, details=[between.words], exchange=exchange)


def in_first_runs(attempt: Attempt, retester: Retester) -> Attempt:
    """The case again, with a request for each run."""
    case = attempt.case
    retester.begin(case, [])
    if attempt.failure or retester.is_out_of_time or not isinstance(case.task, Experiment):
        return Attempt(case, declined="")
    retester.picked_run = 0
    again = retester.attempt(replace(case, task=replace(case.task, reports_sensitivity=False)))
    retester.picked_run = None
    return again


def _between_counts(trigger: Expression) -> Expression:
    """X > 2 becomes X > 2.5, and X < 2 becomes X < 1.5."""
    match trigger:
        case Apply(operator, (Count() as count, int(limit))) if operator in _TO_HALVES:
            return apply(operator, count, limit + _TO_HALVES[operator])
        case Apply(operator, (int(limit), Count() as count)) if operator in _TO_HALVES:
            return apply(operator, limit - _TO_HALVES[operator], count)
        case Apply(operator, operands):
            return apply(operator, *map(_between_counts, operands))
    return trigger


def _may_show(cause: Cause, model: Model) -> bool:
    """Some mistakes need a model with scheduled instants, or one that starts idle."""
    if cause is causes.MISSED_WHEN_IDLE:
        return not any(model.propensities(model.initial))
    has_instants = Phases(model).thresholds or any(each.delay != 0 for each in model.interventions)
    return cause is not causes.LATE or bool(has_instants)


def is_named(symptom: Symptom) -> bool:
    """Whether its cause is a particular mistake with interventions."""
    return symptom.cause.clause.startswith("INT") and symptom.cause is not causes.INTERVENED_LAW
