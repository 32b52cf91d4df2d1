"""Whether each channel fires at its rate, over all steps and within strata of them.

A channel's number of events is compared with its compensator, and with the sum of its probabilities
a_j/λ over the steps. The compensator includes the last wait of a run, which the horizon cuts short.
[checks LAW-2, LAW-3]
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ssaref.analysis.rate_tables import rate_table
from ssaref.array_types import Floats, Integers
from ssaref.conformance import causes
from ssaref.conformance.judges.events.event_legality import ChannelGroups
from ssaref.conformance.judges.events.waits import RELATIVE_SLACK, Waits
from ssaref.conformance.judges.statistics.event_counts import (
    EventCounts,
    channel_chart,
    rate_signals,
)
from ssaref.conformance.judges.statistics.evidence import Signal, Tally, excluded_error, strongest
from ssaref.conformance.symptoms import Cause, Symptom

_WAIT_EDGES = np.array([0, 0.01, 0.1, 0.35, 0.7, 1.4, 2.3, 4.6, np.inf])  # in mean waits
_BY_STEP = 2  # the stratification whose stratum 0 holds the first step of each run
_PREVIOUS_GROUPS = 32  # Later groups share the stratum of the last of these.


@dataclass(frozen=True)
class _Stratification:
    """A way to sort steps into strata. A step's stratum must be known before its channel is."""

    cause: Cause  # to blame if a rate is wrong within one stratum
    strata: int
    classify: Callable[[Waits], Integers]
    words: Callable[[int, ChannelGroups], str]
    is_known_before_wait: bool = True  # Only then does a stratum have a compensator.


def _previous_group(waits: Waits) -> Integers:
    previous = np.minimum(waits.group[:-1] + 1, _PREVIOUS_GROUPS)
    return np.append(0, np.where(waits.continues, previous, 0))


def _previous_words(stratum: int, groups: ChannelGroups) -> str:
    later = " or a later channel" if stratum == _PREVIOUS_GROUPS else ""
    return f"straight after {groups.name(stratum - 1)}{later}" if stratum else "at a run's start"


def _exponents(values: Floats) -> Integers:
    return np.frexp(values)[1].astype(np.int64)


_STRATIFICATIONS = (
    _Stratification(
        causes.ONE_DRAW,
        len(_WAIT_EDGES) - 1,
        lambda waits: np.searchsorted(_WAIT_EDGES[1:-1], waits.total * waits.length),
        lambda n, _: f"after a wait of {_WAIT_EDGES[n]:g} to {_WAIT_EDGES[n + 1]:g} times the mean",
        is_known_before_wait=False,
    ),
    _Stratification(causes.MEMORY, _PREVIOUS_GROUPS + 1, _previous_group, _previous_words),
    _Stratification(
        causes.STATE_LAW,
        33,
        lambda waits: (_exponents(waits.steps.index.astype(np.float64)) + 1) // 2,
        lambda n, _: f"in steps {4**n // 4 + 1} to {4**n} of a run",
    ),
    _Stratification(
        causes.STATE_LAW,
        64,
        lambda waits: _exponents(waits.total) % 64,
        lambda n, _: f"at total rates just under 2^{(n + 32) % 64 - 32}, with exponents modulo 64",
    ),
)


class _StratumSums:
    """By stratum and group: events, the compensator and its error, and the sum of probabilities."""

    def __init__(self, stratification: _Stratification, groups: int) -> None:
        self.stratification, shape = stratification, (stratification.strata, groups)
        self.seen, self.compensator, self.slack, self.chances = np.zeros((4, *shape))

    def add(self, waits: Waits) -> None:
        strata = self.stratification.classify(waits)
        count, rows = len(self.seen), np.arange(len(strata) + 1)

        def weighted_rates(weights: Floats) -> Floats:
            selector = csr_array((weights, strata, rows), shape=(len(strata), count))
            return np.asarray(selector.T @ waits.rates)

        is_event = waits.steps.is_event
        cells = (strata * self.seen.shape[1] + waits.group)[is_event]
        self.seen += np.bincount(cells, minlength=self.seen.size).reshape(self.seen.shape)
        self.chances += weighted_rates(is_event / waits.total)
        if self.stratification.is_known_before_wait:
            self.compensator += weighted_rates(waits.length)
            self.slack += weighted_rates(waits.length_error)

    def tallies(self) -> list[Tally]:
        trials = self.seen.sum(axis=1, keepdims=True)
        by_choice = Tally(self.seen, self.chances, trials, RELATIVE_SLACK * self.chances)
        slack = self.slack + RELATIVE_SLACK * np.abs(self.compensator)
        by_time = Tally(self.seen, self.compensator, expected_slack=slack)
        return [by_choice, by_time] if self.stratification.is_known_before_wait else [by_choice]


class RateTests:
    def __init__(self, groups: ChannelGroups) -> None:
        self.groups = groups
        self.sums = [_StratumSums(each, len(groups.members)) for each in _STRATIFICATIONS]
        self.slack = np.zeros(1 + len(groups.members))  # for each row of the event counts
        # If channels share a group: each one's own compensator and its slack, over all the steps
        # and over the first steps of runs.
        self.own, self.own_first = np.zeros((2, 2, len(groups.model.channels)))

    def add(self, waits: Waits, channel_rates: Floats) -> None:
        if self.groups.has_twins:
            is_first = waits.steps.index == 0
            lengths = np.stack([waits.length, waits.length_error])
            self.own += [waits.length @ channel_rates, _compensator_error(waits, channel_rates)]
            self.own_first += lengths[:, is_first] @ channel_rates[is_first]
        for sums in self.sums:
            sums.add(waits)
        self.slack[:1] += _compensator_error(waits, waits.total[:, None])
        self.slack[1:] += _compensator_error(waits, waits.rates)

    def event_counts(self) -> EventCounts:
        sums = self.sums[-1]  # Every step is in one of its strata.
        rows = np.column_stack([sums.seen.sum(axis=0), sums.compensator.sum(axis=0)])
        rows = np.vstack([rows.sum(axis=0), rows])
        slack = self.slack + RELATIVE_SLACK * rows[:, 1]
        return EventCounts(np.column_stack([rows, slack]), self.groups.members)

    def excluded_errors(self, alpha: float, unseen_time: float) -> list[float | None]:
        """The figure for the clock, and then for each channel.

        If the time spent in the initial state may be off by `unseen_time`, then either that is
        added to the slack or the first steps are left out, whichever gives the better figure.
        """
        table, own, model = self.event_counts().table, self.own.T, self.groups.model
        if not unseen_time:
            return self._figures(table, own, alpha)

        alpha /= 3  # for those two ways, and for the bound on the unseen time
        sums = self.sums[_BY_STEP]
        first = np.column_stack([-sums.seen[0], -sums.compensator[0], sums.slack[0]])
        later_table = table + np.vstack([first.sum(axis=0), first])
        later = self._figures(later_table, own + self.own_first.T * [-1, 1], alpha)
        if unseen_time == np.inf:
            return later
        unseen = unseen_time * rate_table(model, np.array([model.initial]))
        table[:, 2] += np.append(unseen.sum(), self.groups.rates(unseen))
        whole = self._figures(table, own + unseen.T * [0, 1], alpha)
        return [min(filter(None, pair), default=None) for pair in zip(later, whole, strict=True)]

    def _figures(self, table: Floats, own: Floats, alpha: float) -> list[float | None]:
        figures = {0: excluded_error(table[0], alpha)}
        for row, members in zip(table[1:], self.groups.members, strict=True):
            for number in members:
                part = own[number - 1] if len(members) > 1 else None
                figures[number] = excluded_error(row, alpha, part)
        return [figures[number] for number in sorted(figures)]

    def signals(self) -> list[Signal]:
        table, chances = self.event_counts().table, self.sums[-1].chances.sum(axis=0)
        seen, compensators, _ = table[1:].T

        def describe(row: int, expected: Floats = compensators) -> Symptom:
            chart = channel_chart(self.groups.members, seen, expected)
            if row:
                subject, measure = f"the events of {self.groups.name(row - 1)}", self._measure(row)
                return Symptom(causes.CHANNEL, subject, chart=chart, measure=measure)
            subject = "the number of events, against the integral of the total rate"
            measure = 'sum(len(path["events"]) for path in reply["paths"])'
            return Symptom(causes.CLOCK, subject, chart=chart, measure=measure)

        by_choice = Tally(seen, chances, table[0, 0], RELATIVE_SLACK * chances)
        return [
            *rate_signals(table, describe),
            strongest(by_choice, lambda group: describe(group + 1, chances)),
            *(self._in_strata(s.stratification, tally) for s in self.sums for tally in s.tallies()),
        ]

    def _in_strata(self, stratification: _Stratification, tally: Tally) -> Signal:
        def describe(index: int) -> Symptom:
            groups, count = self.groups, len(self.groups.members)
            stratum, group = divmod(index, count)
            subject = f"the events of {groups.name(group)} {stratification.words(stratum, groups)}"
            counts = (column.reshape(-1, count)[stratum] for column in tally.columns()[:2])
            chart = channel_chart(groups.members, *counts)
            return Symptom(stratification.cause, subject, chart=chart)

        return strongest(tally, describe)

    def _measure(self, row: int) -> str:
        initial, change = list(self.groups.model.initial), self.groups.changes[row - 1].tolist()
        return (
            f'sum([y - x for x, y in zip(a, b)] == {change} for path in reply["paths"] '
            f'for a, b in pairwise([{initial}] + [event[2] for event in path["events"]]))'
        )


def _compensator_error(waits: Waits, rates: Floats) -> Floats:
    """How far rounded times can move the integral of each column of rates.

    A printed time ends one wait and starts the next, so its error counts only in proportion to the
    change in the rate between them.
    """
    steps, error = waits.steps, waits.addition_error @ rates
    if not (steps.end_error.any() or steps.start_error.any()):
        return error
    opens, closes = np.append(True, ~waits.continues), np.append(~waits.continues, True)
    error += (steps.start_error * opens + steps.end_error * closes) @ rates
    return np.asarray(error + (steps.end_error * ~closes)[:-1] @ np.abs(np.diff(rates, axis=0)))
