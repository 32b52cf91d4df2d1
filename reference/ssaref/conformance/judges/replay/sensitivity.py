"""How large an error in a rate a pass in the replay mode rules out."""

from ssaref.analysis.domains.rounding_intervals import ZERO
from ssaref.conformance.cases.probes.replay_only import UNEVEN
from ssaref.conformance.cases.replay.published_vectors import DECAY
from ssaref.conformance.cases.replay.replay_cases import OWN_WALKS
from ssaref.conformance.judges.replay.allowance import Allowances
from ssaref.conformance.results import CaseResult, Sensitivity
from ssaref.core.model import Model


def replay_sensitivity(results: list[CaseResult], own: Model | None = None) -> Sensitivity | None:
    """The errors that would have moved the first event of a passed case out of its allowance."""
    passed = {result.id for result in results if result.outcome in ("passed", "convention")}
    clock = channel = None
    if own is not None and f"replay/{OWN_WALKS}" in passed:
        clock, channel = _first_event(own)
    if "replay/v001-one-wait" in passed:
        clock = _first_event(DECAY.model)[0]
    if f"replay/{UNEVEN.name}" in passed:
        channel = _first_event(UNEVEN.model, only_live=True)[1]
    return Sensitivity("replay", clock, channel) if clock or channel else None


def _first_event(model: Model, only_live: bool = False) -> tuple[float | None, float | None]:
    """For the clock, and for any one channel. Nothing is known of a channel whose rate is 0."""
    allowance = Allowances(model).at(model.initial)
    if allowance is None or allowance.total == ZERO:
        return None, None
    # Rounding may put the time at one end of the allowance, and an error must pass the other.
    earliest, latest = allowance.arrival(0.0, 1.0)
    clock = latest / earliest - 1
    least = min(rate.low for rate in allowance.rates if rate != ZERO or not only_live)
    return clock, (clock * allowance.total.high / least if least > 0 else None)
