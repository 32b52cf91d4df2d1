"""Whether each path keeps its budget and has a true status."""

import numpy as np

from ssaref.analysis.rate_tables import rate_table
from ssaref.array_types import Flags
from ssaref.conformance import causes
from ssaref.conformance.judges.states import state_text
from ssaref.conformance.judges.statistics.evidence import Signal, at_most, figure, strongest
from ssaref.conformance.results import Severity
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.core.model import Model
from ssaref.protocol.messages import PathReply


class StatusJudge:
    """Give it paths that have passed as legal. [checks STATUS-1, STATUS-2, STEP-2, STOP-1]"""

    def __init__(self, model: Model, horizon: float, budget: int | None) -> None:
        self.model, self.horizon, self.budget = model, horizon, budget
        self.certain: dict[Cause, Symptom] = {}
        # A path with B events may say `horizon` only if its next event would have passed T.
        self.claims, self.chances = 0.0, 0.0

    def add(self, paths: list[PathReply]) -> None:
        start = (0.0, None, self.model.initial)
        ends = [path.events[-1] if path.events else start for path in paths]
        states = np.array([state for _, _, state in ends], dtype=np.float64)
        total = rate_table(self.model, states.astype(np.int64)).sum(axis=1)
        lengths = np.array([len(path.events) for path in paths])
        status = np.array([path.status or "" for path in paths])

        def note(is_wrong: Flags, cause: Cause, expected: str) -> None:
            for run in np.flatnonzero(is_wrong)[:1]:
                severity: Severity = "convention" if cause is causes.STOP_ORDER else "fault"
                state = state_text(self.model, states[run])
                observed = f"{lengths[run]:,} event(s), ending at {state}"
                observed += f", and the status {status[run]}" if status[run] else ""
                measure = f'len((path := reply["paths"][{run}])["events"]), path.get("status")'
                texts = f"the end of run {run}", expected, observed
                self.certain.setdefault(cause, Symptom(cause, *texts, severity, measure=measure))

        budget = np.inf if self.budget is None else self.budget
        is_spent, is_live = lengths == budget, total > 0
        says_horizon, says_budget = status == "horizon", status == "budget-exhausted"
        note(lengths > budget, causes.BUDGET, f"at most {self.budget} event(s)")
        unspent = "no budget" if self.budget is None else f"{self.budget} event(s)"
        note(says_budget & (lengths < budget), causes.FALSE_BUDGET, f"{unspent} to exhaust")
        note((status == "absorbed") & is_live, causes.FALSE_ABSORBED, "any other status")
        is_early = ~is_live & (says_horizon | (is_spent & says_budget))
        note(is_early, causes.STOP_ORDER, "the status absorbed")
        note(is_spent & is_live & says_horizon, causes.STOP_ORDER, "the status budget-exhausted")

        left = self.horizon - np.array([time for time, _, _ in ends])
        self.claims += float(np.sum(is_spent & is_live & says_horizon))
        with np.errstate(over="ignore"):
            self.chances += float(np.exp(-total * left)[is_spent & is_live].sum())

    def signal(self) -> Signal:
        """Whether more live paths on a spent budget say `horizon` than T can account for."""

        def describe(_: int, observed: float, __: float) -> Symptom:
            return Symptom(
                causes.BUDGET_AS_HORIZON,
                f"the live runs with {self.budget} event(s) and the status horizon",
                f"about {self.chances:.3g} if the horizon is tested first, or else none",
                figure(observed),
            )

        return strongest(at_most(self.claims, self.chances * (1 + 1e-9)), describe)
