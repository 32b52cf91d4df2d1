"""The likely cause of a divergence, from what happened and from what its case was aimed at."""

import math

from ssaref.conformance import causes
from ssaref.conformance.judges.replay.replay_judge import (
    NEAR_ONE,
    Difference,
    Divergence,
    lost_event,
)
from ssaref.conformance.stops import FALSE_STATUS
from ssaref.conformance.symptoms import Cause
from ssaref.core.path import Event, Status, Step

RARE_PROBABILITY = 1e-6
LARGE_COUNT = 2**24
# If the wait is right, so are the rates. Only these aims can then explain a wrong jump or channel.
_JUMP_AIMS = (causes.WRAPPED_COUNTS, causes.CHANGE_VECTOR, causes.WIDE, causes.EVENT_CAP)
_SCAN_AIMS = (
    *(causes.WIDE, causes.RARE_CHANNEL, causes.TINY_RATES, causes.HUGE_RATES, causes.EVENT_CAP),
    *(causes.CHANGE_VECTOR, causes.NEGATIVE_ZERO, causes.BLURRED_BOUNDARY),
)
_CERTAIN = {
    Difference.OVER_BUDGET: causes.BUDGET,
    Difference.EVENT_AT_HORIZON: causes.TIE_AT_HORIZON,
    Difference.EARLIER_CHANNEL: causes.EARLIER_CHANNEL,
    Difference.STOP_ORDER: causes.STOP_ORDER,
}


def diagnose(divergence: Divergence, aim: Cause | None) -> tuple[Cause, str]:
    """The cause, and any remark on how the simulator came to its step."""
    path, kind, index = divergence.path, divergence.kind, divergence.index
    is_u_high = path.replay.draws[index][1] >= NEAR_ONE
    if kind in (Difference.WRONG_WAIT, Difference.EARLY_STOP) and (cause := lost_event(divergence)):
        return cause, "the clock moved on, but this step's event is lost"
    match kind:
        case Difference.WRONG_WAIT:
            return _wait_cause(divergence, aim)
        case Difference.WRONG_JUMP:
            return _jump_cause(divergence, aim, is_u_high)
        case Difference.EMPTY_CHANNEL:
            blames_scan = path.is_on_time(index, divergence.allowance)
            return (causes.ZERO_RATE if blames_scan else aim or causes.ZERO_RATE), ""
        case Difference.WRONG_CHANNEL if is_u_high:
            return causes.END_OF_SCAN, ""
        case Difference.WRONG_CHANNEL:
            cause = causes.RARE_CHANNEL if _is_rare(divergence.step) else causes.SCAN
            return _aim_among(aim, _SCAN_AIMS) or cause, ""
        case Difference.PAST_HORIZON:
            return _aim_among(aim, (causes.NEAR_HORIZON,)) or causes.PAST_HORIZON, ""
        case Difference.EARLY_STOP if path.status == Status.BUDGET_EXHAUSTED:
            return causes.FALSE_BUDGET, ""
        case Difference.EARLY_STOP if is_u_high and aim is None:
            return causes.END_OF_SCAN, ""
        case Difference.EARLY_STOP:
            is_absorbed = path.status == Status.ABSORBED
            return aim or (causes.FALSE_ABSORBED if is_absorbed else causes.PAST_HORIZON), ""
        case Difference.WRONG_STATUS if path.status:
            return FALSE_STATUS[Status(path.status)], ""
    return _CERTAIN[kind], ""


def _aim_among(aim: Cause | None, fitting: tuple[Cause, ...]) -> Cause | None:
    return aim if aim in fitting else None


def _is_rare(step: Step) -> bool:
    """Whether the procedure fires a channel whose probability is very small."""
    outcome, total = step.outcome, sum(step.rates)
    return isinstance(outcome, Event) and step.rates[outcome.channel - 1] / total < RARE_PROBABILITY


def _jump_cause(divergence: Divergence, aim: Cause | None, is_u_high: bool) -> tuple[Cause, str]:
    time, channel, counts = divergence.path.events[divergence.index]
    is_unchanged = tuple(counts) == divergence.step.state
    if not all(float(count).is_integer() for count in counts):
        return causes.FRACTIONAL, ""
    if is_u_high and (is_unchanged or (channel or 0) > len(divergence.step.rates)):
        return causes.END_OF_SCAN, ""
    if is_unchanged and time in (0, divergence.path.replay.horizon):
        return causes.ILLEGAL_JUMP, "a reply holds only events, and no row for time 0 or T"
    is_large = max(map(abs, divergence.step.state)) >= LARGE_COUNT
    cause = causes.WRAPPED_COUNTS if is_large else causes.ILLEGAL_JUMP
    return _aim_among(aim, _JUMP_AIMS) or cause, ""


def _wait_cause(divergence: Divergence, aim: Cause | None) -> tuple[Cause, str]:
    """Try the usual wrong formulas for the wait, to see if one gives the observed time."""
    path, index, step = divergence.path, divergence.index, divergence.step
    start, time, draws = path.before(index)[0], path.events[index][0], path.replay.draws
    (e, u), total = draws[index], float(sum(step.rates))
    if step.outcome == Status.HORIZON and time == path.replay.horizon:
        return causes.PAST_HORIZON, "the event is moved back to T"
    chosen = float(max(step.rates[channel - 1] for channel in path.channels_of(index)))
    wrong_draw = causes.WRONG_DRAW
    guesses = [
        (e / (chosen or math.nan), causes.CLOCK, "E over the chosen channel's rate"),
        (e * total, causes.CLOCK, "E times the total rate"),
        (1 / total, causes.WAIT_LAW, "its mean, whatever E is"),
        (_negative_log(u) / total, causes.ONE_DRAW, "−ln U over the total rate"),
        (_negative_log(1 - u) / total, causes.ONE_DRAW, "−ln(1 − U) over the total rate"),
        (_negative_log(e) / total, wrong_draw, "−ln E over the total rate"),
        (u / total, wrong_draw, "U over the total rate"),
    ]
    if index > 0:
        earlier = float(sum(path.exact_step(index - 1).rates))
        guesses += [
            (e / earlier, aim or causes.STALE_RATES, "E over the total rate before the last event"),
            (draws[index - 1][0] / total, wrong_draw, "that of the last step's E"),
            (e / total - start, causes.TIME_ORDER, "given in place of the time"),
        ]
    if index + 1 < len(draws):
        guesses.append((draws[index + 1][0] / total, wrong_draw, "that of the next step's E"))
    for wait, cause, formula in sorted(guesses, key=lambda guess: guess[1] != aim):
        if math.isclose(start + wait, time, rel_tol=2.0**-48):
            # On an extreme model, a match may be chance, or a side effect of the case's aim.
            return (cause if aim is None or aim.is_basic else aim), f"the wait is {formula}"
    remark = f"the wait is {(time - start) * total / e:.15g} times E/λ" if e else ""
    return aim or causes.CLOCK, remark


def _negative_log(value: float) -> float:
    return -math.log(value) if value > 0 else math.nan
