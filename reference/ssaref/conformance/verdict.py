"""The verdict stage. `check`, `audit` and pytest share it, and it precedes any explanation."""

from collections.abc import Sequence
from typing import NamedTuple

from ssaref.conformance.attempts import Attempt
from ssaref.conformance.results import Verdict
from ssaref.conformance.transport.failures import HangError


class Decision(NamedTuple):
    verdict: Verdict
    problems: list[str]  # that stand in the way of a pass


def decide(attempts: Sequence[Attempt], problems: Sequence[str], strict: bool) -> Decision:
    """`problems` are those of the run as a whole. [implements KIT-1, KIT-2, KIT-5]"""
    broken = [_failure_text(attempt) for attempt in attempts if attempt.outcome == "broken"]
    failing = ("failed", "convention") if strict else ("failed",)
    if any(attempt.outcome in failing for attempt in attempts):
        return Decision("fails", [*broken, *problems])
    return Decision("inconclusive" if broken or problems else "conforms", [*broken, *problems])


def is_tested(attempt: Attempt) -> bool:
    return attempt.case.events > 0 and attempt.outcome in ("passed", "convention", "failed")


def nothing_tested(attempts: Sequence[Attempt]) -> list[str]:
    """The problems of a run in which no event was judged, or none. [implements KIT-5]"""
    if any(map(is_tested, attempts)):
        return []
    reasons = {each.declined: None for each in attempts if each.outcome == "unsupported"}
    declined = [f"declined: {reason}" for reason in reasons]
    return ["nothing could be tested: no case with events in it was answered", *declined[:3]]


def _failure_text(attempt: Attempt) -> str:
    advice = "; if it is only slow, raise --timeout" * isinstance(attempt.failure, HangError)
    return f"{attempt.case.id}: {attempt.failure}{advice}"
