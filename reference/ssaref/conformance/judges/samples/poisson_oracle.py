"""The oracle for a state after which the rates can never change, where the law has a closed form.

Each channel is then a Poisson process. If all the channels that change a species do so by the same
amount, its count reveals exactly how many events they had. [checks LAW-2, LAW-4]
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy.special import pdtr

from ssaref.analysis.structure import species_read
from ssaref.array_types import Flags, Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.samples.oracle import RunTraits, at, common_step, toss
from ssaref.conformance.judges.statistics.event_counts import (
    EventCounts,
    channel_chart,
    rate_signals,
)
from ssaref.conformance.judges.statistics.evidence import Signal, Tally, strongest
from ssaref.conformance.judges.statistics.histograms import Histogram, find_cells, histogram_signals
from ssaref.conformance.judges.statistics.silences import Silences
from ssaref.conformance.symptoms import Symptom, comparison_chart
from ssaref.core.exact.rationals import rounded_text
from ssaref.core.model import Model, State

# The error that we assume of SciPy's Poisson distribution up to this mean. A test checks it.
POISSON_ERROR = 1e-9
LARGEST_TABLED_MEAN = 1e5
# Allows for a simulator getting each rate and time as a double.
_RELATIVE_SLACK = 2.0**-40


@dataclass(frozen=True)
class EventCounter:
    """A species whose count changes by `amount` at each event of these channels."""

    species: int
    amount: int
    channels: list[int]
    rate: Fraction


def find_counters(model: Model, state: State) -> tuple[list[EventCounter], bool]:
    """Counters for disjoint sets of channels, and whether they count every channel that fires."""
    rates = model.propensities(state)
    moves: dict[int, dict[int, int]] = {}
    for number, channel in enumerate(model.channels, start=1):
        for index, amount in channel.change if rates[number - 1] else ():
            moves.setdefault(index, {})[number] = amount
    counters, counted = [], set[int]()
    for index, amounts in sorted(moves.items(), key=lambda entry: (len(entry[1]), entry[0])):
        if len(set(amounts.values())) == 1 and counted.isdisjoint(amounts):
            counted.update(amounts)
            rate = Fraction(sum(rates[number - 1] for number in amounts))
            counters.append(EventCounter(index, amounts[min(amounts)], sorted(amounts), rate))
    counters.sort(key=lambda counter: counter.channels)
    return counters, all(counted.issuperset(amounts) for amounts in moves.values())


class PoissonOracle:
    """Tests the grid steps at whose start the species that rates read are as in `state`."""

    def __init__(self, model: Model, times: Sequence[Fraction], state: State) -> None:
        self.model, self.times = model, times
        self.counters = find_counters(model, state)[0]
        self.read = sorted(species_read(model))
        self.settled = np.array(state, dtype=np.float64)[self.read]
        self.step = common_step(times)
        # In units of the horizon, since a rate or a time alone may be near the range of a double.
        self.means = np.array([float(counter.rate * times[-1]) for counter in self.counters])
        self.lengths = np.diff([float(time / times[-1]) for time in times])
        self.events = np.zeros((len(self.lengths), len(self.counters)))
        self.intervals = np.zeros(len(self.lengths))
        self.silences = Silences()
        self.histograms = {
            column: self._empty_histogram(counter, float(counter.rate * self.step))
            for column, counter in enumerate(self.counters)
            if self.step and counter.rate * self.step <= LARGEST_TABLED_MEAN
        }

    def _empty_histogram(self, counter: EventCounter, mean: float) -> Histogram:
        reach = 7 * np.sqrt(mean) + 8
        values = np.unique(np.linspace(max(mean - reach, 0), mean + reach, 200).round())
        probabilities = np.diff(pdtr(values[:-1], mean), prepend=0, append=1).clip(0)
        subject = f"the number of events of {self._name(counter)} in a step of "
        gains = f"(b[{counter.species}] - a[{counter.species}]) / {counter.amount}"
        measure = f"[{gains} {self._each_interval()}]"
        subject += rounded_text(self.times[1], 6)
        return Histogram(subject, values, probabilities, 0 * values, POISSON_ERROR, measure)

    def add(self, samples: Floats, random: np.random.Generator) -> RunTraits:
        is_settled = (samples[:, :-1, self.read] == self.settled).all(axis=2)
        gains = np.diff(samples[:, :, [counter.species for counter in self.counters]], axis=1)
        gains /= [counter.amount for counter in self.counters]
        self.events += (gains * is_settled[:, :, None]).sum(axis=0)
        self.intervals += is_settled.sum(axis=0)
        self._note_silences(gains.sum(axis=2), is_settled)

        tosses = random.choice([-1.0, 1.0], size=gains.shape)
        logs = np.zeros(is_settled.shape)
        for column, histogram in self.histograms.items():
            cells = find_cells(histogram.values, gains[:, :, column][is_settled])
            histogram.counts[:] += np.bincount(cells, minlength=len(histogram.values))
            tosses[:, :, column][is_settled] = toss(cells, histogram.probabilities, random)
            logs[is_settled] += np.log(histogram.probabilities + POISSON_ERROR)[cells]
        return RunTraits(tosses.reshape(len(samples), -1), POISSON_ERROR, logs.sum(axis=1))

    def _note_silences(self, events: Floats, is_settled: Flags) -> None:
        is_idle = (events == 0) & is_settled
        silence = np.logical_and.accumulate(is_idle[:, ::-1], axis=1)[:, ::-1] @ self.lengths
        times = (1 - silence) * float(self.times[-1])
        self.silences.add(events.size, events.sum(axis=1), times, silence * self.means.sum())

    def event_counts(self) -> EventCounts:
        expected = self.means * (self.intervals @ self.lengths)
        rows = np.column_stack([self.events.sum(axis=0), expected, _RELATIVE_SLACK * expected])
        groups = [counter.channels for counter in self.counters]
        return EventCounts(np.vstack([rows.sum(axis=0), rows]), groups)

    def signals(self) -> list[Signal]:
        table, groups = self.event_counts()

        def describe(row: int) -> Symptom:
            counters = self.counters[row - 1 : row] if row else self.counters
            subject = "the number of events" + (f" of {self._name(counters[0])}" if row else "")
            chart, measure = channel_chart(groups, *table[1:, :2].T), self._measure(counters)
            cause = causes.CHANNEL if row else causes.CLOCK
            return Symptom(cause, subject, chart=chart, measure=measure)

        return [
            *rate_signals(table, describe),
            self._by_interval(),
            self.silences.signal(),
            *histogram_signals(list(self.histograms.values()), causes.WAIT_LAW),
        ]

    def _by_interval(self) -> Signal:
        seen, expected = self.events.sum(axis=1), self.means.sum() * self.intervals * self.lengths

        def describe(index: int) -> Symptom:
            cause = causes.PAST_HORIZON if index == len(seen) - 1 else causes.GRID
            subject = f"the number of events in the step that ends {at(self.times[index + 1])}"
            shown = slice(max(index - 20, 0), index + 20)
            bars = list(map(float, self.times[1:][shown])), expected[shown], seen[shown]
            chart = comparison_chart("bars", "end of the step", "events", *bars)
            measure = self._measure(self.counters, f"run[{index}:{index + 2}]")
            return Symptom(cause, subject, chart=chart, measure=measure)

        slack = _RELATIVE_SLACK * self.means.sum() * self.intervals
        return strongest(Tally(seen, expected, expected_slack=slack), describe)

    def _name(self, counter: EventCounter) -> str:
        if (count := len(counter.channels)) == 1:
            return self.model.channel_text(counter.channels[0])
        return f"the {count} channels that change {self.model.names[counter.species]}"

    def _measure(self, counters: list[EventCounter], states: str = "run") -> str:
        amounts = [(counter.species, counter.amount) for counter in counters]
        return f"sum((b[i] - a[i]) / n {self._each_interval(states)} for i, n in {amounts})"

    def _each_interval(self, states: str = "run") -> str:
        loop = f'for run in reply["samples"] for a, b in pairwise({states})'
        counts = zip(self.read, self.settled, strict=True)
        return loop + "".join(f" if a[{i}] == {n}" for i, n in counts if n != self.model.initial[i])
