"""Whether each path keeps to its budget and reports a true status."""

from math import exp

import numpy as np

from ssaref.analysis.rate_tables import rate_table
from ssaref.conformance import causes
from ssaref.conformance.judges.states import state_text
from ssaref.conformance.judges.statistics.evidence import Signal, at_most, strongest
from ssaref.conformance.stops import FALSE_STATUS, applicable_stops
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.core.model import Model
from ssaref.core.path import Status
from ssaref.formats.wording import counted
from ssaref.protocol.messages import PathReply


class StatusJudge:
    """Give it only paths whose steps are legal. [checks STATUS-1, STATUS-2, STEP-2, STOP-1]"""

    def __init__(self, model: Model, horizon: float, budget: int | None) -> None:
        self.model, self.horizon, self.budget = model, horizon, budget
        # A path that has spent its budget may say `horizon` only if its next event would have
        # passed T. A log does not show that event, so such claims are counted and tested.
        self.claims, self.expected_claims = 0, 0.0

    def add(self, paths: list[PathReply]) -> list[Symptom]:
        """A symptom for each different way in which a path certainly ends wrongly."""
        start = (0.0, None, self.model.initial)
        ends = [path.events[-1] if path.events else start for path in paths]
        states = np.array([state for _, _, state in ends], dtype=np.float64)
        totals = rate_table(self.model, states.astype(np.int64)).sum(axis=1).tolist()
        seen, found = set(), []
        for run, (path, total, (time, _, _)) in enumerate(zip(paths, totals, ends, strict=True)):
            ending = count, _, status = len(path.events), total == 0, path.status
            if count == self.budget and total > 0:
                self.claims += status == "horizon"
                self.expected_claims += exp(-total * (self.horizon - time))
            if ending not in seen and (problem := self._problem(*ending)):
                state = state_text(self.model, states[run])
                observed = f"{counted(count, 'event')}, ending at {state}"
                observed += f", and the status {status}" if status else ""
                measure = f'len((path := reply["paths"][{run}])["events"]), path.get("status")'
                cause, expected = problem
                texts = f"the end of run {run}", expected, observed
                found.append(Symptom(cause, *texts, measure=measure))
            seen.add(ending)
        return found

    def _problem(self, count: int, is_absorbed: bool, said: str | None) -> tuple[Cause, str] | None:
        """The cause and what was expected, if a path with so many events cannot end like this."""
        if self.budget is not None and count > self.budget:
            return causes.BUDGET, f"at most {counted(self.budget, 'event')}"
        stops = applicable_stops(is_absorbed, count == self.budget, is_next_late=True)
        if said is None or said == stops[0]:
            return None
        if said in stops:
            return causes.STOP_ORDER, f"the status {stops[0]}"
        return FALSE_STATUS[Status(said)], "more events, or another status"

    def signal(self) -> Signal:
        """Whether more paths that spent their budget say `horizon` than chance can account for."""
        symptom = Symptom(
            causes.BUDGET_AS_HORIZON,
            f"the runs that spend the budget of {self.budget} and could go on, but say horizon",
            f"none, or about {self.expected_claims:.3g} if the horizon is tested first",
        )
        return strongest(at_most(self.claims, self.expected_claims * (1 + 1e-9)), lambda _: symptom)
