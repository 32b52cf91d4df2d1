"""The sensitivity of a check: the smallest relative errors in a rate that its pass rules out."""

from collections.abc import Sequence

from ssaref.analysis.allowances import Allowances
from ssaref.analysis.domains.rounding_intervals import ZERO
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.probes.replay_only import UNEVEN
from ssaref.conformance.cases.replay.published_vectors import DECAY
from ssaref.conformance.cases.replay.replay_cases import OWN_WALKS
from ssaref.conformance.cases.statistical_cases import STATISTICAL_MODES
from ssaref.conformance.judges.alpha import Share
from ssaref.conformance.judges.pooling import total_counts
from ssaref.conformance.judges.statistics.event_counts import count_sensitivity
from ssaref.conformance.results import Sensitivity
from ssaref.core.model import Model


def rules_out(attempts: Sequence[Attempt], own: Model | None, run: Share) -> list[Sensitivity]:
    """An entry for each mode that was run. `own` is the user's model, if it was the one tested."""
    entries = [replay_sensitivity(attempts, own)]
    for mode in STATISTICAL_MODES:
        judgements = [each.judgement for each in attempts if each.case.mode == mode]
        if stated := [each.rules_out for each in judgements if each.rules_out]:
            clock = min(filter(None, (each.clock for each in stated)), default=None)
            channel = min(filter(None, (each.channel for each in stated)), default=None)
            entries.append(Sensitivity(mode, clock, channel))
        elif judgements:
            entries.append(count_sensitivity(mode, total_counts(judgements), run.level))
    return [entry for entry in entries if entry]


def replay_sensitivity(attempts: Sequence[Attempt], own: Model | None = None) -> Sensitivity | None:
    """The errors that would have moved a passed case's first event by more than rounding can."""
    passed = {each.case.id for each in attempts if each.outcome in ("passed", "convention")}
    clock = channel = None
    if own is not None and f"replay/{OWN_WALKS}" in passed:
        clock, channel = _first_event(own)
    if "replay/v001-one-wait" in passed:
        clock = _first_event(DECAY)[0]
    if f"replay/{UNEVEN.name}" in passed:
        channel = _first_event(UNEVEN.model, only_live=True)[1]
    return Sensitivity("replay", clock, channel) if clock or channel else None


def _first_event(model: Model, only_live: bool = False) -> tuple[float | None, float | None]:
    """The errors in the clock and in any one channel. A channel of rate 0 reveals nothing."""
    allowance = Allowances(model).at(model.initial)
    if allowance is None or allowance.total == ZERO:
        return None, None
    # Rounding may put the time at one end of its allowance, so an error must cross all of it.
    earliest, latest = allowance.arrival(0.0, 1.0)
    clock = latest / earliest - 1
    least = min(rate.low for rate in allowance.rates if rate != ZERO or not only_live)
    return clock, (clock * allowance.total.high / least if least > 0 else None)
