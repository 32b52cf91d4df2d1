"""Samples at the very time of an execution, which rounding may put on either side. [checks INT-7]

`sides` has two rows of times: just after the executions at each grid time, and just before them.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from math import log

import numpy as np

from ssaref.array_types import Flags, Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.interventions.timetables import Timetable
from ssaref.conformance.judges.samples.master_oracle import MasterOracle
from ssaref.conformance.judges.samples.oracle import at, exact_time
from ssaref.conformance.judges.samples.sample_judge import MAX_LAW_WORK
from ssaref.conformance.judges.statistics.evidence import Signal, Tally, figure, strongest
from ssaref.conformance.judges.statistics.histograms import Histogram
from ssaref.conformance.symptoms import Symptom
from ssaref.core.model import Model
from ssaref.fast.sampling import sample_block, slowness

_FIRST_STREAM, _MOST_EVENTS = 2**62, 10**8
_MOST_STEPS, _MOST_NUMBERS, _MOST_RUNS = 2**14, 2**22, 10_000
_LEAST_RUNS = 32
_LEAST_VARIANCE = 0.01  # A few exact runs may agree where the law has some spread.


def fitted_sides(model: Model, sides: Floats, samples: Floats, is_unread: Flags) -> Flags:
    """Whether each grid time looks to be sampled before its executions. It is only a guess.

    This is Viterbi's algorithm. A change of side has a cost, so that noise is not fitted.
    """
    timetable = None if is_unread.any() else Timetable.of(model, sides[0, -1])
    if timetable:
        costs = _step_costs(timetable, sides, samples)
    else:
        costs = _state_costs(model, sides, samples, is_unread)
    is_tie = sides[0] != sides[1]
    totals, choices = np.zeros(2), []
    for cost in costs + log(is_tie.sum()) * (1 - np.eye(2)):
        choices.append((totals[:, None] + cost).argmin(axis=0))
        totals = (totals[:, None] + cost).min(axis=0)
    chosen = [int(totals.argmin())]
    for choice in reversed(choices):
        chosen.append(int(choice[chosen[-1]]))
    return np.asarray(np.array(chosen[::-1], bool) & is_tie)


def _step_costs(timetable: Timetable, sides: Floats, samples: Floats) -> Floats:
    """How badly each step fits exact ones, by the side of its start and then of its end."""
    steps, width = sides.shape[1] - 1, samples.shape[2]
    samples = samples[: max(_MOST_STEPS // steps, 1)]
    copies = max(_LEAST_RUNS // len(samples), 2)
    starts = np.tile(samples[:, :-1].reshape(-1, width), (copies, 1))
    exact = np.zeros((2, 2, copies, len(samples), steps, width))
    for first, last in product((0, 1), repeat=2):
        pair = sides[first, :-1], sides[last, 1:]
        since, until = (np.tile(each, copies * len(samples)) for each in pair)
        ends = timetable.ends(starts, since, until, _FIRST_STREAM, _MOST_EVENTS)
        exact[first, last] = ends.reshape(exact.shape[2:])
    variances = exact.var(axis=2, ddof=1).mean(axis=(0, 1, 2)) + _LEAST_VARIANCE
    squares = (samples[:, 1:] - exact.mean(axis=2)) ** 2 / (2 * variances)
    return np.asarray(squares.sum(axis=(2, 4)).transpose(2, 0, 1))


def _state_costs(model: Model, sides: Floats, samples: Floats, is_unread: Flags) -> Floats:
    """The same by the mean at each time, so that the side of a step's start does not matter."""
    times, places = np.unique(sides, return_inverse=True)
    most = min(_MOST_RUNS // slowness(model), _MOST_NUMBERS // (len(times) * len(is_unread)))
    runs, grid = max(min(4 * len(samples), most), _LEAST_RUNS), list(map(exact_time, times))
    block = sample_block(model, grid, runs, 0, first_run=_FIRST_STREAM, max_events=_MOST_EVENTS)
    exact = block.counts[..., ~is_unread].astype(np.float64)[:, places.reshape(sides.shape)]
    variances = exact.var(axis=0).mean(axis=0) + _LEAST_VARIANCE
    squares = (samples[..., ~is_unread].mean(axis=0) - exact.mean(axis=0)) ** 2 / (2 * variances)
    costs = squares.sum(axis=2).T[1:, None] / (1 / len(samples) + 1 / runs)
    return np.repeat(costs, 2, axis=1)


def neither_side(
    model: Model, sides: Floats, hidden: Sequence[int], batches: Iterable[Floats]
) -> Signal:
    """A test that holds whichever side each sample shows, even if that depends on its run.

    A tail of a sample's law has at most the sum of its chances on the two sides. The times start
    at 0, and have one execution each. Raises LimitError if the law is out of reach.
    [implements KIT-4]
    """
    after, before = (MasterOracle(model, each, hidden, MAX_LAW_WORK, 0) for each in sides)
    samples = np.concatenate([each[:, after.points] for each in batches])
    tails: list[tuple[str, float, float]] = []
    for (row, quantity), first in after.histograms.items():
        laws = first, before.histograms[row, quantity]
        subject = f"how often {quantity.name} {at(sides[0, after.points[row]])} is at"
        for sign, word in ((1, "least"), (-1, "most")):
            seen = np.sort(sign * quantity.of(samples[:, row]))
            edges = np.union1d(*(sign * law.values for law in laws))
            counts = len(seen) - np.searchsorted(seen, edges)
            chances = (
                after.errors[row]
                + before.errors[row]
                + sum(_tail(law, sign, edges) for law in laws)
            )
            tails += (
                (f"{subject} {word} {figure(sign * edge + 0)}", count, chance)
                for edge, count, chance in zip(edges, counts, chances, strict=True)
                if chance < 1
            )

    def describe(index: int) -> Symptom:
        subject, _, chance = tails[index]
        expected = f"at most {chance:.3g}, before or after the execution then"
        return Symptom(causes.STATE_LAW, subject, expected)

    counts, chances = np.array([each[1:] for each in tails]).reshape(-1, 2).T
    half = len(samples) * chances / 2  # The expectation lies between 0 and twice this.
    return strongest(Tally(counts, half, len(samples), half), describe, as_frequency=True)


def _tail(law: Histogram, sign: int, edges: Floats) -> Floats:
    """The chance that the value, times a sign, is at least each edge."""
    values, chances = sign * law.values[::sign], law.probabilities[::sign]
    return np.asarray(np.append(chances[::-1].cumsum()[::-1], 0)[np.searchsorted(values, edges)])
