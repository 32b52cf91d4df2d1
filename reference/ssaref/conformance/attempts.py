"""An attempt: one case, asked and judged. The verdict and the explanation read only attempts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ssaref.conformance.asking import Answerer, Transcript, ask
from ssaref.conformance.cases.case import Case, is_slow_to_load
from ssaref.conformance.cases.restated_cases import restated_cases
from ssaref.conformance.judges.alpha import Share, restated_share, substitute_share
from ssaref.conformance.judges.judgement import Judgement
from ssaref.conformance.judges.pooling import judge_pool, total_counts
from ssaref.conformance.judges.process_tuning import tuned_for_judging
from ssaref.conformance.results import CaseResult, Outcome
from ssaref.conformance.transport.failures import (
    BrokenError,
    HangError,
    OutOfTimeError,
    RelaunchedError,
)
from ssaref.protocol.messages import UnsupportedError


@dataclass(frozen=True)
class Attempt:
    case: Case
    judgement: Judgement = field(default_factory=Judgement)
    transcript: Transcript = field(default_factory=Transcript)
    declined: str | None = None  # why the simulator or the kit declined it; "" if it was not run
    failure: BrokenError | None = None
    # The id of a case that was still answered when the failure repeated. That makes it a fault.
    control: str = ""

    @cached_property
    def outcome(self) -> Outcome:
        if self.judgement.faults or self.control:
            return "failed"
        if self.failure:
            return "broken"
        if self.declined is not None:
            return "unsupported" if self.transcript.last else "skipped"
        return "convention" if self.judgement.deviations else "passed"

    @property
    def went_wrong(self) -> bool:
        return self.outcome in ("failed", "broken")

    def result(self) -> CaseResult:
        return CaseResult(
            id=self.case.id,
            mode=self.case.mode,
            title=self.case.title,
            clauses=list(self.case.clauses),
            outcome=self.outcome,
            detail=str(self.failure or self.declined or ""),
            events=self.case.events,
            warnings=self.transcript.warnings,
            restated=self.case.restated,
            seconds=round(self.transcript.seconds, 3) if self.transcript.last else None,
            p_value=self._p_value() if self.outcome == "failed" else None,
        )

    def _p_value(self) -> float:
        """0 is kept for a certain failure, so a bound that underflows is raised."""
        bounds = (getattr(fault, "p_value", None) for fault in self.judgement.faults)
        return min((0.0 if each is None else max(each, 1e-300) for each in bounds), default=0.0)


def attempt_case(client: Answerer, case: Case, share: Share) -> Attempt:
    """Ask and judge a case. If it is declined, try its substitutes."""
    from ssaref.conformance.judges.judging import judge_case  # Too slow to import for an audit.

    assert case.task
    transcript = Transcript()
    try:
        with tuned_for_judging():
            requests = case.task.requests(case.model, case.seeds)
            exchanges = ask(client, requests, case.events, transcript)
            judgement = judge_case(case, exchanges, share)
            return Attempt(case, judgement, transcript, declined=judgement.doubt or None)
    except RelaunchedError:
        return attempt_case(client, case, share)
    except BrokenError as error:
        client.stop()
        if isinstance(error, HangError) and is_slow_to_load(case.model):
            return Attempt(
                case, transcript=transcript, declined=f"too slow for so large a model: {error}"
            )
        return Attempt(case, transcript=transcript, failure=error.with_traceback(None))
    except OutOfTimeError as reason:
        return Attempt(case, declined=str(reason))
    except UnsupportedError as reason:
        declined = Attempt(case, transcript=transcript, declined=str(reason))
    tried: list[Attempt] = []
    for substitute in case.substitutes:
        tried.append(attempt_case(client, substitute, substitute_share(share, case)))
        if tried[-1].went_wrong:
            return tried[-1]
    # The case stays declined even if its substitutes pass, but their events are pooled.
    counts = total_counts(each.judgement for each in tried)
    return replace(declined, judgement=Judgement(pooled_counts=counts))


def attempt_in_any_form(client: Answerer, case: Case, share: Share) -> Attempt:
    """If a case is declined, attempt the first of its restated forms that is not."""
    first = attempt_case(client, case, share)
    for restated in restated_cases(case) if first.outcome == "unsupported" else ():
        attempt = attempt_case(client, restated, restated_share(share))
        if attempt.declined is None:
            counts = total_counts([first.judgement, attempt.judgement])
            return replace(attempt, judgement=replace(attempt.judgement, pooled_counts=counts))
    return first


def attempt_pool(case: Case, members: Sequence[Attempt], share: Share) -> Attempt:
    """Judge the pooled case, which adds up the events of these attempts."""
    try:
        return Attempt(case, judge_pool([member.judgement for member in members], share))
    except UnsupportedError as reason:
        return Attempt(case, declined=str(reason))
