"""Whether each channel fires at its rate, over all steps and within strata of them.

A channel's number of events is compared with its compensator, and with the sum of its probabilities
a_j/λ over the steps. The compensator includes the last wait of a run, which the horizon cuts short.
[checks LAW-2, LAW-3]
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ssaref.analysis.rate_tables import rate_table
from ssaref.array_types import Floats, Integers
from ssaref.conformance import causes
from ssaref.conformance.judges.events.event_legality import ChannelGroups
from ssaref.conformance.judges.events.logged_steps import BEFORE_ANY, LATER
from ssaref.conformance.judges.events.waits import RELATIVE_SLACK, Waits
from ssaref.conformance.judges.statistics.event_counts import (
    EventCounts,
    channel_chart,
    rate_signals,
)
from ssaref.conformance.judges.statistics.evidence import (
    Signal,
    Tally,
    excluded_error,
    most_evidence,
    strongest,
)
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


def _since(waits: Waits) -> Integers:
    assert waits.steps.intervals
    return waits.steps.intervals.since


_SINCE_WORDS = (
    "before any intervention or switch",
    "in the first step after an intervention or a switch",
    "in later steps after an intervention or a switch",
)
# It takes the place of the last stratification where the model is not plain.
_BY_INSTANT = _Stratification(causes.STATE_LAW, 3, _since, lambda n, _: _SINCE_WORDS[n])


def _over_strata(sums: Floats) -> Floats:
    """Each step is in one stratum. A product is ten times as quick as `sum` on this layout."""
    return np.ones(sums.shape[1]) @ sums


class _StratumSums:
    """Events by stratum and group. By stratum and channel: probabilities, compensator and error."""

    def __init__(self, stratification: _Stratification, groups: ChannelGroups) -> None:
        self.stratification, self.groups = stratification, groups
        self.seen = np.zeros((stratification.strata, len(groups.members)))
        kinds = 3 if stratification.is_known_before_wait else 1
        # Each channel's sums are adjacent in memory, since a batch adds to only some channels.
        shape = len(groups.model.channels), stratification.strata, kinds
        self.by_channel = np.zeros(shape).T

    def add(self, waits: Waits, weights: Floats, overall: Floats | None) -> Floats:
        """Returns the sums over all the strata. If they are given, they may save the work."""
        strata = self.stratification.classify(waits)
        cells = (strata * self.seen.shape[1] + waits.group)[waits.steps.is_event]
        np.add.at(self.seen.ravel(), cells, 1.0)
        if overall is not None and len(overall) == len(self.by_channel) and not np.ptp(strata):
            self.by_channel[:, strata[0], waits.rates.channels] += overall
            return overall
        sums = waits.rates.sums_by(strata, weights[: len(self.by_channel)])
        self.by_channel[:, : sums.shape[1], waits.rates.channels] += sums
        return _over_strata(sums)

    def tallies(self) -> list[Tally]:
        chances, *timed = self.groups.merged(self.by_channel.copy(order="C"))
        trials = self.seen.sum(axis=1, keepdims=True)
        by_choice = Tally(self.seen, chances, trials, RELATIVE_SLACK * chances)
        if not timed:
            return [by_choice]
        compensator, slack = timed
        slack = slack + RELATIVE_SLACK * np.abs(compensator)
        return [by_choice, Tally(self.seen, compensator, expected_slack=slack)]


class RateTests:
    def __init__(self, groups: ChannelGroups) -> None:
        self.groups = groups
        kinds = _STRATIFICATIONS if groups.model.is_plain else (*_STRATIFICATIONS[:-1], _BY_INSTANT)
        self.sums = [_StratumSums(each, groups) for each in kinds]
        # How far rounded times can move the compensator of the total rate, and of each channel's.
        self.total_slack, self.slack = 0.0, np.zeros(len(groups.model.channels))

    def add(self, waits: Waits) -> None:
        weights = np.stack([waits.steps.is_event / waits.total, waits.length, waits.length_error])
        overall = None
        for sums in self.sums:
            overall = sums.add(waits, weights, overall)
        of_rates, of_changes = _time_errors(waits)
        self.total_slack += float(
            of_rates @ waits.total + of_changes @ np.abs(np.diff(waits.total))
        )
        self.slack[waits.rates.channels] += waits.rates.sums(of_rates[None])[0]
        if of_changes.any():
            self.slack[waits.rates.channels] += waits.rates.variation(of_changes)

    def _overall(self) -> Floats:
        """Each channel's sum of probabilities, its compensator, and that one's slack."""
        chances, compensator, _ = _over_strata(self.sums[-1].by_channel)
        return np.stack([chances, compensator, self.slack])

    def event_counts(self) -> EventCounts:
        _, compensator, slack = self.groups.merged(self._overall())
        rows = np.column_stack([self.sums[-1].seen.sum(axis=0), compensator])
        rows = np.vstack([rows.sum(axis=0), rows])
        slack = np.append(self.total_slack, slack) + RELATIVE_SLACK * rows[:, 1]
        return EventCounts(np.column_stack([rows, slack]), self.groups.members)

    def excluded_errors(self, alpha: float, unseen_time: float) -> list[float | None]:
        """The figure for the clock, and then for each channel.

        If the time spent in the initial state may be off by `unseen_time`, then either that is
        added to the slack or the first steps are left out, whichever gives the better figure.
        """
        table, own, model = self.event_counts().table, self._overall()[1:].T, self.groups.model
        if not unseen_time:
            return self._figures(table, own, alpha)

        alpha /= 3  # for those two ways, and for the bound on the unseen time
        sums = self.sums[_BY_STEP]
        own_first = sums.by_channel[1:, 0] * [[-1], [1]]
        first = np.column_stack([-sums.seen[0], *self.groups.merged(own_first)])
        later_table = table + np.vstack([first.sum(axis=0), first])
        later = self._figures(later_table, own + own_first.T, alpha)
        if unseen_time == np.inf:
            return later
        unseen = unseen_time * rate_table(model, np.array([model.initial]))
        table[:, 2] += np.append(unseen.sum(), self.groups.merged(unseen))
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
        table, chances = self.event_counts().table, self.groups.merged(self._overall()[0])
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

        signal = strongest(tally, describe)
        if stratification is _BY_INSTANT and (cause := _cause_by_instant(tally)):
            symptom = signal.describe
            return replace(signal, describe=lambda: replace(symptom(), cause=cause), precedence=1)
        return signal

    def _measure(self, row: int) -> str:
        initial, change = (
            list(self.groups.model.initial),
            self.groups.changes.vector(row - 1).tolist(),
        )
        return (
            f'sum([y - x for x, y in zip(a, b)] == {change} for path in reply["paths"] '
            f'for a, b in pairwise([{initial}] + [event[2] for event in path["events"]]))'
        )


def _cause_by_instant(tally: Tally) -> Cause | None:
    """Blame the instants for the worst count only if the same rate is far better away from them."""
    columns = tally.columns()
    if not len(columns[0]):
        return None
    seen, expected = (column.reshape(3, -1) for column in columns[:2])
    stratum, group = divmod(most_evidence(columns)[1], seen.shape[1])
    errors = np.log((seen[:, group] + 1) / (expected[:, group] + 1))
    is_right = errors * np.sign(errors[stratum]) < abs(errors[stratum]) / 2
    if stratum == BEFORE_ANY or not is_right[BEFORE_ANY]:
        return None
    return causes.OLD_RATES if is_right[LATER] else causes.UNCHANGED_RATES


def _time_errors(waits: Waits) -> tuple[Floats, Floats]:
    """Weights for rates, and for their changes, that bound how far rounded times move an integral.

    A printed time ends one wait and starts the next, so its error counts only in proportion to the
    change in the rate between them.
    """
    steps = waits.steps
    opens, closes = np.append(True, ~waits.continues), np.append(~waits.continues, True)
    of_rates = waits.addition_error + steps.start_error * opens + steps.end_error * closes
    return of_rates, (steps.end_error * ~closes)[:-1]
