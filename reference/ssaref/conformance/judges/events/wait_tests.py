"""Whether E = λ × wait is exponential, and independent from step to step and from run to run."""

from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Flags, Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.events.waits import Waits
from ssaref.conformance.judges.statistics.evidence import Signal, Tally, strongest
from ssaref.conformance.judges.statistics.independence import (
    MOST_KEPT,
    fingerprints,
    lag_signal,
    repeat_signal,
)
from ssaref.conformance.judges.statistics.silences import Silences
from ssaref.conformance.symptoms import Symptom, comparison_chart

_LEVELS = np.concatenate(
    [10.0 ** np.arange(-7, -1.1, 0.5), np.arange(1, 20) / 10, np.arange(2, 21)]
)
_OPENING_EVENTS = 4  # Runs are compared by their first so many events.
# Uniforms with few bits repeat sooner than ideal ones. We allow for waits with as few as 20 bits.
_LEAST_WAIT_PROBABILITY = 2.0**-20


class ShapeTest:
    """Compares the fraction of E above each level x with e^−x. [checks LAW-1]

    A wait is a trial at a level only if the horizon left time for it to pass that level. Because of
    rounding, we count both the E that are surely above it and those that possibly are.
    """

    def __init__(self) -> None:
        self.trials, self.sure, self.possible = np.zeros((3, len(_LEVELS)))
        self.silences = Silences()

    def add(self, waits: Waits) -> None:
        low, high = waits.draw_bounds
        steps, is_last = waits.steps, ~waits.steps.is_event
        self.silences.add(len(low), steps.index[is_last], steps.start[is_last], low[is_last])
        low = np.where(is_last, np.inf, low)
        draws = (waits.reach, np.minimum(low, waits.reach), np.minimum(high, waits.reach))
        for counts, values in zip((self.trials, self.sure, self.possible), draws, strict=True):
            counts += len(values) - np.searchsorted(np.sort(values), _LEVELS, side="right")

    def signals(self) -> list[Signal]:
        survival = np.exp(-_LEVELS)
        above, unsure = (self.sure + self.possible) / 2, (self.possible - self.sure) / 2
        trials, is_long, shown = self.trials, log(2) < _LEVELS, self.trials > 0

        def describe(index: int) -> Symptom:
            side = f"{'longer' if is_long[index] else 'no longer'} than {_LEVELS[index]:.3g}"
            subject = f"the waits, of {trials[index]:,.0f}, {side} times their mean"
            curves = _LEVELS[shown], survival[shown], above[shown] / trials[shown]
            chart = comparison_chart("lines", "wait × total rate", "fraction longer", *curves)
            return Symptom(causes.WAIT_LAW, subject, chart=chart)

        # The test is the same from either side of a level, and the rarer side reads better.
        seen, expected = (np.where(is_long, n, trials - n) for n in (above, trials * survival))
        tally = Tally(seen, expected, trials, trials * 2.0**-50, unsure)
        return [strongest(tally, describe), self.silences.signal()]


class _Earliest:
    """Keeps the rows with the least (run, index), in whatever order the batches come."""

    def __init__(self, columns: int) -> None:
        self.batches = [np.zeros((0, 2 + columns))]
        self.last_run = np.inf

    def add(self, waits: Waits, chosen: Flags, *columns: NDArray[Any]) -> None:
        chosen = chosen & (waits.steps.run <= self.last_run)
        fields = (waits.steps.run, waits.steps.index, *columns)
        self.batches.append(np.column_stack([field[chosen] for field in fields]))
        if sum(map(len, self.batches)) > 1.5 * MOST_KEPT:
            self.last_run = self.rows()[-1, 0]

    def rows(self) -> Floats:
        rows = np.concatenate(self.batches)
        runs, steps = np.diff(rows[:, 0]), np.diff(rows[:, 1])
        if not ((runs > 0) | ((runs == 0) & (steps > 0))).all():  # They usually come in order.
            rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
        self.batches = [rows[:MOST_KEPT].copy()]
        return self.batches[0]


class IndependenceTests:
    """Looks for correlated waits, and for runs that start alike. [checks LAW-3, RAND-6]"""

    def __init__(self) -> None:
        self.tosses, self.openings = _Earliest(1), _Earliest(3)

    def add(self, waits: Waits) -> None:
        steps, (low, high) = waits.steps, waits.draw_bounds
        # Each wait becomes a coin toss: above or below the median of E, which is ln 2.
        tosses = np.select([~steps.is_event | (low > log(2)), high <= log(2)], [1.0, -1.0])
        self.tosses.add(waits, (waits.reach > log(2)) & (steps.index < MOST_KEPT // 2), tosses)

        # Bound the probability of each event. The density of its time is at most its group's rate.
        window = waits.total * 2 * (steps.end_error + waits.addition_error)
        chances = waits.group_rate / waits.total * np.clip(window, _LEAST_WAIT_PROBABILITY, 1)
        chances[~steps.is_event] = 1
        is_opening = (steps.index == 0) | (steps.is_event & (steps.index < _OPENING_EVENTS))
        self.openings.add(waits, is_opening, steps.end, waits.group, chances)

    def signals(self) -> list[Signal]:
        run, index, tosses = self.tosses.rows().T

        def within(lag: int) -> Symptom:
            is_across = np.mean(run[lag:] != run[:-lag]) > 0.5
            subject = f"how often waits {lag:,} apart in the log are both short or both long"
            return Symptom(causes.SHARED_RUNS if is_across else causes.MEMORY, subject, "0.5")

        def across(lag: int) -> Symptom:
            subject = f"how often runs {lag:,} apart start with waits both short or both long"
            return Symptom(causes.SHARED_RUNS, subject, "0.5")

        return [lag_signal(tosses, within), lag_signal(tosses[index == 0], across), self._repeats()]

    def _repeats(self) -> Signal:
        rows = self.openings.rows()
        starts = np.flatnonzero(np.diff(rows[:, 0], prepend=-np.inf))
        hashes = np.add.reduceat(fingerprints(rows[:, 1:4]), starts)
        openings = f'[str(p["events"][:{_OPENING_EVENTS}]) for p in reply["paths"] if p["events"]]'
        measure = f"len(runs := {openings}) - len(set(runs))"
        logs, has_moved = np.add.reduceat(np.log(rows[:, 4]), starts), rows[starts, 3] >= 0
        return repeat_signal(hashes, logs, has_moved, measure)
