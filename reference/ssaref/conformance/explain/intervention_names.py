"""Naming a failure on a model that is not plain, so that one mistake gives one finding."""

from collections.abc import Sequence
from dataclasses import replace

from ssaref.conformance import causes
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.explain.diagnosis import symptoms_of
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.core.model import Model
from ssaref.core.model.phases import Phases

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


def _may_show(cause: Cause, model: Model) -> bool:
    """Some mistakes need a model with scheduled instants, or one that starts idle."""
    if cause is causes.MISSED_WHEN_IDLE:
        return not any(model.propensities(model.initial))
    has_instants = Phases(model).thresholds or any(each.delay != 0 for each in model.interventions)
    return cause is not causes.LATE or bool(has_instants)


def is_named(symptom: Symptom) -> bool:
    """Whether its cause is a particular mistake with interventions."""
    return symptom.cause.clause.startswith("INT") and symptom.cause is not causes.INTERVENED_LAW
