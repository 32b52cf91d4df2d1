"""Whether each kind of event comes at its rate, overall and in each circumstance.
[checks LAW-2, LAW-3]

The events of a kind, less the integral of its rate, are a martingale. That counts the last wait of
a run, which the horizon cuts short, just as it counts the others.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ssaref.array_types import Floats, Integers
from ssaref.conformance import causes
from ssaref.conformance.judges.events.event_legality import Kinds
from ssaref.conformance.judges.events.waits import RELATIVE_SLACK, Waits
from ssaref.conformance.judges.statistics.evidence import Signal, Tally, figure, strongest
from ssaref.conformance.judges.statistics.exposure import Exposure, exposure
from ssaref.conformance.results import Chart, Series
from ssaref.conformance.symptoms import Cause, Symptom

_WAIT_EDGES = np.array([0.01, 0.1, 0.35, 0.7, 1.4, 2.3, 4.6])
_PREVIOUS_KINDS = 32
_COUNT_EVENTS = 'sum(len(path["events"]) for path in reply["paths"])'


@dataclass(frozen=True)
class _Circumstance:
    """A way to sort waits into classes. The class must be settled before what is tested."""

    cause: Cause
    classes: int
    classify: Callable[[Waits], Integers]
    words: Callable[[int], str]
    precedes_wait: bool = True


def _previous_kind(waits: Waits) -> Integers:
    classes = np.zeros(len(waits.kind), dtype=np.int64)
    classes[1:] = np.where(waits.continues, np.minimum(waits.kind[:-1] + 1, _PREVIOUS_KINDS), 0)
    return classes


def _wait_words(index: int) -> str:
    edges = [0, *_WAIT_EDGES, np.inf]
    return f"after a wait of {edges[index]:g} to {edges[index + 1]:g} times the mean"


def _exponents(values: Floats) -> Integers:
    return np.frexp(values)[1].astype(np.int64)


_CIRCUMSTANCES = (
    _Circumstance(
        causes.ONE_DRAW,
        len(_WAIT_EDGES) + 1,
        lambda waits: np.searchsorted(_WAIT_EDGES, waits.total * waits.length),
        _wait_words,
        precedes_wait=False,
    ),
    _Circumstance(
        causes.MEMORY,
        _PREVIOUS_KINDS + 1,
        _previous_kind,
        lambda index: f"straight after an event of kind {index}" if index else "at a run's start",
    ),
    _Circumstance(
        causes.STATE_LAW,
        33,
        lambda waits: (_exponents(waits.steps.index.astype(np.float64)) + 1) // 2,
        lambda index: f"in steps {4**index // 4 + 1} to {4**index} of a run",
    ),
    _Circumstance(
        causes.STATE_LAW,
        64,
        lambda waits: _exponents(waits.total) % 64,
        lambda index: f"at total rates just under 2^{(index + 32) % 64 - 32} (or 2^64 times on)",
    ),
)


class _Sums:
    """For each class and kind: events, the integral of the rate, and the sum of probabilities."""

    def __init__(self, classes: int, kinds: int) -> None:
        self.seen, self.integral, self.slack, self.chances = np.zeros((4, classes, kinds))

    def add(self, classes: Integers, waits: Waits, with_time: bool) -> None:
        count, rows = len(self.seen), np.arange(len(classes) + 1)

        def weighted(weights: Floats) -> Floats:
            selector = csr_array((weights, classes, rows), shape=(len(classes), count))
            return np.asarray(selector.T @ waits.rates)

        is_event = waits.steps.is_event
        cells = (classes * self.seen.shape[1] + waits.kind)[is_event]
        self.seen += np.bincount(cells, minlength=self.seen.size).reshape(self.seen.shape)
        self.chances += weighted(is_event / waits.total)
        if with_time:
            self.integral += weighted(waits.length)
            self.slack += weighted(waits.length_error)

    def by_time(self) -> Tally:
        slack = self.slack + RELATIVE_SLACK * np.abs(self.integral)
        return Tally(self.seen, self.integral, expected_slack=slack)

    def by_choice(self) -> Tally:
        trials = self.seen.sum(axis=1, keepdims=True)
        return Tally(self.seen, self.chances, trials, RELATIVE_SLACK * self.chances)


class RateTests:
    def __init__(self, kinds: Kinds) -> None:
        self.kinds, count = kinds, len(kinds.members)
        self.sums = [_Sums(circumstance.classes, count) for circumstance in _CIRCUMSTANCES]
        self.slack = np.zeros(count)
        self.clock_slack = 0.0

    def add(self, waits: Waits) -> None:
        for circumstance, sums in zip(_CIRCUMSTANCES, self.sums, strict=True):
            sums.add(circumstance.classify(waits), waits, circumstance.precedes_wait)
        self.slack += _integral_error(waits, waits.rates)
        self.clock_slack += float(_integral_error(waits, waits.total[:, None])[0])

    def exposure(self) -> Exposure:
        seen, integral = self.sums[-1].seen.sum(axis=0), self.sums[-1].integral.sum(axis=0)
        rows = np.column_stack([seen, integral, self.slack + RELATIVE_SLACK * integral])
        result = exposure(self.kinds.members, rows, len(self.kinds.model.channels))
        result.table[0, 2] = self.clock_slack + RELATIVE_SLACK * integral.sum()
        return result

    def signals(self) -> list[Signal]:
        totals = self.exposure()
        events, integral, clock_slack = totals.table[0]
        seen, integrals, slack = totals.by_channel.T
        chances = self.sums[-1].chances.sum(axis=0)

        def clock(_: int, observed: float, expected: float) -> Symptom:
            subject = "the number of events, against the integral of the total rate"
            texts = figure(expected), figure(observed)
            chart = self._chart(integrals, seen)
            return Symptom(causes.CLOCK, subject, *texts, chart=chart, measure=_COUNT_EVENTS)

        overall_choice = Tally(seen, chances, events, RELATIVE_SLACK * chances)
        signals = [
            strongest(Tally(events, integral, expected_slack=clock_slack), clock),
            self._signal(Tally(seen, integrals, expected_slack=slack), causes.CHANNEL),
            self._signal(overall_choice, causes.CHANNEL),
        ]
        for circumstance, sums in zip(_CIRCUMSTANCES, self.sums, strict=True):
            tallies = [sums.by_choice(), *([sums.by_time()] if circumstance.precedes_wait else [])]
            signals += [self._signal(t, circumstance.cause, circumstance.words) for t in tallies]
        return signals

    def _signal(
        self, tally: Tally, cause: Cause, words: Callable[[int], str] | None = None
    ) -> Signal:
        count = len(self.kinds.members)

        def describe(index: int, observed: float, expected: float) -> Symptom:
            row, kind = divmod(index, count)
            subject = f"the events of {self.kinds.name(kind)} {words(row) if words else ''}".strip()
            seen, means = (column.reshape(-1, count)[row] for column in tally.columns()[:2])
            measure = "" if words else self._measure(kind)
            texts = figure(expected), figure(observed)
            return Symptom(cause, subject, *texts, chart=self._chart(means, seen), measure=measure)

        return strongest(tally, describe)

    def _measure(self, kind: int) -> str:
        initial, change = list(self.kinds.model.initial), self.kinds.changes[kind].tolist()
        return (
            f'sum([y - x for x, y in zip(a, b)] == {change} for path in reply["paths"] '
            f'for a, b in pairwise([{initial}] + [event[2] for event in path["events"]]))'
        )

    def _chart(self, expected: Floats, observed: Floats) -> Chart:
        numbers = [float(members[0]) for members in self.kinds.members]
        series = (Series(numbers, heights.tolist()) for heights in (expected, observed))
        return Chart("bars", "channel", "events", *series)


def _integral_error(waits: Waits, rates: Floats) -> Floats:
    """How far rounded times can move the integral of each column of rates.

    A printed time ends one wait and starts the next, so it matters only by the change in the rate.
    """
    steps, error = waits.steps, waits.addition_error @ rates
    if not (steps.end_error.any() or steps.start_error.any()):
        return error
    opens, closes = np.append(True, ~waits.continues), np.append(~waits.continues, True)
    error += (steps.start_error * opens + steps.end_error * closes) @ rates
    return np.asarray(error + (steps.end_error * ~closes)[:-1] @ np.abs(np.diff(rates, axis=0)))
