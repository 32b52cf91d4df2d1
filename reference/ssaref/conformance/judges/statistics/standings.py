"""How observations stand among rivals: exact draws from the law that each of them should have.

If the simulator is right, an observation and its rivals are exchangeable. So given the values in
their group, the observation is any one of them with equal chance, whatever the law is.
"""

from collections.abc import Callable
from math import inf

import numpy as np

from ssaref.array_types import Flags, Floats
from ssaref.conformance.judges.statistics.evidence import (
    THETAS,
    Signal,
    Tally,
    figure,
    mixture,
    most_evidence,
    strongest,
)
from ssaref.conformance.symptoms import Cause, Symptom

# Bennett's bound on the cumulant of a centred score within ±1, for each unit of its variance.
_CUMULANTS = np.expm1(np.abs(THETAS)) - np.abs(THETAS)


def centred(values: Floats) -> Floats:
    """Each value less its group's mean. A group lies along the first axis."""
    values = values - values.min(axis=0)  # Equal values then give exactly 0.
    return np.asarray(values - values.mean(axis=0))


def unit_scores(values: Floats) -> Floats:
    """The centred values, scaled to lie within ±1. A group of equal values has no weight."""
    scores = centred(values)
    return np.asarray(scores / np.maximum(np.abs(scores).max(axis=0), 1e-300))


class Standings:
    """Sums over groups, by circumstance and by measure."""

    def __init__(self, circumstances: int, measures: int) -> None:
        self.groups, self.chances = np.zeros((2, circumstances, 1))
        sums = np.zeros((6, circumstances, measures))
        self.scores, self.variances, self.own, self.rivals = sums[:4]
        self.extremes = sums[4:]  # how often it is above all its rivals, and below them all

    def add(self, values: Floats, applies: Floats) -> None:
        """Values by member, with the observation first, then by group, then by measure.

        `applies` is 1 or 0 by circumstance and group. It must not depend on the observation.
        """
        scores, own, rivals = unit_scores(values), values[0], values[1:]
        self.groups += applies.sum(axis=1, keepdims=True)
        self.chances += applies.sum(axis=1, keepdims=True) / len(values)
        self.scores += applies @ scores[0]
        self.variances += applies @ (scores**2).mean(axis=0)
        self.own += applies @ own
        self.rivals += applies @ rivals.mean(axis=0)
        self.extremes[0] += applies @ (own > rivals.max(axis=0))
        self.extremes[1] += applies @ (own < rivals.min(axis=0))

    @property
    def leans(self) -> Floats:
        """About the factor θ by which each measure's law is tilted."""
        return np.asarray(self.scores / np.maximum(self.variances, 1e-300))

    def _best_mean(self, allowed: Flags | bool = True) -> tuple[float, int]:
        """The most evidence in any one sum of scores among those allowed, and its flat index."""
        size, variance = np.abs(self.scores) * allowed, np.maximum(self.variances, 1e-300)
        index = int(np.argmax((variance + size) * np.log1p(size / variance) - size))
        if not size.flat[index]:
            return -inf, index
        return mixture(THETAS * size.flat[index] - variance.flat[index] * _CUMULANTS), index

    def _tally(self, extremes: Floats) -> Tally:
        """Ties can only make extremes rarer, so their chance is known only to be at most this."""
        return Tally(extremes, self.chances / 2, self.groups, self.chances / 2)

    @property
    def tests(self) -> int:
        return int(self.scores.size + self.extremes.size)

    def evidence_beyond(self, leans: Floats) -> float:
        """The most evidence among the `tests` whose measures lean over twice as far as these."""
        side = np.sign(self.leans)
        allowed = leans * side < np.abs(self.leans) / 2
        extremes = self.extremes * allowed * np.array([side > 0, side < 0])
        return max(self._best_mean(allowed)[0], most_evidence(self._tally(extremes).columns())[0])

    def signals(self, cause: Cause, subject: Callable[[int, int], tuple[str, str]]) -> list[Signal]:
        """Two families: the means, and the extremes. `subject` names a circumstance and measure."""

        def named(index: int) -> tuple[str, str, float]:
            row, column = divmod(index % self.scores.size, self.scores.shape[1])
            return *subject(row, column), float(self.groups[row, 0])

        def mean() -> Symptom:
            groups, measure, count = named(index)
            expected, seen = (figure(sums.flat[index] / count) for sums in (self.rivals, self.own))
            text = f"the mean, over {figure(count)} {groups}, of {measure}"
            return Symptom(cause, text, f"about {expected}, in exact ones", seen)

        def extreme(place: int) -> Symptom:
            groups, measure, count = named(place)
            side = "above" if place < self.scores.size else "below"
            text = f"the {groups}, of {figure(count)}, in which {measure} is {side} all exact ones"
            most = self.chances[place % self.scores.size // self.scores.shape[1], 0]
            return Symptom(cause, text, f"at most {most:.3g} on average", figure(extremes[place]))

        evidence, index = self._best_mean()
        extremes = self.extremes.ravel()
        tally = self._tally(self.extremes)
        return [Signal(evidence, self.scores.size, mean), strongest(tally, extreme)]
