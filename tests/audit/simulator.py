"""A small simulator that shares no code with ssaref, and ways to write its output."""

import math
import random
from bisect import bisect_right
from functools import cache

from tests.support import model_text

# X arrives at 10 and turns into Y at 1 each; Y leaves at 0.5 each.
MODEL = model_text({"X": 3, "Y": 0}, ("-> X", 10), ("X -> Y", 1), ("Y ->", 0.5))
CHANGES = [(1, 0), (-1, 1), (0, -1)]
HORIZON = 2

# A lone molecule, which outlives a horizon of 1 in 37% of runs.
DECAY = model_text({"X": 1}, ("X ->", 1))


@cache
def paths(runs=200, speed=1.0, horizon=HORIZON, seed=1):
    """For each run, its events as (time, channel, X, Y), by the first-reaction method."""
    generator = random.Random(seed)
    result = []
    for _ in range(runs):
        time, x, y, events = 0.0, 3, 0, []
        while True:
            rates = [10, x, 0.5 * y]
            waits = [generator.expovariate(speed * rate) if rate else math.inf for rate in rates]
            time += min(waits)
            if time >= horizon:
                break
            channel = waits.index(min(waits))
            x, y = x + CHANGES[channel][0], y + CHANGES[channel][1]
            events.append((time, channel + 1, x, y))
        result.append(events)
    return result


def event_rows(runs, opening=True, closing=True, horizon=HORIZON):
    """Rows of (run, time, channel, X, Y). The channel is None where there is no event."""
    rows = []
    for run, events in enumerate(runs):
        rows += [(run, 0.0, None, 3, 0)] * opening + [(run, *event) for event in events]
        rows += [(run, float(horizon), None, *(events[-1][2:] if events else (3, 0)))] * closing
    return rows


def sample_rows(runs, times):
    """Rows of (run, time, X, Y)."""
    rows = []
    for run, events in enumerate(runs):
        states = [(3, 0), *(event[2:] for event in events)]
        event_times = [event[0] for event in events]
        rows += [(run, time, *states[bisect_right(event_times, time)]) for time in times]
    return rows


def lifetimes(runs, rate=1.0, seed=1):
    """(run, time) for each run of DECAY whose molecule goes before 1."""
    generator = random.Random(seed)
    times = [generator.expovariate(rate) for _ in range(runs)]
    return [(run, time) for run, time in enumerate(times) if time < 1]


def table_text(header, rows, template=None):
    """A header and rows. The default is CSV with all digits, in which None is an empty cell."""
    cells = (["" if cell is None else cell for cell in row] for row in rows)
    lines = (template.format(*row) if template else ",".join(map(str, row)) for row in cells)
    return "\n".join([header, *lines]) + "\n"
