"""What the impossible rows of a log say of their cause, where no variant of the model fits."""

from collections import Counter
from contextlib import suppress
from fractions import Fraction
from math import expm1

import numpy as np

from ssaref.conformance import causes
from ssaref.conformance.judges.interventions.following import Follower, StrayError
from ssaref.conformance.judges.interventions.readings import TOLERANCE, change_between, moved
from ssaref.conformance.judges.interventions.snapshots import Snapshot
from ssaref.conformance.symptoms import Cause
from ssaref.core.errors import SsarefError
from ssaref.core.model import Model, State
from ssaref.core.model.expressions import Count

_LATER_ROWS = 5000
_FEWEST_WAITS, _MOST_DISTANCE = 8, 0.35
_AGREEMENT = 2 / 3  # Not all, since a row can look like another mistake by chance.


def suggested_cause(follower: Follower, strays: list[StrayError]) -> tuple[Cause, str]:
    """The mistake that most of them show, and words to add to what the first one shows."""
    found = [_likely_cause(follower, stray) for stray in strays]
    # An execution that overwrites the event leaves a row like that of one which is merely delayed.
    pairs = zip(found, strays, strict=True)
    bare = [s for c, s in pairs if c is causes.LATE and s.row.state == s.reading.now.state]
    if 2 * len(bare) > found.count(causes.LATE) and not _are_waits(bare, follower.horizon):
        found = [causes.INTERVENED_LAW if each is causes.LATE else each for each in found]
    if causes.LATE in found:  # A late execution looks missed in a run that has no later event.
        found = [c for c, s in zip(found, strays, strict=True) if c is causes.LATE or _moves(s)]
    [(cause, count)] = Counter(found).most_common(1)
    if count <= _AGREEMENT * len(found):
        cause = causes.INTERVENED_LAW
    first = strays[0]
    is_bare = cause is not causes.LATE and first.row.state == first.reading.now.state
    if is_bare and _moves(first) and (late := _lateness(first)):
        return cause, f"; that is what the execution leaves, but {late:.3g} after its time"
    return cause, ""


def _are_waits(strays: list[StrayError], horizon: float) -> bool:
    """Whether the rows are about as late as the next event is, by Kolmogorov's distance."""
    quantiles = []
    for each in strays:
        rate, late = float(sum(each.reading.rates.propensities(each.shown))), _lateness(each)
        left = horizon - each.row.time + late
        quantiles.append(expm1(-rate * late) / expm1(-rate * left) if rate * left > 0 else 0.0)
    gaps = np.sort(quantiles) - (np.arange(len(strays)) + 0.5) / len(strays)
    return len(strays) >= _FEWEST_WAITS and bool(np.abs(gaps).max() < _MOST_DISTANCE)


def _moves(stray: StrayError) -> bool:
    return stray.row.state != stray.shown


def _lateness(stray: StrayError) -> float:
    """How long after the last execution the row comes, or 0 if rounding could explain that."""
    row, last = stray.row, stray.reading.last
    late = row.time - last[1] if last else 0.0
    return late if late > 2 * row.error + TOLERANCE * row.time else 0.0


def _likely_cause(follower: Follower, stray: StrayError) -> Cause:
    """Judged from the impossible row and its neighbours alone."""
    model, reader, row, now = follower.model, follower.reader, stray.row, stray.reading.now

    def neighbours(state: State) -> list[State]:
        return [state, *(moved(state, change) for change in reader.by_change)]

    def is_made_by(number: int, state: State) -> bool:
        made = [_executed(model, number, now, each, row.time) for each in neighbours(state)]
        return row.state != state and row.state in made

    if (last := stray.reading.last) and now.state != stray.shown:  # No row has shown it.
        # An event and an execution that waited for it may have a row each, at one time.
        final = stray.run.states[np.searchsorted(stray.run.times, row.time, "right") - 1]
        after_events = neighbours(stray.shown)[1:]
        waited = [_executed(model, last[0], now, each, row.time) for each in after_events]
        if tuple(final) != row.state:
            waited += neighbours(now.state)[1:]
        if _lateness(stray) and tuple(final) in waited and tuple(final) not in after_events:
            return causes.LATE
        if row.state == now.state:
            return causes.INTERVENED_LAW
        if row.state in neighbours(stray.shown):
            later = np.diff(stray.run.states[stray.index :], axis=0)[:_LATER_ROWS].tolist()
            changes = (change_between((0,) * len(each), tuple(each)) for each in later)
            if any(change and change not in reader.by_change for change in changes):
                return causes.INTERVENED_LAW  # That may be this execution, or another.
            is_idle = row.state == stray.shown and not any(
                stray.reading.rates.propensities(stray.shown)
            )
            return causes.MISSED_WHEN_IDLE if is_idle else causes.MISSED
        return causes.NEW_VALUES
    if not row.time and not stray.index:
        return causes.START
    for number, is_true in enumerate(now.truths, start=1):
        if is_made_by(number, now.state):
            is_pending = any(each.number == number for each in now.pending)
            if is_pending or (model.interventions[number - 1].delay != 0 and not is_true):
                return causes.IGNORED_DELAY
            return causes.REPEATED if is_true else causes.UNTRIGGERED
    return causes.NEW_VALUES if reader.triggering(stray.reading) else causes.ILLEGAL_JUMP


def _executed(model: Model, number: int, now: Snapshot, state: State, time: float) -> State | None:
    """The counts that an intervention would leave, or None if it is undefined there."""
    counts = list(state)
    with suppress(ArithmeticError, SsarefError):
        for each in model.interventions[number - 1].assignments:
            if isinstance(each.target, Count):
                value = model.value(each.value, state, now.values, Fraction(time))
                counts[each.target.index] = int(value)
        return tuple(counts)
    return None
