"""What a fault needs in order to show, and the cause that this and the measurements point to."""

from dataclasses import replace

from ssaref.conformance import causes
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.explain import contrasts
from ssaref.conformance.explain.patterns import Pattern
from ssaref.conformance.explain.shrinking import Shrunk
from ssaref.conformance.explain.trials import Trials, are_runs_shared
from ssaref.conformance.explain.triggers import FEATURES, OF_INTERVENTIONS, TRIGGERS
from ssaref.conformance.symptoms import Cause, Symptom

NAMED_BY_PATTERN = (causes.GRID, causes.PAST_HORIZON)
_IMPOSSIBLE = (causes.OUT_OF_BOUNDS, causes.ILLEGAL_JUMP, causes.ZERO_RATE, causes.WRAPPED_COUNTS)
_OF_UPDATING = (causes.STALE_RATES, causes.MISSCALED, causes.SWITCHED_ON, causes.BUNCHED)
_FORMULAS = ("function", "arithmetic", "formula")


def needs_of(trials: Trials, shrunk: Shrunk) -> list[str]:
    """The sizes with a boundary, or else the most telling feature; and if rates must change."""
    case, sizes = trials.best.case, list(shrunk.boundaries)
    if not case.model.is_plain:
        return [name for name, trigger in OF_INTERVENTIONS.items() if trigger.level(case)]
    present = [name for name, trigger in FEATURES.items() if trigger.level(case)]
    changing = ["coupled"] * ("coupled" in present)
    if {"channels", "species"} & {*sizes}:  # So large a model is not simplified any further.
        return sizes
    if shrunk.obstacle:  # Shrinking has not shown that any feature is needed, but a control may.
        is_doubtful = not sizes and "formula" in present  # It may be wrong at some other state.
        is_changing = changing and not is_doubtful and contrasts.is_right_when_frozen(trials)
        return sizes + changing * bool(is_changing)
    if sizes:  # Beside a size, the lesser features are only by-products.
        return sizes + [name for name in present if name in (*_FORMULAS, "pairs")] + changing
    if len(case.model.channels) > 2:  # A wrong rate law would show on one channel and its driver.
        return ["several", *changing]
    first = next((name for name in present if contrasts.is_needed(trials, name)), None)
    if first == "coupled":
        return ["pairs"] * ("pairs" in present) + changing
    if first in _FORMULAS and changing and contrasts.is_needed(trials, "absorbing"):
        return [first, "absorbing", *changing]
    if first:
        return [first] + changing * (first in ("names", "catalyst", *_FORMULAS))
    is_gross = trials.is_statistical and not (trials.is_faint or are_runs_shared(trials.source))
    return contrasts.needs_of_arrivals(trials) if is_gross or trials.source.failure else []


def likely_cause(
    needs: list[str], pattern: Pattern | None, named: Symptom, trials: Trials
) -> Cause:
    """`named` is what the judges call the fault on the smallest case."""
    measured = pattern.cause if pattern else named.cause
    if not needs or (named.cause is causes.SHARED_RUNS and needs == ["several"] and not pattern):
        return measured
    first, is_changing, is_failure = needs[0], "coupled" in needs, bool(trials.source.failure)
    if first == "count" and is_changing and named.p_value is not None:
        return causes.SMALL_STEPS
    if first == "count" and {*needs} & {*_FORMULAS, "pairs"}:
        return causes.LARGE_PRODUCT
    if first == "events" and causes.EVENT_CAP in (named.cause, measured):
        return causes.EVENT_CAP
    if first == "fast channel" and not is_changing:
        return causes.RARE_CHANNEL
    if first == "fast channel" and contrasts.is_right_at_time_zero(trials):
        return causes.SHORT_WAITS
    if first in _FORMULAS and "absorbing" in needs:
        return causes.DRIFT  # Whole rates get back to a total of 0, and rounded ones do not.
    if first in FEATURES and is_changing:
        return _cause_in_updating(first, measured, is_failure)
    if first in ("pairs", "reactant") and measured in (causes.BUNCHED, *NAMED_BY_PATTERN):
        return measured  # A wrong constant rate would neither bunch events nor favour a grid step.
    if first == "several" and not (trials.is_statistical or is_failure):
        return causes.CHANNEL  # Given draws name any other mistake in the choice by themselves.
    if first == "several":
        is_specific = pattern or named.cause in (causes.ONE_DRAW, causes.CHANNEL)
        return measured if is_specific else causes.JOINT_CHANNELS
    if is_failure and first in (*_FORMULAS, "pairs", "twins", "reactant", "reader"):
        return named.cause
    return TRIGGERS[first].cause or measured


def _cause_in_updating(feature: str, measured: Cause, is_failure: bool) -> Cause:
    if feature == "names":
        return causes.STALE_NAMES
    if feature == "several":  # A missed dependency would show on two channels.
        is_specific = measured in _OF_UPDATING and measured is not causes.STALE_RATES
        return measured if is_specific else causes.JOINT_UPDATES
    if measured in _OF_UPDATING:
        return measured
    is_formula = feature in _FORMULAS and not is_failure
    return causes.CHANGING_FORMULA if is_formula else causes.UPDATED_RATES


def in_words(kind: Cause, named: Symptom, pattern: Pattern | None, small: Attempt) -> Cause:
    """A crash, a hang or an impossible state is called that, whatever its likely cause."""
    if small.failure:
        return replace(kind, title=named.cause.title)
    if named.cause in _IMPOSSIBLE and kind is not named.cause:
        return replace(kind, title="A path reaches an impossible state")
    if pattern and kind in NAMED_BY_PATTERN:
        return replace(kind, title=pattern.words)
    return replace(kind, likely=causes.NOT_KNOWN) if kind is causes.STATE_LAW else kind
