"""Saying what is wrong on a small case, by measuring it and seeing which account fits."""

from collections.abc import Collection
from dataclasses import replace
from itertools import compress
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ssaref.analysis.structure import change_matrix
from ssaref.array_types import Flags, Floats
from ssaref.conformance import causes
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.explain.corrections import Correction
from ssaref.conformance.explain.observed_rates import (
    EVENTS_PER_STEP,
    NO_EVENT,
    ObservedRates,
    observed_rates,
)
from ssaref.conformance.explain.retesting import Retester
from ssaref.conformance.explain.simplifications import FEW, is_coupled, plainest, with_counters
from ssaref.conformance.judges.states import state_text
from ssaref.conformance.symptoms import Cause
from ssaref.core.model import Model
from ssaref.formats.models.toml_writer import reaction_text

_DEVIATIONS, _FITTING_DEVIATIONS = 5, 3  # to call a number wrong, and to say that an account fits
_ROUND_FACTORS = {
    2: "twice",
    1 / 2: "half",
    3: "three times",
    1 / 3: "a third of",
    4: "four times",
    6: "six times",
}
_GRID_STEPS, _GRID_RUNS = 4, 20_000
_BUNCHED, _ZOOM = 0.2, 8  # a share of the steps with a change, and a finer grid to confirm it on
# After a rate goes from a to b, a simulator may go on at a × (b/a)^k, for these k.
_ACCOUNTS = {
    0: (causes.STALE_RATES, "That was its rate before the event"),
    2: (causes.MISSCALED, "That is the change in its rate applied twice"),
    -1: (causes.MISSCALED, "That is the change in its rate applied upside down"),
}


class Pattern(NamedTuple):
    cause: Cause
    words: str  # what was measured, as a sentence with no full stop
    correction: Correction | None = None


def measure(case: Case, retester: Retester, needs: Collection[str]) -> Pattern | None:
    """None where every rate is right, or cannot be measured."""
    model, task = case.model, case.task
    if not isinstance(task, Experiment) or max(len(model.channels), len(model.species)) > FEW:
        return None
    if (
        case.mode == "samples"
        and model.channels == plainest(1).channels
        and len(model.species) == 1
    ):
        return _grid_pattern(case, task, retester)
    # Counters show every event, even one that the next undoes. But they would cure some faults.
    if not {"all zero", "twins", "no change"} & {*needs}:
        case = replace(case, model=with_counters(model, range(len(model.channels))))
    is_steady = case.mode == "samples" and not is_coupled(model)
    if is_steady and (pattern := _steady_pattern(model, case, retester)):
        return pattern
    for size in (1, 4) if is_coupled(model) else (1,):  # A faint error needs more events.
        table = observed_rates(case, retester, size)
        if _bunched_share(table) > _BUNCHED:
            table = observed_rates(case, retester, size, _ZOOM)
        if table and _bunched_share(table) > _BUNCHED:
            return _bunch_pattern(model, case.model, table)
        pattern = _rate_pattern(model, table) if table else None
        if pattern or not table or retester.is_out_of_time:
            return pattern
    return None


def _name(model: Model, number: int) -> str:
    channel = model.channels[number - 1]
    return f"channel {number} ({reaction_text(channel.reactants, channel.products, model.names)})"


def _bunched_share(table: ObservedRates | None) -> float:
    return len(table.bunches) / max(100, len(table.bunches) + table.seen.sum()) if table else 0


def _bunch_pattern(model: Model, counted: Model, table: ObservedRates) -> Pattern | None:
    """None if the commonest change is no sum of events, so that a change must be wrong."""
    changes, counts = np.unique(table.bunches, axis=0, return_counts=True)
    change = changes[np.argmax(counts)]
    events = change[len(model.species) :]
    if not len(events) or events.sum() < 2 or (events @ change_matrix(counted) != change).any():
        return None
    names = " and ".join(_name(model, int(index) + 1) for index in np.flatnonzero(events))
    share = f"{_bunched_share(table):.0%} of the steps with an event have several"
    return Pattern(causes.BUNCHED, f"However fine the grid, {share}, most often of {names}")


def _steady_pattern(model: Model, counted: Case, retester: Retester) -> Pattern | None:
    """At constant rates, the last row of each run gives the events of each channel."""
    assert isinstance(counted.task, Experiment)
    width = len(model.species)
    replies = retester.replies(
        replace(counted, task=replace(counted.task, runs=3 * counted.task.runs))
    )
    ends = [run[-1] for reply in replies for run in reply.samples]
    if {*map(len, ends)} != {width + len(model.channels)}:
        return None
    seen = (np.array(ends)[:, width:] - counted.model.initial[width:]).sum(axis=0)
    rates = np.array(model.propensities(model.initial), np.float64)
    expected = rates * float(counted.task.horizon) * len(ends)
    return _factor_pattern(model, list(range(1, len(seen) + 1)), seen, expected, 0)


def _factor_pattern(
    model: Model, channels: list[int], seen: Floats, expected: Floats, slack: float
) -> Pattern | None:
    """Whether all the channels are off by one factor, or else which is furthest off in all.

    `slack` is the relative error of the method of measuring.
    """
    is_wrong = _differs(seen, expected, slack * seen.sum())
    if not is_wrong.any() or seen.min() < 0:
        return None
    speed = seen.sum() / max(expected.sum(), 1e-300)
    if speed and not _differs(seen, speed * expected, slack * seen.sum()).any():
        words = _factor_words(seen.sum(), expected.sum(), slack / 4 * speed)
        subject = "Events come" if len(seen) > 1 else f"C{_name(model, channels[0])[1:]} fires"
        return Pattern(
            causes.CLOCK, f"{subject} at {words} the right rate", Correction(float(speed))
        )
    column = int(np.argmax(_distance(seen, expected) * is_wrong))
    events, mean = seen[column], expected[column]
    verb = "never fires" if mean else "fires, though its rate is 0"
    if events and mean:
        verb = f"fires at {_factor_words(events, mean, slack / 4 * events / mean)} its rate"
    return Pattern(causes.CHANNEL, f"C{_name(model, channels[column])[1:]} {verb}")


def _distance(seen: Floats, expected: Floats) -> Floats:
    return np.asarray(np.abs(seen - expected) / np.sqrt(np.maximum(seen, expected) + 1))


def _differs(
    seen: ArrayLike, expected: ArrayLike, slack: ArrayLike = 0, deviations: float = _DEVIATIONS
) -> Flags:
    noise = deviations * np.sqrt(np.maximum(np.maximum(seen, expected), 1))
    return np.asarray(np.abs(np.subtract(seen, expected)) > noise + np.asarray(slack))


def _factor_words(seen: float, expected: float, slack: float = 0) -> str:
    """How a number of events compares with its mean, as in "exactly twice"."""
    factor, error = seen / expected, 2 * sqrt(seen + 1) / expected + slack
    for exact, words in _ROUND_FACTORS.items():
        if abs(factor - exact) < 2 * error < exact / 8:
            return f"exactly {words} (measured {factor:.3f} ± {error:.1g} times)"
    return f"{factor:.4g} ± {error:.1g} times"


def _grid_pattern(case: Case, task: Experiment, retester: Retester) -> Pattern | None:
    """On steady arrivals, every step of any grid gains its own length on average."""

    def counts(steps: int) -> Floats:
        """Run by time. The first row may be wrong too, so the true start takes its place."""
        most = min(_GRID_RUNS, 30 * task.runs, 10**6 // (1 + round(task.events_per_run)))
        runs = max(task.runs, 2, most)
        replies = retester.replies(replace(case, task=replace(task, points=steps + 1, runs=runs)))
        rows = [[state[0] for state in run] for reply in replies for run in reply.samples]
        table = np.array([row for row in rows if len(row) == steps + 1], np.float64)
        return (table.reshape(-1, steps + 1) - case.model.initial[0]) * (np.arange(steps + 1) > 0)

    table = counts(_GRID_STEPS)
    seen, runs = np.diff(table).sum(axis=0), len(table)
    mean = runs * float(task.horizon * (case.model.channels[0].constant or 0)) / _GRID_STEPS
    first, last = np.eye(_GRID_STEPS)[[0, -1]]
    if not (_differs(seen, mean).any() or _differs(seen.sum(), mean * _GRID_STEPS)):
        return None
    if table[0, -1] > 100 and not np.ptp(table[:, -1]) and seen.sum() < mean * _GRID_STEPS:
        return Pattern(
            causes.EVENT_CAP, f"Every run stops after exactly {table[0, -1]:,.0f} events"
        )
    for words, expected, spare_row in [
        ("Every row is one grid step late", mean - mean * first, 0),
        ("Every row is one grid step early", mean + mean * first, None),
        ("Each row already holds the first event after its time", mean + runs * first, None),
        ("The last row repeats the one before", mean - mean * last, -1),
    ]:
        if not _differs(seen, expected).any():
            correction = None if spare_row is None else Correction(spare_row=spare_row)
            return Pattern(causes.GRID, words, correction)
    if not _differs(seen, mean + runs * last).any():
        words = "The first event after T is applied"
        return Pattern(causes.PAST_HORIZON, words, Correction(spare_row=-1))
    if _differs(seen, seen.mean()).any():
        return None
    words, finer = _factor_words(seen.sum(), mean * _GRID_STEPS), counts(4 * _GRID_STEPS)[:, -1]
    if len(finer) != runs:
        return None
    if _differs(finer.sum() / 2, seen.sum() / 2):
        finer_words = _factor_words(finer.sum(), mean * _GRID_STEPS)
        return Pattern(
            causes.GRID,
            f"The events depend on the grid, with {words} as many as expected on {_GRID_STEPS} "
            f"steps, and {finer_words} on {4 * _GRID_STEPS}",
        )
    speed = (seen.sum() + finer.sum()) / (2 * mean * _GRID_STEPS)
    correction = Correction(float(speed)) if speed else None
    return Pattern(causes.CLOCK, f"Events come at {words} the right rate", correction)


def _rate_pattern(model: Model, table: ObservedRates) -> Pattern | None:
    """Describe the situation in which a rate is furthest off, or else the rates over all."""
    # Without a counter, the events of a channel that changes nothing cannot be seen.
    is_visible = np.array([bool(model.channels[number - 1].change) for number in table.channels])
    seen, expected = table.seen * is_visible, table.rates * table.time[:, None] * is_visible
    is_frozen = (seen.sum(axis=1) == 0) & (expected.sum(axis=1) > _DEVIATIONS**2)
    if (is_frozen & ~table.state.any(axis=1)).any():
        return Pattern(causes.ALL_ZERO, "Nothing fires once every count is 0")
    # Without counters, two events in one step of a grid may look like one other, or like none.
    has_counters = table.state.shape[1] > len(model.species)
    slack = EVENTS_PER_STEP * (seen if has_counters else seen.sum(axis=1, keepdims=True) + 0 * seen)
    is_wrong = _differs(seen, expected, slack)
    if not (is_coupled(model) and is_wrong.any()):
        totals = (each.sum(axis=0)[is_visible] for each in (seen, expected))
        channels = list(compress(table.channels, is_visible))
        return _factor_pattern(model, channels, next(totals), next(totals), EVENTS_PER_STEP)

    # Errors may pile up along a path, so one that follows the initial rates is the easiest to read.
    is_early = np.isclose(
        table.earlier_rates, table.rates[table.last == NO_EVENT][:1].sum(axis=0), atol=0
    ).all(axis=1)
    shown = is_wrong & is_early[:, None] if is_wrong[is_early].any() else is_wrong
    row, column = np.unravel_index(np.argmax(_distance(seen, expected) * shown), seen.shape)
    events, time, last = seen[row, column], table.time[row], int(table.last[row])
    old, new = table.earlier_rates[row, column], table.rates[row, column]
    observed = f"fires at a rate of {events / time:.3g}" if events else "never fires"
    measured = f"{_name(model, table.channels[column])} {observed}, where its rate is {new:.3g}"
    state, earlier = (
        state_text(model, each[row, : len(model.species)]) for each in (table.state, table.earlier)
    )
    if last == NO_EVENT:
        return Pattern(causes.STATE_LAW, f"At the initial state {state}, {measured}")
    after = f"After {_name(model, table.channels[last])} takes {earlier} to {state}, {measured}"
    for power, (cause, words) in _ACCOUNTS.items():
        rate = old * (new / old) ** power if old and new else old
        fits = not _differs(events, rate * time, slack[row, column], _FITTING_DEVIATIONS)
        if fits and (is_early[row] or not power):
            return Pattern(cause, f"{after}. {words}")
    if not old and not is_wrong[table.earlier_rates[:, column] > 0, column].any():
        return Pattern(causes.SWITCHED_ON, f"{after}. Its rate was 0 before the event")
    return Pattern(causes.UPDATED_RATES, after)
