"""Whether rounded times or rates could explain the evidence against some samples.

A step that is longer than it seems by a factor is a step whose rates are off by that factor. If
events are expected Λ times and their rates are off by at most δ, the likelihood ratio L of the
paths has ln E[L^q] ≤ Λ((1 ± δ)^q − 1 ∓ qδ). By Hölder's inequality, whatever has probability p
under the model then has at most p^(1 − 1/q)·E[L^q]^(1/q). This holds for every test at once.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ssaref.analysis.rate_tables import estimate_rates
from ssaref.array_types import Floats
from ssaref.conformance.judges.samples.oracle import Runs, exact_time
from ssaref.conformance.judges.statistics.evidence import Signal
from ssaref.core.model import Model

# Allowed in a table's rates: a product of two constants that were each given to six digits.
RATE_ROUNDING = 1e-5
_POWERS = 1 + 2.0 ** np.arange(-8, 14, 0.5)
_NUMBERS_AT_ONCE = 2**20
_EXACT_RUNS, _MOST_EVENTS = 8, 10**10


class Slack(NamedTuple):
    """How far a grid may be from the simulator's: in each time, and in each step's duration."""

    times: Floats
    steps: Floats


def exact_runs(model: Model, times: Floats) -> Runs:
    """A few runs of the model, to stand in for samples that leave species out."""
    from ssaref.fast import sample_block  # Numba is slow to import.

    count = min(_EXACT_RUNS, 1 + _NUMBERS_AT_ONCE // (len(times) * len(model.species)))
    block = sample_block(model, list(map(exact_time, times)), count, 0, max_events=_MOST_EVENTS)
    return Runs(np.concatenate(block.counts).astype(np.float64), np.tile(times, count))


def mean_step_events(model: Model, times: Floats) -> Floats:
    """About how many events a run has in each step, where the counts do not give the rates."""
    from ssaref.fast import sample_block

    grid = [exact_time(0), exact_time(times[-1])]
    events = sample_block(model, grid, _EXACT_RUNS, 0, max_events=_MOST_EVENTS).events.mean()
    # They are spread evenly over the time, and again over the steps, which may be short at a burst.
    return np.asarray((events + 1) * np.maximum(np.diff(times) / times[-1], 1 / (len(times) - 1)))


def step_events(model: Model, runs: Runs) -> Floats:
    """About how many events lead up to each row, by the larger total rate at the step's ends."""
    size = max(1, _NUMBERS_AT_ONCE // max(len(model.channels), 1))
    states = runs.states.astype(np.int64)
    parts = (states[start : start + size] for start in range(0, len(states), size))
    totals = np.concatenate([np.nansum(estimate_rates(model, part), axis=1) for part in parts])
    events = np.maximum(totals[1:], totals[:-1]) * np.maximum(np.diff(runs.times), 0)
    # A burst between two quiet states shows in the change.
    jump = max((abs(amount) for each in model.channels for _, amount in each.change), default=1)
    least = np.abs(np.diff(runs.states, axis=0)).max(axis=1) / jump * (runs.times[1:] > 0)
    return np.append(0, np.maximum(events, least))


def despite_rounding(signal: Signal, events: Floats, errors: Floats) -> Signal:
    """What is left of a signal if each number of events had rates within its relative error."""
    errors = errors + RATE_ROUNDING * (1 + errors)

    def cost(power: float) -> float:
        ends = errors, np.maximum(-errors, -1)
        moments = (np.expm1(power * np.log1p(end)) - power * end for end in ends)
        return float(events @ np.maximum(*moments))

    if signal.evidence <= 0:
        return signal
    with np.errstate(all="ignore"):
        costs = np.nan_to_num(np.array(list(map(cost, _POWERS))), nan=np.inf, posinf=np.inf)
    evidence = np.max(((_POWERS - 1) * signal.evidence - costs) / _POWERS)
    return replace(signal, evidence=float(evidence))
