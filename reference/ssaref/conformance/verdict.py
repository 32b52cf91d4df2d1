"""The verdict stage. `check`, `audit` and pytest all use it, before they explain anything."""

from collections.abc import Sequence

from ssaref.conformance.attempts import Attempt
from ssaref.conformance.results import Verdict
from ssaref.conformance.transport.failures import BlockedError, HangError

NOTHING_RULED_OUT = "too few events were tested to rule out even a doubling of the rates"


def decide(attempts: list[Attempt], problems: list[str], strict: bool) -> tuple[Verdict, list[str]]:
    """The verdict, and the problems that prevent a pass: those of cases, then of the run.

    [implements KIT-1, KIT-2, KIT-5]
    """
    broken = [_failure_text(each) for each in attempts if each.outcome == "broken"]
    doubts = [f"{each.case.id}: {each.declined}" for each in attempts if each.judgement.doubt]
    problems = [*broken, *doubts[:1], *problems]
    failing = ("failed", "convention") if strict else ("failed",)
    if any(attempt.outcome in failing for attempt in attempts):
        return "fails", problems
    return "inconclusive" if problems else "conforms", problems


def is_tested(attempt: Attempt) -> bool:
    return attempt.case.events > 0 and attempt.outcome in ("passed", "convention", "failed")


def nothing_tested(attempts: Sequence[Attempt]) -> list[str]:
    """If no event was judged, that problem and its reasons. [implements KIT-5]"""
    if any(map(is_tested, attempts)):
        return []
    reasons = {each.declined: None for each in attempts if each.outcome == "unsupported"}
    declined = [f"declined: {reason}" for reason in reasons]
    return ["nothing could be tested: no case with events in it was answered", *declined[:3]]


def _failure_text(attempt: Attempt) -> str:
    advice = "; if it is only slow, raise --timeout" * isinstance(attempt.failure, HangError)
    if isinstance(attempt.failure, BlockedError):
        advice = ". Only if it waits on another machine, raise --timeout"
    return f"{attempt.case.id}: {attempt.failure}{advice}"
