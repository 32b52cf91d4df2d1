"""The sensitivity of a check: the smallest relative errors in a rate that its pass rules out."""

from collections.abc import Sequence
from math import inf

from ssaref.analysis.allowances import Allowances
from ssaref.analysis.domains.rounding_intervals import ZERO
from ssaref.array_types import Floats
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.probes.replay_only import UNEVEN
from ssaref.conformance.cases.replay.published_vectors import DECAY
from ssaref.conformance.cases.replay.replay_cases import OWN_WALKS
from ssaref.conformance.cases.statistical_cases import STATISTICAL_MODES
from ssaref.conformance.judges.alpha import Share
from ssaref.conformance.judges.pooling import total_counts
from ssaref.conformance.judges.statistics.event_counts import POOLED, POSITIONS
from ssaref.conformance.judges.statistics.evidence import excluded_error
from ssaref.conformance.results import Sensitivity
from ssaref.conformance.verdict import is_tested
from ssaref.core.model import Model

_PAST_POOL = f"each channel after the {POSITIONS}th, unless it is the last"
# The witness mode allows each wait an error of a few roundings, which is far below this.
_WITNESS_CLOCK = 1e-9


def rules_out(attempts: Sequence[Attempt], own: Model | None, run: Share) -> list[Sensitivity]:
    """An entry for each mode that has a figure. `own` is the user's model, if that was tested."""
    entries = [replay_sensitivity(attempts, own)]
    if any(each.case.mode == "witness" and is_tested(each) for each in attempts):
        start = _first_event(own)[0] if own else 0
        entries += [Sensitivity("witness", _WITNESS_CLOCK, None)] * (
            start is not None and start < 1e-13
        )
    for mode in STATISTICAL_MODES:
        judgements = [each.judgement for each in attempts if each.case.mode == mode]
        if stated := [each.rules_out for each in judgements if each.rules_out]:
            best = min(stated, key=lambda each: (len(each.uncovered), each.channel or inf))
            clock = min(filter(None, (each.clock for each in stated)), default=None)
            entries.append(Sensitivity(mode, clock, best.channel, best.uncovered))
        elif judgements and own is None:
            entries.append(_pooled_sensitivity(mode, total_counts(judgements), run))
    return [entry for entry in entries if entry and (entry.clock or entry.channel)]


def _pooled_sensitivity(mode: str, table: Floats, run: Share) -> Sensitivity:
    """For an error in the channel at one position, in every model of the suite that has it."""
    clock, *errors = (excluded_error(row, run.level) if row[1] else None for row in table)
    uncovered = [name for name, error in zip(POOLED[1:], errors, strict=True) if error is None]
    channel = max(filter(None, errors), default=None)
    return Sensitivity(mode, clock, channel, [*uncovered, _PAST_POOL] if channel else [])


def replay_sensitivity(attempts: Sequence[Attempt], own: Model | None = None) -> Sensitivity | None:
    """The errors that would have moved a passed case's first event by more than rounding can."""
    passed = {each.case.id for each in attempts if each.outcome in ("passed", "convention")}
    clock = channel = None
    uncovered = []
    if own is not None and f"replay/{OWN_WALKS}" in passed:
        clock, channel = _first_event(own)
    if "replay/v001-one-wait" in passed:
        clock = _first_event(DECAY)[0]
    if f"replay/{UNEVEN.name}" in passed:
        channel = _first_event(UNEVEN.model, only_live=True)[1]
        uncovered = [f"each channel after the {len(UNEVEN.channels) - 1}th"]
    return Sensitivity("replay", clock, channel, uncovered) if clock or channel else None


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
