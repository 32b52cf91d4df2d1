"""Whether the state after each grid step follows the transition law of the state before it."""

import numpy as np

from ssaref.array_types import Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.samples.oracle import exact_time, log_chances, time_text
from ssaref.conformance.judges.samples.perturbations import Perturbation
from ssaref.conformance.judges.states import StateIndex, state_text
from ssaref.conformance.judges.statistics.evidence import (
    Signal,
    Tally,
    figure,
    ratio_evidence,
    strongest,
)
from ssaref.conformance.symptoms import Symptom
from ssaref.core.errors import LimitError
from ssaref.core.model import Model
from ssaref.master import Transitions, transitions

TOLERANCE = 1e-9
_LEVELS = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)


class IncrementTests:
    """Tests the steps from the likeliest states, as many as `max_work` allows. [checks LAW-4]"""

    def __init__(self, model: Model, likeliest: Floats, step: float, max_work: int) -> None:
        self.model, self.step = model, step
        count = len(likeliest)
        while True:
            self.starts = StateIndex(likeliest[:count])
            try:
                law = self._solve(model, step, max_work)
                break
            except LimitError:
                if (count := count // 8) == 0:
                    raise
        self.ends = StateIndex(law.states.astype(np.float64))
        self.probabilities = self.ends.gather(law.states.astype(np.float64), law.probabilities)
        self.error = float(np.max(law.error)) + self.probabilities.shape[1] * 2.0**-52
        self.counts = np.zeros_like(self.probabilities)
        self.logs = log_chances(self.probabilities, self.error)
        self.left_out = 0

    def _solve(self, model: Model, step: float, max_work: int) -> Transitions:
        starts = self.starts.states.astype(np.int64)
        return transitions(model, starts, exact_time(step), tolerance=TOLERANCE, max_work=max_work)

    def add(self, samples: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
        """A coin toss for each step, and a bound on the log-probability of each run."""
        runs, points, width = samples.shape
        start = self.starts.find(samples[:, :-1].reshape(-1, width))
        is_known = start < len(self.starts.states)
        end = self.ends.find(samples[:, 1:].reshape(-1, width)[is_known])
        cells = start[is_known] * self.counts.shape[1] + end
        self.counts += np.bincount(cells, minlength=self.counts.size).reshape(self.counts.shape)

        chance = self.probabilities.flat[cells]
        up_to = self.probabilities.cumsum(axis=1).flat[cells]
        uniforms, logs = random.random(len(start)), np.zeros(len(start))
        uniforms[is_known] = up_to - uniforms[is_known] * chance
        logs[is_known] = self.logs.flat[cells]
        self.left_out += len(start) - len(cells)
        tosses = np.where(uniforms > 0.5, 1.0, -1.0)
        return tosses.reshape(runs, points - 1), logs.reshape(runs, points - 1).sum(axis=1)

    def signals(self) -> list[Signal]:
        return [self._each_pair(), self._quantiles()]

    def evidence_against(self, other: Perturbation, max_work: int) -> float:
        law = self._solve(other.model(self.model), self.step * other.speed, max_work)
        chances = self.ends.gather(law.states.astype(np.float64), law.probabilities)
        return ratio_evidence(self.counts, self.probabilities, chances + np.max(law.error))

    def _each_pair(self) -> Signal:
        """Test how often each starting state is followed by each ending state."""
        visits, width = self.counts.sum(axis=1, keepdims=True), self.counts.shape[1]

        def describe(index: int) -> Symptom:
            row, column = divmod(index, width)
            start, step = self.starts.states[row], time_text(self.step)
            target, measure = "a nearly impossible state", ""
            if column < width - 1:
                end = self.ends.states[column]
                target = state_text(self.model, end)
                loops = 'for run in reply["samples"] for a, b in pairwise(run)'
                measure = f"mean(b == {end.tolist()} {loops} if a == {start.tolist()})"
            subject = f"how often {state_text(self.model, start)} is followed by {target}"
            return Symptom(causes.STATE_LAW, f"{subject}, {step} later", measure=measure)

        tally = Tally(self.counts, visits * self.probabilities, visits, visits * self.error)
        return strongest(tally, describe, as_frequency=True)

    def _quantiles(self) -> Signal:
        """Over all starting states, test how often a species ends below each quantile."""
        visits = self.counts.sum(axis=1)
        moving = np.flatnonzero(np.ptp(self.ends.states, axis=0))
        observed, expected = np.zeros((2, len(moving), len(_LEVELS)))
        for row, species in enumerate(moving):
            values = self.ends.states[:, species]
            order = np.argsort(values, kind="stable")
            cuts = np.flatnonzero(np.diff(values[order]))
            below = self.probabilities[:, order].cumsum(axis=1)[:, cuts]
            seen = self.counts[:, order].cumsum(axis=1)[:, cuts]
            for column, level in enumerate(_LEVELS):
                nearest = np.arange(len(below)), np.abs(below - level).argmin(axis=1)
                observed[row, column] = seen[nearest].sum()
                expected[row, column] = below[nearest] @ visits

        def describe(index: int) -> Symptom:
            row, column = divmod(index, len(_LEVELS))
            subject = (
                f"the steps, of {figure(visits.sum())}, that leave {self.model.names[moving[row]]} "
                f"below the {_LEVELS[column]:.0%} quantile of its law, given the state before"
            )
            return Symptom(causes.STATE_LAW, subject)

        size = visits.sum()
        return strongest(Tally(observed, expected, size, size * self.error), describe)
