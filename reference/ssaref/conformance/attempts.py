"""An attempt: one case, asked and judged. The verdict and the explanation start from these."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ssaref.conformance.asking import Transcript, ask
from ssaref.conformance.cases.case import Case
from ssaref.conformance.judges.alpha import Share, substitute_share
from ssaref.conformance.judges.judgement import Judgement
from ssaref.conformance.judges.pooling import judge_pool, total_counts
from ssaref.conformance.judges.process_tuning import tuned_for_judging
from ssaref.conformance.results import CaseResult, Outcome
from ssaref.conformance.transport.client import Client
from ssaref.conformance.transport.failures import BrokenError
from ssaref.protocol.messages import UnsupportedError


@dataclass(frozen=True)
class Attempt:
    case: Case
    judgement: Judgement = field(default_factory=Judgement)
    transcript: Transcript = field(default_factory=Transcript)
    declined: str | None = None  # why the simulator, or else the kit, would not run the case
    failure: BrokenError | None = None
    control: str = ""  # a case that was answered while the failure repeated, which makes it a fault

    @property
    def outcome(self) -> Outcome:
        if self.judgement.faults or self.control:
            return "failed"
        if self.failure:
            return "broken"
        if self.declined is not None:
            return "unsupported" if self.transcript.last else "skipped"
        return "convention" if self.judgement.deviations else "passed"

    @property
    def is_answered(self) -> bool:
        return not self.failure and self.declined is None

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
        )


def attempt_case(client: Client, case: Case, share: Share) -> Attempt:
    """Ask and judge a case. If it is declined, test what its substitutes can."""
    from ssaref.conformance.judges.judging import judge_case  # An audit needs only one judge.

    transcript = Transcript()
    try:
        with tuned_for_judging():
            exchanges = ask(client, case.requests(), case.events, transcript)
            return Attempt(case, judge_case(case, exchanges, share), transcript)
    except BrokenError as error:
        client.stop()
        return Attempt(case, transcript=transcript, failure=error.with_traceback(None))
    except UnsupportedError as reason:
        declined = Attempt(case, transcript=transcript, declined=str(reason))
    tried: list[Attempt] = []
    for substitute in case.substitutes:
        tried.append(attempt_case(client, substitute, substitute_share(share, case)))
        if tried[-1].outcome in ("failed", "broken"):
            return tried[-1]
    # Substitutes that pass do not make the case supported, but their events still count.
    counts = total_counts(each.judgement for each in tried)
    return replace(declined, judgement=Judgement(event_counts=counts))


def attempt_pool(case: Case, members: Sequence[Attempt], share: Share) -> Attempt:
    """Judge the case that adds up the events of these attempts."""
    try:
        return Attempt(case, judge_pool([member.judgement for member in members], share))
    except UnsupportedError as reason:
        return Attempt(case, declined=str(reason))
