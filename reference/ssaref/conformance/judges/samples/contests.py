"""What is compared with exact rivals: each step where the table shows all that matters, or else
each whole run."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ssaref.array_types import Floats
from ssaref.conformance.judges.interventions.timetables import Timetable
from ssaref.conformance.judges.samples.gauges import Gauges, variable_values
from ssaref.conformance.judges.samples.oracle import (
    Observable,
    Runs,
    at,
    exact_time,
    tested_points,
)
from ssaref.conformance.judges.samples.perturbations import Perturbation
from ssaref.conformance.judges.statistics.standings import centred, unit_scores
from ssaref.core.model import Model
from ssaref.fast.sampling import StepSampler, sample_block

MOST_POOLED_POINTS = 1024


class Entries(NamedTuple):
    """Observations, with an entry for each in every array."""

    durations: Floats
    states: Floats  # by entry, time and species; the first time is the start
    applies: Floats  # by entry and circumstance: 1 or 0
    sides: Floats  # by entry and quantity: whether it starts above or below its mean so far
    since: Floats  # the time of the start

    def part(self, chosen: slice | np.ndarray) -> "Entries":
        return Entries(*(array[chosen] for array in self))


# From entries, the number of rivals for each, their first stream and a limit on their events,
# to states by rival, entry, time and species.
Draw = Callable[[Entries, int, int, int], Floats]


class Quantities:
    """Some observables, worked out together."""

    def __init__(self, listed: Sequence[Observable]) -> None:
        self.names = [each.name for each in listed]
        self.first, self.second, self.sign = np.array(
            [(each.first, each.second, each.sign) for each in listed]
        ).T

    def of(self, states: Floats) -> Floats:
        values = states[..., self.first]
        return values + self.sign * states[..., self.second] if self.sign.any() else values


class StepContest:
    """By the Markov property, a step is like an exact one from the state at which it starts."""

    noun, circumstances = "step", ("steps", "first steps", "last steps")

    def __init__(self, model: Model, quantities: Quantities) -> None:
        self.model, self.quantities, self.points = model, quantities, 2
        kinds = (
            "the change in {}",
            "the rise in {}",
            "the fall in {}",
            "the size of the change in {}",
            "the deviation of the change in {}",
            "the change in {} away from its mean so far",
        )
        self.measures = [kind.format(name) for kind in kinds for name in quantities.names]
        if len(quantities.names) > 1:
            self.measures += [f"a score for {kind.format('each species')}" for kind in kinds[3:]]

    @cached_property
    def sampler(self) -> StepSampler:
        """It serves every clock, and is slow to prepare."""
        return StepSampler(self.model)

    def entries(self, runs: Runs) -> Entries:
        rows = np.flatnonzero(runs.times[1:] > 0)
        states = np.stack([runs.states[rows], runs.states[rows + 1]], axis=1)
        is_last = np.append(runs.times, 0)[rows + 2] == 0
        applies = np.column_stack([np.ones(len(rows)), runs.times[rows] == 0, is_last])
        starts = self.quantities.of(states[:, 0] - runs.states[0])
        sides = np.sign(starts - starts.cumsum(axis=0) / np.arange(1, len(rows) + 1)[:, None])
        return Entries(np.diff(runs.times)[rows], states, applies, sides, runs.times[rows])

    def drawer(self, other: Perturbation) -> Draw:
        sampler = StepSampler(other.model(self.model)) if other.channel else self.sampler

        def draw(entries: Entries, rivals: int, first_run: int, max_events: int) -> Floats:
            starts = np.tile(entries.states[:, 0], (rivals, 1))
            durations = np.tile(entries.durations * other.speed, rivals)
            ends = sampler.ends(starts, durations, first_run, max_events)
            return np.stack([starts, ends], axis=1).reshape(rivals, *entries.states.shape)

        return draw

    def values(self, states: Floats, entries: Entries) -> Floats:
        change = self.quantities.of(states[:, :, 1] - states[:, :, 0])
        kinds = [np.abs(change), np.abs(centred(change)), change * entries.sides]
        if change.shape[2] > 1:  # An error in the clock moves every species a little.
            kinds += [unit_scores(kind).sum(axis=2, keepdims=True) for kind in kinds]
        return np.concatenate(
            [change, np.maximum(change, 0), np.maximum(-change, 0), *kinds], axis=2
        )


class TimedStepContest(StepContest):
    """The same holds of a model that is not plain, if it has a timetable up to the horizon."""

    def __init__(self, model: Model, quantities: Quantities, horizon: float) -> None:
        super().__init__(model, quantities)
        self.horizon = horizon

    def drawer(self, other: Perturbation) -> Draw:
        timetable = Timetable.of(other.model(self.model), self.horizon)
        assert timetable

        def draw(entries: Entries, rivals: int, first_run: int, max_events: int) -> Floats:
            starts, since = (
                np.tile(entries.states[:, 0], (rivals, 1)),
                np.tile(entries.since, rivals),
            )
            until = since + np.tile(entries.durations, rivals)
            ends = timetable.ends(starts, since, until, first_run, max_events)
            return np.stack([starts, ends], axis=1).reshape(rivals, *entries.states.shape)

        return draw


class RunContest:
    """Steps that something hidden drives are not Markov, but a run is still like an exact run."""

    noun, circumstances = "run", ("runs",)

    def __init__(
        self,
        model: Model,
        quantities: Quantities,
        times: Floats,
        gauges: Gauges | None,
        random: np.random.Generator,
    ) -> None:
        self.model, self.quantities, self.length = model, quantities, len(times)
        tested = tested_points(len(times), 2 * len(quantities.names))
        pooled = np.linspace(0, len(times) - 1, min(len(times), MOST_POOLED_POINTS)).round()
        self.kept = np.union1d(pooled.astype(int), tested)
        self.times, self.points = times[self.kept], len(self.kept)
        self.tested = np.searchsorted(self.kept, tested)
        self.gauges, self.random = gauges and gauges.at(self.kept), random
        # A gauge is not read at time 0, so it is measured by its values at the later times.
        self.is_gauged = np.isin(quantities.first, gauges.columns if gauges else [])
        names = [
            (f"{name} (blurred for its rounding)", "value of")
            if is_gauged
            else (name, "change since the start in")
            for name, is_gauged in zip(quantities.names, self.is_gauged, strict=True)
        ]
        places = [(f"{name} {at(times[point])}", kind) for point in tested for name, kind in names]
        self.measures = [f"the {kind} {place}" for place, kind in places]
        self.measures += [f"the distance from its mean of {place}" for place, _ in places]
        self.measures += [f"the sum of the squared changes in {name}" for name, _ in names]
        self.measures += [f"the mean {kind} {name}" for name, kind in names]
        self.measures += [f"the variance over time of {name}" for name, _ in names]

    def entries(self, runs: Runs) -> Entries:
        states = runs.states.reshape(-1, self.length, runs.states.shape[1])[:, self.kept]
        if gauges := self.gauges:
            states[..., gauges.columns] = gauges.noisy(states[..., gauges.columns], self.random)
        ones = np.ones((len(states), 1))
        return Entries(ones[:, 0] * self.times[-1], states, ones, ones, 0 * ones[:, 0])

    def drawer(self, other: Perturbation) -> Draw:
        model, times = other.model(self.model), list(map(exact_time, self.times * other.speed))

        def draw(entries: Entries, rivals: int, first_run: int, max_events: int) -> Floats:
            runs = rivals * len(entries.states)
            block = sample_block(model, times, runs, 0, first_run=first_run, max_events=max_events)
            states = block.counts.astype(np.float64)
            states[:, 0] = model.initial  # A table need not show the executions at time 0.
            if gauges := self.gauges:
                values = variable_values(model, gauges.variables, self.times, block)
                states[..., gauges.columns] = gauges.noisy(values, self.random)
            return states.reshape(rivals, *entries.states.shape)

        return draw

    def values(self, states: Floats, _: Entries) -> Floats:
        paths = self.quantities.of(states - states[:, :, :1])
        tested = paths[:, :, self.tested].reshape(*paths.shape[:2], -1)
        squares = (np.diff(paths, axis=2) ** 2).sum(axis=2)
        kinds = [tested, np.abs(centred(tested)), squares, paths.mean(axis=2), paths.var(axis=2)]
        if self.gauges:
            later = paths[:, :, 1:, self.is_gauged]
            sums = (np.diff(later, axis=2) ** 2).sum(axis=2), later.mean(axis=2), later.var(axis=2)
            for kind, values in zip(kinds[2:], sums, strict=True):
                kind[..., self.is_gauged] = values
        return np.concatenate(kinds, axis=2)
