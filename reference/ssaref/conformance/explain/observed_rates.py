"""The rate at which a simulator really fires each channel, by state and by the event before."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from ssaref.analysis.rate_tables import estimate_rates
from ssaref.analysis.structure import change_matrix, out_of_bounds, species_read
from ssaref.array_types import Floats, Integers
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.explain.retesting import Retester
from ssaref.conformance.explain.triggers import total_rates
from ssaref.conformance.judges.events.logged_steps import path_steps
from ssaref.conformance.judges.statistics.independence import fingerprints
from ssaref.core.exact.rationals import rounded_text

# On a grid with this many events in a step, nearly every event is seen by itself.
EVENTS_PER_STEP = 0.04
_ROWS, _MOST_POINTS, _EVENTS = 300_000, 5000, 30_000
_MORE_RUNS = 10  # than the case has, at most
NO_EVENT, SEVERAL_EVENTS = -1, -2


@dataclass(frozen=True)
class ObservedRates:
    """A row for each situation (the last event, and the counts that are read) by each change."""

    channels: list[int]  # the first channel, from 1, that makes each change
    state: Floats
    earlier: Floats  # the same as `state` at the start of a run
    last: Integers  # the column of the event that led here, or NO_EVENT
    time: Floats  # spent in the situation
    seen: Floats  # events
    rates: Floats  # of the model, at `state`
    earlier_rates: Floats
    bunches: Floats  # the change in each step that fits no single event


def observed_rates(
    case: Case, retester: Retester, size: int, zoom: int = 1
) -> ObservedRates | None:
    """Measure them from event logs, or from a fine grid that is `zoom` times finer still.

    `size` multiplies the runs. None if there are no usable replies.
    """
    assert isinstance(case.task, Experiment)
    model, task = case.model, case.task
    runs = max(1, round(_EVENTS / (task.events_per_run + 1)))
    if task.mode == "samples":
        fastest = max(total_rates(model, task.horizon), default=1)
        step = Fraction(rounded_text(Fraction(EVENTS_PER_STEP / fastest / zoom), 1))
        points = max(2, min(round(task.horizon / step), _MOST_POINTS)) + 1
        task, runs = replace(task, horizon=step * (points - 1), points=points), _ROWS // points
    task = replace(task, runs=size * min(runs, _MORE_RUNS * task.runs))
    replies = retester.replies(replace(case, task=task, events=size * _EVENTS))
    try:
        waits = [batch for reply in replies for batch in _waits(case, task, reply)]
        return _tabulate(case, *map(np.concatenate, zip(*waits, strict=True))) if waits else None
    except (ValueError, IndexError):  # The replies have the wrong shape.
        return None


def _waits(case: Case, task: Experiment, reply: Any) -> list[tuple[Floats, ...]]:
    """Batches of waits or grid steps: the two states, the length, and whether it opens a run."""
    if task.mode == "events":
        batches = path_steps(case.model, reply.paths, float(task.horizon), None)
        return [(b.before, b.after, b.end - b.start, 1.0 * (b.index == 0)) for b in batches]
    samples = np.array(reply.samples, np.float64)
    before, after = (
        part.reshape(-1, samples.shape[2]) for part in (samples[:, :-1], samples[:, 1:])
    )
    # An event ends the wait halfway through its step, on average.
    lengths = float(task.horizon) / (task.points - 1) * (1 - (before != after).any(axis=1) / 2)
    return [(before, after, lengths, 1.0 * (np.arange(len(before)) % (task.points - 1) == 0))]


def _tabulate(
    case: Case, before: Floats, after: Floats, lengths: Floats, is_first: Floats
) -> ObservedRates:
    model, changes = case.model, change_matrix(case.model)
    _, firsts, columns = np.unique(changes, axis=0, return_index=True, return_inverse=True)
    prints, kind = fingerprints(after - before), np.full(len(before), SEVERAL_EVENTS)
    for column, change in enumerate(fingerprints(changes[firsts])):
        kind[prints == change] = column
    kind[(before == after).all(axis=1)] = NO_EVENT

    # The row of the last event before each row, or of the run's start if there was none.
    rows = np.arange(len(before))
    has_event = np.append(False, kind[:-1] != NO_EVENT) & (is_first == 0)
    opened = np.maximum.accumulate(rows * (has_event | (is_first > 0)))
    last = np.where(has_event[opened], kind[opened - 1], NO_EVENT).astype(np.int64)
    earlier = before[opened - has_event[opened]]

    is_legal = ~out_of_bounds(model, before) & ~out_of_bounds(model, earlier)
    is_legal &= (before == np.rint(before)).all(axis=1) & (np.abs(before) < 2**53).all(axis=1)
    kept = np.flatnonzero(is_legal & (last != SEVERAL_EVENTS))
    read = before[kept][:, sorted(species_read(model))]
    keys = fingerprints(np.column_stack([read, before[kept].any(axis=1), last[kept]]))
    _, examples, situation = np.unique(keys, return_index=True, return_inverse=True)
    seen = np.zeros((len(examples), len(firsts)))
    is_event = kind[kept] >= 0
    np.add.at(seen, (situation[is_event], kind[kept][is_event]), 1)
    # Steps with several events are left out, so as much of the time is left out too.
    share = is_event.sum() / max(1, (kind[kept] != NO_EVENT).sum()) or 1

    def rates(states: Floats) -> Floats:
        table = np.nan_to_num(estimate_rates(model, states.astype(np.int64)))
        merged = np.zeros((len(firsts), len(states)))
        np.add.at(merged, columns.ravel(), table.T)
        return merged.T

    state, earlier = before[kept][examples], earlier[kept][examples]
    time = share * np.bincount(situation, lengths[kept]).astype(np.float64)
    channels = (firsts + 1).tolist()
    bunches, last = (after - before)[kind == SEVERAL_EVENTS], last[kept][examples]
    return ObservedRates(
        channels, state, earlier, last, time, seen, rates(state), rates(earlier), bunches
    )
