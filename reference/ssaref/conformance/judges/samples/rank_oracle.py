"""The oracle for a model too large for the master equation: rank tests against exact runs.

Each run is ranked among m rivals, which are fresh runs of `ssaref ensemble`. For a correct
simulator all m + 1 are exchangeable, so with ties broken at random the rank is exactly uniform.
[checks LAW-4]
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from scipy.special import ndtr

from ssaref.array_types import Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.samples.oracle import RunTraits, at, observables, tested_points
from ssaref.conformance.judges.statistics.evidence import Signal
from ssaref.conformance.judges.statistics.histograms import (
    Histogram,
    count_cells,
    histogram_signals,
)
from ssaref.core.model import Model
from ssaref.fast import sample_block

# A rank is recorded as a normal score, so that a shift in the law shows in the scores' mean.
_SCORES = np.arange(-4, 4.3, 0.25)
_CHANCES = np.diff(ndtr(_SCORES[:-1]), prepend=0, append=1)
_LEAST_RIVALS, _MOST_RIVALS = 4, 1000
_RIVAL_EVENTS, _RIVAL_RUNS = 10**8, 200_000  # limits for a batch, unless _LEAST_RIVALS needs more
_POOLED_POINTS = 64
_CELLS_AT_ONCE = 2**22
_PILOT_RUNS, _MOST_PILOT_EVENTS = 4, 2 * 10**9


class RankOracle:
    def __init__(self, model: Model, times: Sequence[Fraction], seed: int) -> None:
        # The samples may come from `ssaref ensemble` too, so rivals use run numbers far from 0.
        self.model, self.seed, self.next_run = model, seed, 2**62
        self.quantities = observables(model)
        tested = tested_points(len(times), 2 * len(self.quantities))
        self.points = sorted({*range(len(times))[:_POOLED_POINTS], *tested})
        self.tested = np.searchsorted(self.points, tested)
        self.times = [times[point] for point in self.points]
        self.events_per_run = 1 + self._reference(_PILOT_RUNS, _MOST_PILOT_EVENTS)[1] / _PILOT_RUNS
        subjects = [f"{q.name} {at(times[point])}" for point in tested for q in self.quantities]
        subjects += [
            f"the last change in {subject}" for subject in subjects[len(self.quantities) :]
        ]
        subjects += [f"the sum of the squared changes in {q.name}" for q in self.quantities]
        subjects = [f"the z-score, among exact runs, of {subject}" for subject in subjects]
        self.histograms = [Histogram(s, _SCORES, _CHANCES, 0 * _SCORES, 2.0**-40) for s in subjects]

    def _reference(self, runs: int, max_events: int | None = None) -> tuple[Floats, int]:
        first, self.next_run = self.next_run, self.next_run + runs
        block = sample_block(
            self.model, self.times, runs, self.seed, first_run=first, max_events=max_events
        )
        return block.counts.astype(np.float64), int(block.events.sum())

    def _features(self, states: Floats) -> Floats:
        """What is ranked: each quantity at the tested times, its changes, and their sum of squares.

        The sum covers many steps, so it reveals a wrong clock even near a steady state.
        """
        values = np.stack([quantity.of(states) for quantity in self.quantities], axis=2)
        squares = (np.diff(values, axis=1) ** 2).sum(axis=1, keepdims=True)
        tested = values[:, self.tested]
        features = [tested, np.diff(tested, axis=1), squares]
        return np.concatenate(features, axis=1).reshape(len(states), -1)

    def add(self, samples: Floats, random: np.random.Generator) -> RunTraits:
        affordable = min(_RIVAL_EVENTS / self.events_per_run, _RIVAL_RUNS) / len(samples)
        cells = len(self.points) * max(2 * len(self.quantities), samples.shape[2])
        rivals = int(max(min(affordable, _MOST_RIVALS, _CELLS_AT_ONCE / cells), _LEAST_RIVALS))
        size, tosses = max(1, _CELLS_AT_ONCE // (rivals * cells)), []
        for start in range(0, len(samples), size):
            own = self._features(samples[start : start + size, self.points])[:, None]
            others = self._features(self._reference(len(own) * rivals)[0])
            others = others.reshape(len(own), rivals, -1)
            below, level = (others < own).sum(axis=1), (others == own).sum(axis=1)
            uniforms = (below + random.random(below.shape) * (level + 1)) / (rivals + 1)
            for histogram, column in zip(self.histograms, uniforms.T, strict=True):
                histogram.counts[:] += count_cells(ndtr(_SCORES), column)
            last = (len(self.tested) - 1) * len(self.quantities)
            tosses.append(np.where(uniforms[:, [last]] > 0.5, 1.0, -1.0))
        return RunTraits(np.concatenate(tosses), 2.0**-40, np.zeros(len(samples)))

    def signals(self) -> list[Signal]:
        return histogram_signals(self.histograms, causes.STATE_LAW)
