"""Saying what is wrong on a small case, by measuring it and seeing which account fits."""

from dataclasses import replace
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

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
from ssaref.conformance.explain.simplifications import FEW, is_coupled, plainest
from ssaref.conformance.judges.states import state_text
from ssaref.conformance.symptoms import Cause
from ssaref.core.model import Model
from ssaref.formats.models.toml_writer import reaction_text

_DEVIATIONS = 5
_ROUND_FACTORS = {
    2: "twice",
    1 / 2: "half",
    3: "three times",
    1 / 3: "a third of",
    4: "four times",
    6: "six times",
}
_GRID_STEPS, _GRID_RUNS = 4, 20_000


class Pattern(NamedTuple):
    cause: Cause
    words: str  # what was measured, as a sentence with no full stop
    correction: Correction | None = None


def measure(case: Case, retester: Retester) -> Pattern | None:
    """None where every rate is right, or cannot be measured."""
    if not isinstance(case.task, Experiment) or len(case.model.channels) > FEW:
        return None
    if (
        case.mode == "samples"
        and case.model.channels == plainest(1).channels
        and len(case.model.species) == 1
    ):
        return _grid_pattern(case, case.task, retester)
    table = observed_rates(case, retester)
    return _rate_pattern(case.model, table) if table else None


def _differs(seen: ArrayLike, expected: ArrayLike, slack: ArrayLike = 0) -> Flags:
    noise = _DEVIATIONS * np.sqrt(np.maximum(np.maximum(seen, expected), 1))
    return np.asarray(np.abs(np.subtract(seen, expected)) > noise + slack)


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
        runs = max(task.runs, 2, min(_GRID_RUNS, 10**6 // (1 + round(task.events_per_run))))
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
    seen, time = table.seen, table.time[:, None]
    # On a grid, two events in one step may look like one other, or like none.
    slack = EVENTS_PER_STEP * seen.sum(axis=1, keepdims=True)
    groups = np.eye(len(table.channels) + 1)[table.last]

    def misfits(rates: Floats) -> Flags:
        """For each change, whether it is off in any situation, after any event, or in all."""
        terms = seen, rates * time, slack
        sums = (
            [groups.T @ term for term in terms],
            [term.sum(axis=0, keepdims=True) for term in terms],
        )
        return np.asarray(np.vstack([_differs(*each) for each in (terms, *sums)]).any(axis=0))

    def name(column: int) -> str:
        number = table.channels[column]
        channel = model.channels[number - 1]
        return (
            f"channel {number} ({reaction_text(channel.reactants, channel.products, model.names)})"
        )

    if not (is_wrong := misfits(table.rates)).any():
        return None
    expected = table.rates * time
    is_frozen = (seen.sum(axis=1) == 0) & (expected.sum(axis=1) > _DEVIATIONS**2)
    if (is_frozen & ~table.state.any(axis=1)).any():
        return Pattern(causes.ALL_ZERO, "Nothing fires once every count is 0")
    speed = seen.sum() / max(expected.sum(), 1e-300)
    if speed and not misfits(speed * table.rates).any():
        words = _factor_words(seen.sum(), expected.sum(), EVENTS_PER_STEP / 4 * speed)
        subject = "Events come" if len(table.channels) > 1 else f"C{name(0)[1:]} fires"
        return Pattern(
            causes.CLOCK, f"{subject} at {words} the right rate", Correction(float(speed))
        )

    # The cell that is furthest from its mean, among the changes that are wrong.
    distance = np.abs(seen - expected) / np.sqrt(np.maximum(seen, expected) + 1) * is_wrong
    row, column = map(int, np.unravel_index(np.argmax(distance), distance.shape))
    totals = seen[:, column].sum(), expected[:, column].sum()
    if totals[1] and not misfits(totals[0] / totals[1] * table.rates)[column]:
        words = _factor_words(*totals, EVENTS_PER_STEP / 4 * totals[0] / totals[1])
        verb = f"fires at {words} its rate" if totals[0] else "never fires"
        return Pattern(causes.CHANNEL, f"C{name(column)[1:]} {verb}")

    if not is_coupled(model):
        return None  # No rate changes, so what differs by state is the waits or their independence.
    observed = (
        f"fires at a rate of {seen[row, column] / table.time[row]:.3g}"
        if seen[row, column]
        else "never fires"
    )
    measured = f"{name(column)} {observed}, where its rate is {table.rates[row, column]:.3g}"
    state, last = state_text(model, table.state[row]), int(table.last[row])
    if last == NO_EVENT:
        return Pattern(causes.STATE_LAW, f"At the initial state {state}, {measured}")
    after = (
        f"After {name(last)} takes {state_text(model, table.earlier[row])} to {state}, {measured}"
    )
    old, new = table.earlier_rates[row, column], table.rates[row, column]
    accounts = {"That was its rate before the event": old}
    accounts |= {"That is the change in its rate applied twice": new * new / old} if old else {}
    for words, rate in accounts.items():
        if not _differs(seen[row, column], rate * table.time[row], slack[row, 0]):
            return Pattern(causes.STALE_RATES, f"{after}. {words}")
    is_right_at_first = not _differs(seen, expected, slack)[table.last == NO_EVENT].any()
    return Pattern(causes.UPDATED_RATES if is_right_at_first else causes.STATE_LAW, after)
