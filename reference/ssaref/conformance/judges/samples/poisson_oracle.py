"""The oracle for a state after which the rates can never change, where the law has a closed form.

Each channel is then a Poisson process. If all the channels that change a species do so by the same
amount, its count reveals exactly how many events they had. [checks LAW-2, LAW-4]
"""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from scipy.special import ndtr, pdtr

from ssaref.analysis.structure import species_read
from ssaref.array_types import Flags, Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.samples.oracle import (
    RunTraits,
    at,
    common_step,
    log_chances,
    time_text,
    toss,
)
from ssaref.conformance.judges.samples.perturbations import Perturbation
from ssaref.conformance.judges.statistics.event_counts import (
    EventCounts,
    channel_chart,
    rate_signals,
)
from ssaref.conformance.judges.statistics.evidence import Signal, Tally, count_evidence, strongest
from ssaref.conformance.judges.statistics.histograms import (
    Histogram,
    count_cells,
    find_cells,
    histogram_signals,
)
from ssaref.conformance.judges.statistics.silences import Silences
from ssaref.conformance.symptoms import Symptom, comparison_chart
from ssaref.core.errors import LimitError
from ssaref.core.model import Model, State

# The error that we assume of SciPy's Poisson distribution up to this mean. A test checks it.
POISSON_ERROR = 1e-9
LARGEST_TABLED_MEAN = 1e5
# Allows for a simulator getting each rate and time as a double.
_RELATIVE_SLACK = 2.0**-40
_MOST_EVENTS = 10**200
# Where the steps share no tabled law, each count becomes a normal score, in one of these cells.
_SCORES = np.array([-2, -1, -0.5, 0, 0.5, 1, 2, 3])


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

    def __init__(self, model: Model, times: Floats, state: State) -> None:
        self.model, self.times = model, times
        self.counters = find_counters(model, state)[0]
        self.read = sorted(species_read(model))
        self.settled = np.array(state, dtype=np.float64)[self.read]
        self.step = common_step(times)
        # In units of the horizon, since a rate or a time alone may be near the range of a double.
        means = [counter.rate * Fraction(times[-1]) for counter in self.counters]
        if sum(means) > _MOST_EVENTS:
            raise LimitError(f"{model.source}: runs of over 1e200 events cannot be judged")
        self.means, self.lengths = np.array(means, np.float64), np.diff(times / times[-1])
        self.rates = model.propensities(state)
        self.events = np.zeros((len(self.lengths), len(self.counters)))
        self.intervals = np.zeros(len(self.lengths))
        self.silences = Silences()
        self.histograms: dict[int, Histogram] = {}  # by counter: of the counts, or else
        self.scores: dict[int, Histogram] = {}  # of their normal scores
        for column, counter in enumerate(self.counters):
            step_means = self.means[column] * self.lengths
            if self.step and step_means[0] <= LARGEST_TABLED_MEAN:
                self.histograms[column] = self._empty_histogram(counter, step_means[0])
            else:
                self.scores[column] = self._empty_scores(counter, step_means)

    def _empty_scores(self, counter: EventCounter, means: Floats) -> Histogram:
        # By the Berry–Esseen theorem, Φ is within 1/(2√mean) of a Poisson distribution function.
        least = means.min(where=means > LARGEST_TABLED_MEAN, initial=np.inf)
        error = len(_SCORES) * (POISSON_ERROR + 1 / np.sqrt(least))
        subject = f"the z-score of the number of events of {self._name(counter)} in a step"
        chances = np.diff(ndtr(_SCORES[:-1]), prepend=0, append=1)
        return Histogram(subject, _SCORES, chances, 0 * _SCORES, error)

    def _empty_histogram(self, counter: EventCounter, mean: float) -> Histogram:
        reach = 7 * np.sqrt(mean) + 8
        values = np.unique(np.linspace(max(mean - reach, 0), mean + reach, 200).round())
        probabilities = np.diff(pdtr(values[:-1], mean), prepend=0, append=1).clip(0)
        subject = f"the number of events of {self._name(counter)} in a step of "
        gains = f"(b[{counter.species}] - a[{counter.species}]) / {counter.amount}"
        measure = f"[{gains} {self._each_interval()}]"
        subject += time_text(self.times[1])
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
            logs[is_settled] += log_chances(histogram.probabilities, POISSON_ERROR)[cells]
        for column, histogram in self.scores.items():
            means = (self.means[column] * self.lengths * is_settled)[is_settled]
            uniforms = _uniforms(gains[:, :, column][is_settled], means, random)
            histogram.counts[:] += count_cells(ndtr(_SCORES), uniforms)
            tosses[:, :, column][is_settled] = np.where(uniforms > 0.5, 1.0, -1.0)
        bias = max([POISSON_ERROR, *(histogram.error for histogram in self.scores.values())])
        return RunTraits(tosses.reshape(len(samples), -1), bias, logs.sum(axis=1))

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
            *(replace(each, point=len(self.lengths)) for each in rate_signals(table, describe)),
            self._by_interval(),
            self.silences.signal(),
            *histogram_signals([*self.histograms.values(), *self.scores.values()], causes.WAIT_LAW),
        ]

    def evidence_against(self, other: Perturbation) -> list[float]:
        """From the count of events that a perturbation would have moved, if it falls short."""
        table, groups = self.event_counts()
        row, part = 0, 1.0
        if other.channel is not None:
            row = next((n for n, group in enumerate(groups, 1) if other.channel in group), 0)
            if not row:
                return []
            part = float(self.rates[other.channel - 1] / self.counters[row - 1].rate)
        seen, expected, slack = table[row]
        perturbed = expected * (1 + (other.factor - 1) * part)
        is_short = (perturbed - seen) * (other.factor - 1) > 0
        return [count_evidence(seen, perturbed, expected_slack=2 * slack)] if is_short else []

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


def _uniforms(counts: Floats, means: Floats, random: np.random.Generator) -> Floats:
    """The quantile of each count in its Poisson law, with ties broken at random."""
    is_tabled = means <= LARGEST_TABLED_MEAN
    uniforms: Floats = ndtr((counts - means) / np.sqrt(np.maximum(means, 1)))
    counts, means = counts[is_tabled], means[is_tabled]
    below = np.where(counts > 0, pdtr(np.maximum(counts - 1, 0), means), 0)
    uniforms[is_tabled] = below + random.random(len(counts)) * (pdtr(counts, means) - below)
    return uniforms
