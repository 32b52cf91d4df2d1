"""The law in closed form, from a state at which the rates can never change again.

From there each channel is a Poisson process. A species that its channels all move by the same
amount counts their events, so every event informs. [checks LAW-2, LAW-4]
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy.special import pdtr

from ssaref.analysis.structure import species_read
from ssaref.array_types import Flags, Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.samples.oracle import Summary, at, common_step, toss
from ssaref.conformance.judges.statistics.evidence import Signal, Tally, figure, strongest
from ssaref.conformance.judges.statistics.exposure import Exposure, exposure
from ssaref.conformance.judges.statistics.histograms import Histogram, find_cells, histogram_signals
from ssaref.conformance.judges.statistics.silences import Silences
from ssaref.conformance.results import Chart, Series
from ssaref.conformance.symptoms import Symptom
from ssaref.core.exact.rationals import rounded_text
from ssaref.core.model import Model, State

# Assumed of SciPy's Poisson distribution function, and tested against mpmath, up to this mean.
POISSON_ERROR = 1e-9
LARGEST_TABLED_MEAN = 1e5
# A simulator gets each rate and time as a double.
_RELATIVE_SLACK = 2.0**-40


@dataclass(frozen=True)
class Counter:
    species: int
    amount: int
    channels: list[int]
    rate: Fraction


def find_counters(model: Model, state: State) -> tuple[list[Counter], bool]:
    """Counters of separate sets of channels, and whether they settle every species."""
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
            counters.append(Counter(index, amounts[min(amounts)], sorted(amounts), rate))
    counters.sort(key=lambda counter: counter.channels)
    return counters, all(counted.issuperset(amounts) for amounts in moves.values())


class CounterOracle:
    """Tests the intervals that start with the species that rates read as they are in `state`."""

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

    def _empty_histogram(self, counter: Counter, mean: float) -> Histogram:
        reach = 7 * np.sqrt(mean) + 8
        values = np.unique(np.linspace(max(mean - reach, 0), mean + reach, 200).round())
        probabilities = np.diff(pdtr(values[:-1], mean), prepend=0, append=1).clip(0)
        subject = f"the number of events of {self._name(counter)} in a step of "
        gains = f"(b[{counter.species}] - a[{counter.species}]) / {counter.amount}"
        measure = f"[{gains} {self._each_interval()}]"
        subject += rounded_text(self.times[1], 6)
        return Histogram(subject, values, probabilities, 0 * values, POISSON_ERROR, measure)

    def add(self, samples: Floats, random: np.random.Generator) -> Summary:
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
        return Summary(tosses.reshape(len(samples), -1), POISSON_ERROR, logs.sum(axis=1))

    def _note_silences(self, events: Floats, is_settled: Flags) -> None:
        is_silent = np.logical_and.accumulate(((events == 0) & is_settled)[:, ::-1], axis=1)[
            :, ::-1
        ]
        share = is_silent @ self.lengths
        times = (1 - share) * float(self.times[-1])
        self.silences.add(events.size, events.sum(axis=1), times, share * self.means.sum())

    def exposure(self) -> Exposure:
        expected = self.means * (self.intervals @ self.lengths)
        rows = np.column_stack([self.events.sum(axis=0), expected, _RELATIVE_SLACK * expected])
        groups = [counter.channels for counter in self.counters]
        return exposure(groups, rows, len(self.model.channels))

    def signals(self) -> list[Signal]:
        totals = self.exposure()
        seen, expected, slack = totals.by_channel.T
        numbers = [float(counter.channels[0]) for counter in self.counters]
        bars = Series(numbers, expected.tolist()), Series(numbers, seen.tolist())
        chart = Chart("bars", "channel", "events", *bars)

        def overall(_: int, observed: float, mean: float) -> Symptom:
            texts = "the number of events", figure(mean), figure(observed)
            return Symptom(causes.CLOCK, *texts, chart=chart, measure=self._measure(self.counters))

        def by_channel(index: int, observed: float, mean: float) -> Symptom:
            counter = self.counters[index]
            texts = f"the number of events of {self._name(counter)}", figure(mean), figure(observed)
            return Symptom(causes.CHANNEL, *texts, chart=chart, measure=self._measure([counter]))

        events, mean, mean_slack = totals.table[0]
        return [
            strongest(Tally(events, mean, expected_slack=mean_slack), overall),
            strongest(Tally(seen, expected, expected_slack=slack), by_channel),
            self._by_interval(),
            self.silences.signal(),
            *histogram_signals(list(self.histograms.values()), causes.WAIT_LAW),
        ]

    def _by_interval(self) -> Signal:
        seen, expected = self.events.sum(axis=1), self.means.sum() * self.intervals * self.lengths

        def describe(index: int, observed: float, mean: float) -> Symptom:
            cause = causes.PAST_HORIZON if index == len(seen) - 1 else causes.GRID
            subject = f"the number of events in the step that ends {at(self.times[index + 1])}"
            shown = slice(max(index - 20, 0), index + 20)
            ends = [float(time) for time in self.times[1:][shown]]
            bars = (Series(ends, heights[shown].tolist()) for heights in (expected, seen))
            chart = Chart("bars", "end of the step", "events", *bars)
            measure = self._measure(self.counters, f"run[{index}:{index + 2}]")
            return Symptom(
                cause, subject, figure(mean), figure(observed), chart=chart, measure=measure
            )

        slack = _RELATIVE_SLACK * self.means.sum() * self.intervals
        return strongest(Tally(seen, expected, expected_slack=slack), describe)

    def _name(self, counter: Counter) -> str:
        if len(counter.channels) == 1:
            return self.model.channel_text(counter.channels[0])
        return (
            f"the {len(counter.channels)} channels that change {self.model.names[counter.species]}"
        )

    def _measure(self, counters: list[Counter], states: str = "run") -> str:
        amounts = [(counter.species, counter.amount) for counter in counters]
        return f"sum((b[i] - a[i]) / n {self._each_interval(states)} for i, n in {amounts})"

    def _each_interval(self, states: str = "run") -> str:
        loop = f'for run in reply["samples"] for a, b in pairwise({states})'
        moving = [
            i for i, n in zip(self.read, self.settled, strict=True) if n != self.model.initial[i]
        ]
        tests = (f" if a[{index}] == {self.settled[self.read.index(index)]}" for index in moving)
        return loop + "".join(tests)
