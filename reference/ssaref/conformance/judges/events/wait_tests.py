"""Whether λ × wait is exponential, and independent from step to step and run to run.
[checks LAW-1]"""

from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Flags, Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.events.waits import Waits
from ssaref.conformance.judges.statistics.evidence import Signal, Tally, figure, strongest
from ssaref.conformance.judges.statistics.independence import (
    MOST_KEPT,
    fingerprints,
    lag_signal,
    repeat_signal,
)
from ssaref.conformance.judges.statistics.silences import Silences
from ssaref.conformance.results import Chart, Series
from ssaref.conformance.symptoms import Symptom

_LEVELS = np.concatenate(
    [10.0 ** np.arange(-7, -1.1, 0.5), np.arange(1, 20) / 10, np.arange(2, 21)]
)
_OPENING_EVENTS = 4
# Uniforms with few bits repeat sooner than ideal ones. Twenty bits in a wait are taken as enough.
_LEAST_WAIT_PROBABILITY = 2.0**-20


class ShapeTest:
    """How many draws pass each level, of those that the horizon would have let show."""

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

        def describe(index: int, observed: float, expected: float) -> Symptom:
            trials, level = self.trials[index], _LEVELS[index]
            side = "longer" if level > log(2) else "no longer"
            if level <= log(2):
                observed, expected = trials - observed, trials - expected
            shown = self.trials > 0
            levels, shares = _LEVELS[shown].tolist(), (above[shown] / self.trials[shown]).tolist()
            curves = Series(levels, survival[shown].tolist()), Series(levels, shares)
            return Symptom(
                causes.WAIT_LAW,
                f"the waits, of {figure(trials)}, {side} than {level:.3g} times their mean",
                figure(expected),
                figure(observed),
                chart=Chart("lines", "wait × total rate", "share that are longer", *curves),
            )

        tally = Tally(above, self.trials * survival, self.trials, self.trials * 2.0**-50, unsure)
        return [strongest(tally, describe), self.silences.signal()]


class _Earliest:
    """The rows with the least (run, index), so that the order of arrival plays no part."""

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
        self.batches = [rows[np.lexsort((rows[:, 1], rows[:, 0]))[:MOST_KEPT]]]
        return self.batches[0]


class IndependenceTests:
    """Waits as coin tosses, short or long, and the openings of runs. [checks LAW-3, RAND-6]"""

    def __init__(self) -> None:
        self.tosses, self.openings = _Earliest(1), _Earliest(3)

    def add(self, waits: Waits) -> None:
        steps, (low, high) = waits.steps, waits.draw_bounds
        tosses = np.select([~steps.is_event | (low > log(2)), high <= log(2)], [1.0, -1.0])
        self.tosses.add(waits, (waits.reach > log(2)) & (steps.index < MOST_KEPT // 2), tosses)

        # Whatever went before, the density of this kind of event is at most its rate.
        rate = waits.rates[np.arange(len(waits.kind)), waits.kind]
        window = waits.total * 2 * (steps.end_error + waits.addition_error)
        chances = rate / waits.total * np.clip(window, _LEAST_WAIT_PROBABILITY, 1)
        chances[~steps.is_event] = 1
        is_opening = (steps.index == 0) | (steps.is_event & (steps.index < _OPENING_EVENTS))
        self.openings.add(waits, is_opening, steps.end, waits.kind, chances)

    def signals(self) -> list[Signal]:
        run, index, tosses = self.tosses.rows().T

        def within(lag: int, agree: float, pairs: float) -> Symptom:
            is_across = np.mean(run[lag:] != run[:-lag]) > 0.5
            subject = f"how often waits {lag:,} apart in the log are both short or both long"
            cause = causes.SHARED_RUNS if is_across else causes.MEMORY
            return Symptom(cause, subject, "0.5", f"{agree / pairs:.4f} of {figure(pairs)} pairs")

        def across(lag: int, agree: float, pairs: float) -> Symptom:
            subject = f"how often runs {lag:,} apart start with waits both short or both long"
            observed = f"{agree / pairs:.4f} of {figure(pairs)} pairs"
            return Symptom(causes.SHARED_RUNS, subject, "0.5", observed)

        return [lag_signal(tosses, within), lag_signal(tosses[index == 0], across), self._repeats()]

    def _repeats(self) -> Signal:
        rows = self.openings.rows()
        starts = np.flatnonzero(np.diff(rows[:, 0], prepend=-np.inf))
        prints = np.add.reduceat(fingerprints(rows[:, 1:4]), starts)
        openings = f'[str(p["events"][:{_OPENING_EVENTS}]) for p in reply["paths"] if p["events"]]'
        measure = f"len(runs := {openings}) - len(set(runs))"
        logs, has_moved = np.add.reduceat(np.log(rows[:, 4]), starts), rows[starts, 3] >= 0
        return repeat_signal(prints, logs, has_moved, measure)
