"""Testing the observed values of one quantity against its known distribution."""

from dataclasses import dataclass, replace
from functools import partial
from math import inf

import numpy as np

from ssaref.array_types import Floats, Integers
from ssaref.conformance.judges.alpha import best_of
from ssaref.conformance.judges.statistics.evidence import (
    SLIGHT,
    THETAS,
    Signal,
    Tally,
    figure,
    mixture,
    strongest,
)
from ssaref.conformance.results import Chart
from ssaref.conformance.symptoms import Cause, Symptom, comparison_chart

# Scores are cut off at this many standard deviations, so that a heavy tail does not dominate.
_SCORE_LIMIT = 6.0
_CHART_BARS = 40


@dataclass(frozen=True)
class Histogram:
    """Cell i holds the values above `values[i − 1]`, up to `values[i]`; the last is unbounded."""

    subject: str
    values: Floats
    probabilities: Floats
    counts: Floats
    error: float  # bounds the sum of the errors of the probabilities
    measure: str = ""  # a Python expression in `reply` for the list of observed values
    origin: float = 0.0  # the quantity's value before any event
    point: int | None = None  # as in Signal

    @property
    def size(self) -> float:
        return float(self.counts.sum())


def find_cells(values: Floats, observed: Floats) -> Integers:
    """The cell of each observed value."""
    return np.searchsorted(values[:-1], observed)


def count_cells(values: Floats, observed: Floats, weights: Floats | None = None) -> Floats:
    """How many observed values fall in each cell, or how much of their weight."""
    cells = find_cells(values, observed)
    return np.bincount(cells, weights, minlength=len(values)).astype(np.float64)


def histogram_signals(histograms: list[Histogram], cause: Cause) -> list[Signal]:
    """Three families: every cell and every tail, the means, and the spreads."""
    families = (_cells, partial(_moment, power=1), partial(_moment, power=2))
    return [
        signal
        for test in families
        for signal in best_of(replace(test(each, cause), point=each.point) for each in histograms)
    ]


def _cells(histogram: Histogram, cause: Cause) -> Signal:
    size, cells = histogram.size, len(histogram.values)
    probabilities = np.concatenate([histogram.probabilities, histogram.probabilities.cumsum()[:-1]])
    counts = np.concatenate([histogram.counts, histogram.counts.cumsum()[:-1]])

    def describe(index: int) -> Symptom:
        values, cell = histogram.values, index % cells
        low = -inf if index >= cells or cell == 0 else float(values[cell - 1])
        high = inf if cell == cells - 1 else float(values[cell])
        if low == -inf:
            span, test = f"at most {figure(high)}", f"x <= {high!r}"
        elif high == inf:
            span, test = f"above {figure(low)}", f"x > {low!r}"
        else:
            span = f"{figure(high)}" if high - low == 1 else f"in ({figure(low)}, {figure(high)}]"
            test = f"{low!r} < x <= {high!r}"
        subject = f"how often {histogram.subject} is {span}"
        measure = histogram.measure and f"mean({test} for x in {histogram.measure})"
        return Symptom(cause, subject, chart=chart(histogram), measure=measure)

    slack = size * (histogram.error + cells * 2.0**-52)
    return strongest(Tally(counts, size * probabilities, size, slack), describe, as_frequency=True)


def _moment(histogram: Histogram, cause: Cause, power: int) -> Signal:
    """Test the mean (power 1) or the variance (power 2)."""
    probabilities, size = histogram.probabilities, histogram.size
    values = histogram.values - histogram.values[0]  # Near 2^52, the spread would round away.
    mean, deviation = _mean_and_deviation(values, probabilities)

    def describe() -> Symptom:
        seen_mean, seen_deviation = _mean_and_deviation(values, histogram.counts / size)
        if power == 1:
            name, function, first = "mean", "mean", float(histogram.values[0])
            expected, observed = first + mean, first + seen_mean
            scale = abs(expected - histogram.origin) + deviation
        else:
            name, function = "standard deviation", "pstdev"
            expected, observed, scale = deviation, seen_deviation, deviation
        is_clipped = histogram.counts[[0, -1]] @ (probabilities[[0, -1]] < 1e-9) > 0
        return Symptom(
            cause,
            f"the {name} of {histogram.subject}",
            figure(expected),
            figure(observed) + (", taking values off the chart as its ends" if is_clipped else ""),
            is_slight=abs(observed - expected) < SLIGHT * scale,
            chart=chart(histogram),
            measure=histogram.measure and f"{function}({histogram.measure})",
        )

    if deviation == 0:
        return Signal(-inf, 1, describe)
    scores = np.clip((values - mean) / deviation, -_SCORE_LIMIT, _SCORE_LIMIT) ** power
    evidence = score_evidence(scores, probabilities, histogram.counts, histogram.error)
    return Signal(evidence, 1, describe)


def _mean_and_deviation(values: Floats, probabilities: Floats) -> tuple[float, float]:
    weights = probabilities / probabilities.sum()
    mean = float(values @ weights)
    return mean, float(np.sqrt((values - mean) ** 2 @ weights))


def score_evidence(scores: Floats, probabilities: Floats, counts: Floats, error: float) -> float:
    """The evidence in the sum of a score that is given for each cell."""
    mean, deviation = _mean_and_deviation(scores, probabilities)
    size, scores = counts.sum(), scores - mean
    total = counts @ scores
    if abs(total) <= 3 * deviation * np.sqrt(size):
        return -inf  # This cannot be significant, and skipping a test raises no false alarm.
    # The error in the probabilities is put on whichever cell favours the simulator most.
    exponents = THETAS[:, None] * scores
    tops = exponents.max(axis=1)
    slack = error + len(scores) * 2.0**-50
    cumulants = tops + np.log(np.exp(exponents - tops[:, None]) @ probabilities + slack)
    return mixture(THETAS * total - size * cumulants)


def chart(histogram: Histogram) -> Chart:
    """The cells that hold nearly all of either distribution, merged into a few bars."""
    heights = np.array([histogram.probabilities, histogram.counts / histogram.size])
    mass = heights.sum(axis=0).cumsum()
    first, last = np.searchsorted(mass, [1e-4, mass[-1] - 1e-4])
    starts = np.arange(first, last + 1, (last - first) // _CHART_BARS + 1)
    bars = np.add.reduceat(heights[:, : last + 1], starts, axis=1)
    return comparison_chart("bars", histogram.subject, "frequency", histogram.values[starts], *bars)
