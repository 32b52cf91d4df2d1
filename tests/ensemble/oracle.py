"""What the exact engine says an ensemble must be, by a route that shares nothing with it."""

from fractions import Fraction

import numpy as np
import pytest

import ssaref
from ssaref.fast.blocks import STATUSES, Job
from ssaref.fast.compiler.kernel_tables import CompiledJob
from ssaref.fast.engine import FastEngine


def grid(horizon, points):
    return [Fraction(horizon) * index / (points - 1) for index in range(points)]


def exact_run(model, times, seed, run, budget=None):
    """The counts and parameters at the times that a run reaches, its status, and its events."""
    path = ssaref.simulate(model, times[-1], seed=seed, run=run, budget=budget)
    states = [list(path.state_at(time)) for time in times if path.end_time >= time]
    for state, time in zip(states, times if model.parameters else (), strict=False):
        values = [each.values for each in path.executions if each.time <= time]
        state += values[-1] if values else model.initial_values
    return states, path.status, len(path.events)


def runs_of(block):
    states = block.counts.tolist()
    if block.value_indices is not None:
        for (run, point), index in np.ndenumerate(block.value_indices):
            states[run][point] += block.values[index]
    rows = zip(states, block.known, block.status, block.events, strict=True)
    return [(counts[:known], STATUSES[status], events) for counts, known, status, events in rows]


def ignore(*_):
    pass


def compare(model, times, runs=18, seed=1, budget=None, first_run=0):
    """Require the exact engine's runs, or its first error. Return the count of fallbacks.

    The first run is also made alone, since the kernel then works in another way.
    """
    engine = FastEngine(CompiledJob(Job(model, times, seed, budget)))
    numbers = range(first_run, first_run + runs)
    try:
        expected = [exact_run(model, times, seed, run, budget) for run in numbers]
    except ssaref.SsarefError as error:
        expected = error
    if isinstance(expected, Exception):
        with pytest.raises(type(expected)) as caught:
            engine.run(first_run, runs, ignore)
        assert str(caught.value) == str(expected)
        return {"error": str(expected)}
    assert runs_of(engine.run(first_run, runs, ignore)) == expected
    fallbacks = dict(engine.fallbacks)
    assert runs_of(engine.run(first_run, 1, ignore)) == expected[:1]
    return fallbacks
