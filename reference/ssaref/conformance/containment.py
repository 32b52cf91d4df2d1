"""Simulators that crash or hang: when to give up, and when such a failure is a fault."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from ssaref.analysis.allowances import cancelling_channel
from ssaref.conformance.asking import Transcript, ask
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.case import Case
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
    if _are_last_broken(attempts, _MOST_BROKEN_IN_A_ROW):
        with suppress(OutOfTimeError):
            if not ((control := _control(attempts)) and _answers(client, control)):
                return [f"the run ended after {_MOST_BROKEN_IN_A_ROW} broken cases in a row"]
    if sum(isinstance(attempt.failure, HangError) for attempt in attempts) >= _MOST_HANGS:
        return [f"the run ended after {_MOST_HANGS} cases with no reply in time"]
    return []


def case_for_control(attempts: Sequence[Attempt], cases: Sequence[Case]) -> Case | None:
    """If one more broken case would end a run that has no control, the likeliest to give it one.

    The first cases have no reactants, so that is one in which every channel has some.
    """
    if _control(attempts) or not _are_last_broken(attempts, _MOST_BROKEN_IN_A_ROW - 1):
        return None
    tried = {attempt.case.id for attempt in attempts}
    untried = [case for case in cases if case.task and case.id not in tried]
    others = (case for case in untried if case.model is not attempts[-1].case.model)
    unlike = (case for case in others if all(each.reactants for each in case.model.channels))
    return next(chain(unlike, reversed(untried)), None)


def _are_last_broken(attempts: Sequence[Attempt], count: int) -> bool:
    """A reply that is cut short costs no more than a whole one, so it does not count."""
    failures = [attempt.failure for attempt in attempts if attempt.transcript.last]
    recent = [each for each in failures if not isinstance(each, CutShortError)][-count:]
    return len(recent) == count and all(recent)


def _answered(attempts: Sequence[Attempt]) -> list[Attempt]:
    return [a for a in attempts if a.transcript.last and not a.failure and a.declined is None]


def _control(attempts: Sequence[Attempt]) -> Attempt | None:
    """The smallest case that was answered. Asking it again shows that the simulator still works."""
    return min(_answered(attempts), key=lambda each: (each.case.events, each.case.id), default=None)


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
    if not is_failure or not (control := _control(others)):
        return attempt
    if isinstance(attempt.failure, HangError) and not _was_time_enough(attempt, _answered(others)):
        return attempt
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

    # A simple simulator's work for one event may grow with channels × species, and one that has an
    # object for each molecule must make or remove them one by one.
    model = attempt.case.model
    moved = (sum(n for _, n in each.reactants + each.products) for each in model.channels)
    size = max(len(model.channels) * len(model.species), max(moved, default=0))
    needed = work(attempt) * max(1, size / 4)
    # Or nearly all of its time may go on starting each run.
    estimate = min(
        each.transcript.seconds * max(1, needed / work(each), runs(attempt) / runs(each))
        for each in answered
    )
    return _HANG_FACTOR * estimate < attempt.transcript.seconds
