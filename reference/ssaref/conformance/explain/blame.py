"""Choosing the symptom to report for a case, and the cause to blame for it."""

from dataclasses import replace

from ssaref.conformance import causes
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.explain.divergence_text import divergence_symptom
from ssaref.conformance.judges.replay.replay_judge import Divergence
from ssaref.conformance.symptoms import Cause, Symptom

# Probes with these aims have such simple models that a failed test of the waits is to be believed.
_PLAIN_AIMS = (causes.RARE_CHANNEL, causes.EVENT_CAP, causes.APPROXIMATION)
_OF_THE_WAITS = (causes.WAIT_LAW, causes.ONE_DRAW, causes.MEMORY)
# No wrong rate can cause these.
_MALFORMED = (causes.START, causes.ILLEGAL_JUMP, causes.FRACTIONAL, causes.TIME_ORDER)


def blamed_symptoms(attempt: Attempt) -> list[Symptom]:
    """What to report for an attempt: its most telling fault, or else its conventions."""
    case, deviations = attempt.case, attempt.judgement.deviations
    if attempt.control:
        return [_failure_symptom(attempt)]
    symptoms = [
        divergence_symptom(each, case.aim) if isinstance(each, Divergence) else each
        for each in deviations
    ]
    fault = next((symptom for symptom in symptoms if symptom.severity == "fault"), None)
    if fault is None or isinstance(deviations[0], Divergence):
        return symptoms
    # In a statistical case, what looks like a convention beside a fault is usually part of it.
    cause = _likeliest_cause(fault, case.aim)
    return [replace(fault, cause=case.cause_overrides.get(cause, cause))]


def _likeliest_cause(fault: Symptom, aim: Cause | None) -> Cause:
    """Either the cause that the failed test names, or the one that the case was aimed at."""
    named = fault.cause
    if (
        aim is None
        or aim is causes.SHARED_RUNS  # The tests of independence name that themselves.
        or named is causes.EVENT_CAP
        or (aim in _PLAIN_AIMS and (named in _OF_THE_WAITS or fault.is_slight))
        or (aim.is_basic and named in _MALFORMED)
    ):
        return named
    # Either the simpler cases passed, or this one will be grouped with them. So blame what it adds.
    return aim


def _failure_symptom(attempt: Attempt) -> Symptom:
    case = attempt.case
    assert attempt.failure
    clause = case.aim.clause if case.aim else case.clauses[0]
    likely = case.aim.likely if case.aim else "It cannot handle something in this model."
    cause = Cause(clause, f"The simulator {attempt.failure.verb} on a valid case", likely)
    expected = "a result, or the reply `unsupported`"
    return Symptom(cause, "its answer, asked for twice", expected, str(attempt.failure))
