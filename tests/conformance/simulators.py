"""Small simulators for testing the kit's own workings. tests/catalogue has the faulty ones."""

import random
import sys
from bisect import bisect_right

import numpy as np

from tests.support import ROOT

STARTER = ROOT / "reference" / "ssaref" / "starters" / "adapter.py"


def direct(model, horizon, seed, speed=1.0):
    generator, time, state, events = random.Random(seed), 0.0, model.initial, []
    while (total := sum(rates := model.propensities(state))) > 0:
        time += generator.expovariate(total * speed)
        if time >= horizon:
            break
        [change] = generator.choices(model.changes, rates)
        state = [count + step for count, step in zip(state, change, strict=True)]
        events.append((time, state))
    return events


def on_grid(model, times, seed, speed=1.0):
    events = direct(model, times[-1], seed, speed)
    states, moments = [model.initial, *(state for _, state in events)], [t for t, _ in events]
    return [states[bisect_right(moments, time)] for time in times]


def slightly_fast(model, times, runs, rng):
    """Right only where the rates are constant, apart from a clock that is 0.3% fast."""
    rates = [1.003 * rate for rate in model.propensities(model.initial)]
    gains = rng.poisson(np.outer(np.diff(times, prepend=0), rates), (runs, len(times), len(rates)))
    return model.initial + gains.cumsum(axis=1) @ model.changes


def altered(folder, code, *replacements):
    """The command of the Python starter with some code ahead of each answer, or text replaced."""
    marker = '    op = request["op"]\n'
    text = STARTER.read_text()
    added = "".join(f"    {line}\n" for line in code.strip().splitlines())
    for old, new in (*replacements, (marker, marker + added)):
        assert old in text
        text = text.replace(old, new)
    path = folder / "adapter.py"
    path.write_text(text.replace("import sys\n", "import os, subprocess, sys, time\n"))
    return [sys.executable, str(path)]


def outcomes(report):
    return {case.id: case.outcome for case in report.cases}
