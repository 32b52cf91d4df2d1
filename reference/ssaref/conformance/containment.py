"""Simulators that crash or hang: when to give up, and when such a failure is a fault."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from ssaref.analysis.allowances import cancelling_channel
from ssaref.conformance.asking import Transcript, ask
from ssaref.conformance.attempts import Attempt, attempt_case
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.cases.probes.probe import text_model
from ssaref.conformance.cases.replay.replay_tasks import Walks
from ssaref.conformance.judges.alpha import Share
from ssaref.conformance.transport.client import Client
from ssaref.conformance.transport.failures import (
    BrokenError,
    CrashError,
    CutShortError,
    HangError,
    NonsenseError,
    OutOfTimeError,
)
from ssaref.protocol.messages import UnsupportedError

_MOST_BROKEN_IN_A_ROW = 3
_MOST_HANGS = 5
# Slowness is no fault. A timeout is a hang only after this many times what other cases predict.
_HANG_FACTOR = 5


def reason_to_end(client: Client, attempts: Sequence[Attempt]) -> list[str]:
    """The reason to run no more cases, if there is one. [implements KIT-6]"""
    failures = [attempt.failure for attempt in attempts if attempt.transcript.last]
    # A reply that is cut short costs no more than a whole one, so it is no reason to end.
    recent = [f for f in failures if not isinstance(f, CutShortError)][-_MOST_BROKEN_IN_A_ROW:]
    if (
        len(recent) == _MOST_BROKEN_IN_A_ROW
        and all(recent)
        and not _answers_anything(client, attempts)
    ):
        return [f"the run ended after {_MOST_BROKEN_IN_A_ROW} broken cases in a row"]
    if sum(isinstance(failure, HangError) for failure in failures) >= _MOST_HANGS:
        return [f"the run ended after {_MOST_HANGS} cases with no reply in time"]
    return []


def other_kinds(attempts: Sequence[Attempt], cases: Sequence[Case]) -> list[Case]:
    """If the first two cases both hung, a case unlike them that can serve as their control."""
    if len(attempts) != 2 or not all(isinstance(each.failure, HangError) for each in attempts):
        return []
    tried = [each.case.id for each in attempts]
    untried = (case for case in cases if case.task and case.id not in tried)
    return [case for case in untried if all(each.reactants for each in case.model.channels)][:1]


def _answers_anything(client: Client, attempts: Sequence[Attempt]) -> bool:
    """Whether the simulator can run some other kind of model, so that going on is of use."""
    latest = [attempt for attempt in attempts if attempt.transcript.last][-1]
    if isinstance(latest.failure, HangError):
        # Hangs have their own limit.
        return any(attempt.outcome == "passed" for attempt in attempts)
    case = latest.case
    binding = text_model(
        "binding", {"A": 3, "B": 2, "C": 1}, [("A + B -> C", 1), ("C -> A + B", 1)]
    )
    task = (
        Experiment(case.mode, Fraction(1), 1, 5)
        if isinstance(case.task, Experiment)
        else Walks(1, 5, 1, False)
    )
    scout = replace(case, model=binding, task=task, events=5, seeds=(1,), substitutes=())
    return case.mode != "witness" and attempt_case(client, scout, Share(1e-9)).outcome in (
        "passed",
        "failed",
    )


def confirm_failure(client: Client, attempt: Attempt, others: Sequence[Attempt]) -> Attempt:
    """Make a crash or hang a fault, if it repeats and a control case works. [implements KIT-1]"""
    if attempt.control:
        return attempt
    model, is_failure = attempt.case.model, isinstance(attempt.failure, CrashError | HangError)
    if is_failure and (number := cancelling_channel(model)):  # [implements KIT-3]
        cause = (
            f"{attempt.failure}; rounding could explain that, since the rate of "
            f"{model.channel_text(number)} may come out just below 0: write it as max(0, ...)"
        )
        return replace(attempt, failure=BrokenError(cause))
    answered = [o for o in others if o.transcript.last and not o.failure and o.declined is None]
    if not answered or not is_failure:
        return attempt
    if isinstance(attempt.failure, HangError) and not _was_time_enough(attempt, answered):
        return attempt
    control = min(answered, key=lambda other: (other.case.events, other.case.id))
    try:
        is_fault = not _answers(client, attempt) and _answers(client, control)
    except OutOfTimeError:
        return attempt
    return replace(attempt, control=control.case.id) if is_fault else attempt


def _answers(client: Client, attempt: Attempt) -> bool:
    """Whether the simulator now answers the last request of a case."""
    assert attempt.transcript.last
    try:
        next(ask(client, [attempt.transcript.last], attempt.case.events, Transcript()))
    except OutOfTimeError:
        raise
    except (BrokenError, UnsupportedError) as error:
        return isinstance(error, UnsupportedError | NonsenseError)
    return True


def _was_time_enough(attempt: Attempt, answered: list[Attempt]) -> bool:
    """Whether the simulator's pace on the answered cases shows that it had ample time."""

    def work(entry: Attempt) -> float:
        request = entry.transcript.last
        rows = getattr(request, "runs", 1) * len(getattr(request, "times", "0"))
        return 1 + entry.case.events + rows

    def runs(entry: Attempt) -> int:
        return getattr(entry.transcript.last, "runs", 1)

    # A simple simulator's work for one event may grow with channels × species.
    model = attempt.case.model
    needed = work(attempt) * max(1, len(model.channels) * len(model.species) / 4)
    # Or nearly all of its time may go on starting each run.
    estimate = min(
        each.transcript.seconds * max(1, needed / work(each), runs(attempt) / runs(each))
        for each in answered
    )
    return _HANG_FACTOR * estimate < attempt.transcript.seconds
