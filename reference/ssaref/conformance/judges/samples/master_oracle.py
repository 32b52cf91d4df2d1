"""The oracle that solves the master equation, for each time and each grid step. [checks LAW-4]"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ssaref.array_types import Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.samples.increments import TOLERANCE, IncrementTests
from ssaref.conformance.judges.samples.oracle import (
    Observable,
    RunTraits,
    at,
    common_step,
    exact_time,
    log_chances,
    observables,
    tested_points,
    toss,
)
from ssaref.conformance.judges.samples.perturbations import Perturbation
from ssaref.conformance.judges.states import StateIndex, state_text
from ssaref.conformance.judges.statistics.evidence import Signal, Tally, ratio_evidence, strongest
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

_MOST_TRANSITIONS = 2**20
# The steps count as tested if the transition laws cover this fraction of them.
_ENOUGH_STEPS = 0.9
_PERTURBED_WORK = 5 * 10**7  # for the law of one perturbed model
_MORE_IF_NOT_PLAIN = 40  # Such a law counts far more work, and rivals would be slower still.


class MasterOracle:
    """Raises LimitError if the master equation needs more work than `max_work`.

    Steps are tested from the likeliest states, but for a fraction of the visits that is `spared`.
    """

    def __init__(
        self, model: Model, times: Floats, hidden: Sequence[int], max_work: int, spared: float
    ) -> None:
        self.model, self.times, self.hidden = model, times, list(hidden)
        quantities = observables(model, hidden)
        self.points = tested_points(len(times), len(quantities))
        states, probabilities, self.errors = self._solve(model, times[self.points], max_work)
        self.index = StateIndex(np.unique(states, axis=0) if hidden else states)
        self.probabilities = self.index.gather(states, probabilities)
        self.logs = log_chances(self.probabilities, self.errors.max())
        self.counts = np.zeros_like(self.probabilities)
        # For each time, an observed state that the solution does not have, if there is one.
        self.strays = [np.zeros((0, len(model.species))) for _ in self.points]
        self.histograms = {
            (row, quantity): self._empty_histogram(row, quantity)
            for row in range(len(self.points))
            for quantity in quantities
        }
        self.increments: IncrementTests | None = None
        self.tests_steps = len(times) == 2
        if len(times) > 2 and model.is_plain and not hidden and (step := common_step(times)):
            visits = probabilities[:-1].sum(axis=0) + (states == model.initial).all(axis=1)
            with suppress(LimitError):
                order = np.argsort(-visits, kind="stable")
                usual = 1 + np.searchsorted(visits[order].cumsum(), (1 - spared) * visits.sum())
                likeliest = states[order[: min(usual, max(1, _MOST_TRANSITIONS // len(states)))]]
                self.increments = IncrementTests(model, likeliest, step, max_work // 4)
                covered = visits[order[: len(self.increments.starts.states)]].sum()
                self.tests_steps = covered >= _ENOUGH_STEPS * visits.sum()

    def _solve(self, model: Model, times: Floats, max_work: int) -> tuple[Floats, Floats, Floats]:
        """The states as a table shows them, their probabilities at each time, and error bounds."""
        law = solve(model, [0, *map(exact_time, times)], tolerance=TOLERANCE, max_work=max_work)
        states = law.states.astype(np.float64)
        states[:, self.hidden] = [model.initial[index] for index in self.hidden]
        errors = np.asarray(law.error[1:]) + 2.0**-50 * (len(states) if self.hidden else 1)
        return states, law.probabilities[1:], errors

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
            point,
        )

    def add(self, samples: Floats, random: np.random.Generator) -> RunTraits:
        logs = np.zeros(len(samples))
        for row, point in enumerate(self.points):
            found = self.index.find(samples[:, point])
            self.counts[row] += np.bincount(found, minlength=self.counts.shape[1])
            if not len(self.strays[row]):
                self.strays[row] = samples[found == len(self.index.states), point][:1]
            logs = np.minimum(logs, self.logs[row, found])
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
                self.model, state, self.hidden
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

    def evidence_against(self, other: Perturbation) -> list[float]:
        """Likelihood ratios of the model to a perturbed one: on the steps, or at a few times."""
        with suppress(LimitError, IllPosedError):  # The perturbed law may be out of reach.
            if self.increments and self.tests_steps:
                return [self.increments.evidence_against(other, _PERTURBED_WORK)]
            rows = sorted({0, len(self.points) // 4, len(self.points) - 1})
            times = self.times[self.points][rows] * other.speed
            work = _PERTURBED_WORK * (1 if self.model.is_plain else _MORE_IF_NOT_PLAIN)
            states, chances, errors = self._solve(other.model(self.model), times, work)
            bounds = self.index.gather(states, chances) + errors[:, None]
            return list(map(ratio_evidence, self.counts[rows], self.probabilities[rows], bounds))
        return []
