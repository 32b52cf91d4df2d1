"""The oracle that solves the master equation, for each time and each grid step. [checks LAW-4]"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ssaref.array_types import Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.alpha import Share, best_of
from ssaref.conformance.judges.samples.increments import TOLERANCE, IncrementTests
from ssaref.conformance.judges.samples.oracle import (
    Observable,
    RunTraits,
    at,
    common_step,
    observables,
    tested_points,
    toss,
)
from ssaref.conformance.judges.states import StateIndex, state_text
from ssaref.conformance.judges.statistics.evidence import Signal, Tally, strongest
from ssaref.conformance.judges.statistics.histograms import (
    Histogram,
    chart,
    count_cells,
    histogram_signals,
)
from ssaref.conformance.symptoms import Symptom
from ssaref.core.errors import IllPosedError, LimitError
from ssaref.core.model import Model
from ssaref.master import solve

# Grid steps are tested from the states that make up this fraction of the visits, within a limit.
_USUAL_FRACTION = 0.99
_MOST_TRANSITIONS = 2**20
# The errors in the clock that a pass may be said to rule out.
_CLOCK_ERRORS = [Fraction(n, 1000) for n in (500, 200, 100, 50, 20, 10, 5, 2, 1)]


class MasterOracle:
    """Raises LimitError if the master equation needs more work than `max_work`."""

    def __init__(self, model: Model, times: Sequence[Fraction], max_work: int) -> None:
        self.model, self.times, self.max_work = model, times, max_work
        quantities = observables(model)
        self.points = tested_points(len(times), len(quantities))
        states, probabilities, self.errors = self._solve([times[point] for point in self.points])
        self.index = StateIndex(states)
        self.probabilities = self.index.arrange(probabilities)
        self.counts = np.zeros_like(self.probabilities)
        # For each time, an observed state that the solution does not have, if there is one.
        self.strays = [np.zeros((0, len(model.species))) for _ in self.points]
        self.histograms = {
            (row, quantity): self._empty_histogram(row, quantity)
            for row in range(len(self.points))
            for quantity in quantities
        }
        self.increments: IncrementTests | None = None
        self.misses_most_steps = len(times) > 2
        if len(times) > 2 and (step := common_step(times)):
            visits = probabilities[:-1].sum(axis=0) + (states == model.initial).all(axis=1)
            with suppress(LimitError):
                order = np.argsort(-visits, kind="stable")
                usual = 1 + np.searchsorted(visits[order].cumsum(), _USUAL_FRACTION * visits.sum())
                likeliest = states[order[: min(usual, max(1, _MOST_TRANSITIONS // len(states)))]]
                self.increments = IncrementTests(model, likeliest, step, max_work // 4)
                covered = visits[order[: len(self.increments.starts.states)]].sum()
                self.misses_most_steps = covered < visits.sum() / 2

    def _solve(self, times: list[Fraction]) -> tuple[Floats, Floats, Floats]:
        """The states, their probabilities at each time, and bounds on the sums of the errors."""
        law = solve(self.model, [Fraction(0), *times], tolerance=TOLERANCE, max_work=self.max_work)
        errors = np.asarray(law.error[1:]) + 2.0**-50
        return law.states.astype(np.float64), law.probabilities[1:], errors

    def _empty_histogram(self, row: int, quantity: Observable) -> Histogram:
        point, chances = self.points[row], self.probabilities[row, :-1]
        seen = quantity.of(self.index.states)
        likely = seen[chances > 0]
        values = np.unique(np.append(likely, [likely.min() - 1, likely.max() + 1]))
        return Histogram(
            f"{quantity.name} {at(self.times[point])}",
            values,
            count_cells(values, seen, chances),
            0 * values,
            float(self.errors[row]),
            f'[{quantity.expression(f"run[{point}]")} for run in reply["samples"]]',
            float(quantity.of(np.array(self.model.initial, dtype=np.float64))),
        )

    def add(self, samples: Floats, random: np.random.Generator) -> RunTraits:
        logs = np.zeros(len(samples))
        for row, point in enumerate(self.points):
            found = self.index.find(samples[:, point])
            self.counts[row] += np.bincount(found, minlength=self.counts.shape[1])
            if not len(self.strays[row]):
                self.strays[row] = samples[found == len(self.index.states), point][:1]
            logs = np.minimum(logs, np.log(self.probabilities[row, found] + self.errors[row]))
        for (row, quantity), histogram in self.histograms.items():
            observed = quantity.of(samples[:, self.points[row]])
            histogram.counts[:] += count_cells(histogram.values, observed)
        if self.increments:
            tosses, path_logs = self.increments.add(samples, random)
            return RunTraits(tosses, 4 * TOLERANCE, np.minimum(logs, path_logs))
        return RunTraits(toss(found, self.probabilities[-1], random)[:, None], 4 * TOLERANCE, logs)

    def signals(self) -> list[Signal]:
        marginals = histogram_signals(list(self.histograms.values()), causes.STATE_LAW)
        increments = self.increments.signals() if self.increments else []
        return [self._whole_states(), *marginals, *increments]

    def _whole_states(self) -> Signal:
        size, width = self.counts[0].sum(), self.counts.shape[1]

        def describe(index: int) -> Symptom:
            row, column = divmod(index, width)
            point, is_stray = self.points[row], column == width - 1
            state = self.strays[row][0] if is_stray else self.index.states[column]
            text = ("nearly impossible, such as " if is_stray else "") + state_text(
                self.model, state
            )
            at_time = [entry for (other, _), entry in self.histograms.items() if other == row]
            worst = max(at_time, key=lambda h: np.abs(h.counts / size - h.probabilities).sum())
            return Symptom(
                causes.STATE_LAW,
                f"how often the state {at(self.times[point])} is {text}",
                chart=chart(worst),
                measure=f'mean(run[{point}] == {state.tolist()} for run in reply["samples"])',
            )

        tally = Tally(self.counts, size * self.probabilities, size, size * self.errors[:, None])
        return strongest(tally, describe, as_frequency=True)

    def excluded_clock_error(self, share: Share) -> float | None:
        """The least listed error such that the samples reject it and all larger ones, up and down.

        A clock that is off by e gives, at time t, the law of the time t × (1 + e).
        """
        rows = sorted({0, len(self.points) // 4, len(self.points) - 1})
        factors = [1 + side * error for error in _CLOCK_ERRORS for side in (1, -1)]
        stretched = sorted({self.times[self.points[row]] * f for row in rows for f in factors})
        try:
            states, probabilities, errors = self._solve(stretched)
        except (LimitError, IllPosedError):
            return None  # The law past the horizon cannot be solved.

        def is_rejected(factor: Fraction) -> bool:
            rivals = []
            for (row, quantity), histogram in self.histograms.items():
                if row in rows:
                    time = stretched.index(self.times[self.points[row]] * factor)
                    law = count_cells(histogram.values, quantity.of(states), probabilities[time])
                    rivals.append(replace(histogram, probabilities=law, error=errors[time]))
            signals = best_of(histogram_signals(rivals, causes.STATE_LAW))
            return any(map(share.rejects, signals))

        excluded = None
        for error in _CLOCK_ERRORS:
            if not (is_rejected(1 + error) and is_rejected(1 - error)):
                break
            excluded = float(error)
        return excluded
