"""The judge of states sampled on a grid."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import numpy as np

from ssaref.analysis.structure import any_in_row, constant_rate_part
from ssaref.array_types import Flags, Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.alpha import Share, significant
from ssaref.conformance.judges.samples.master_oracle import MasterOracle
from ssaref.conformance.judges.samples.oracle import Oracle
from ssaref.conformance.judges.samples.poisson_oracle import PoissonOracle, find_counters
from ssaref.conformance.judges.samples.sample_legality import SampleLegality
from ssaref.conformance.judges.states import IllegalError
from ssaref.conformance.judges.statistics.event_counts import EventCounts, count_sensitivity
from ssaref.conformance.judges.statistics.evidence import Signal
from ssaref.conformance.judges.statistics.independence import (
    MOST_KEPT,
    Fingerprints,
    fingerprints,
    lag_signal,
    repeat_signal,
)
from ssaref.conformance.randomness import kit_generator
from ssaref.conformance.results import Sensitivity
from ssaref.conformance.symptoms import Symptom
from ssaref.core.errors import LimitError
from ssaref.core.model import Model, State

MAX_LAW_WORK = 2 * 10**9


class SampleJudge:
    """Give it runs in any number of batches, then ask for its symptoms.

    `times` rise from 0. The seed breaks ties between ranks at random. `settled` is a state at
    which the rates stop changing; if it is given, only the grid steps after that are judged.
    """

    def __init__(
        self, model: Model, times: Sequence[Fraction], seed: int, settled: State | None = None
    ) -> None:
        self.model, self.times, self.seed, self.settled = model, times, seed, settled
        self.random = kit_generator(seed)
        self.live = constant_rate_part(model, model.initial)
        self.legality = SampleLegality(self.live or model, times)
        self.illegal: Symptom | None = None
        self.runs, self.bias = 0, 0.0
        self.tosses: list[Floats] = []
        self.first_tosses: list[Floats] = []
        self.whole_runs: list[tuple[Fingerprints, Floats, Flags]] = []

    @cached_property
    def oracle(self) -> Oracle:
        model, times = self.model, self.times
        if self.settled or (self.live and find_counters(model, model.initial)[1]):
            return PoissonOracle(model, times, self.settled or model.initial)
        try:
            return MasterOracle(model, times, MAX_LAW_WORK)
        except LimitError:
            return self._ranks()

    @cached_property
    def second_oracle(self) -> Oracle | None:
        """Rank tests, if the first oracle skips most grid steps.

        Near a steady state, only the steps reveal the rates, so they must be tested somehow.
        """
        if isinstance(self.oracle, MasterOracle) and self.oracle.misses_most_steps:
            with suppress(LimitError):
                return self._ranks()
        return None

    def _ranks(self) -> Oracle:
        from ssaref.conformance.judges.samples.rank_oracle import RankOracle

        return RankOracle(self.model, self.times, self.seed)

    def add(self, samples: Floats) -> None:
        """Add counts by run, time and species. A symptom numbers the runs within this batch."""
        if self.illegal or not len(samples):
            return
        samples = np.asarray(samples, dtype=np.float64)
        try:
            self.legality.require(samples)
        except IllegalError as error:
            self.illegal = error.symptom
            return
        tosses, self.bias, logs = self.oracle.add(samples, self.random)
        if self.second_oracle:
            self.second_oracle.add(samples, self.random)
        if self.runs * tosses.shape[1] < MOST_KEPT:
            self.tosses.append(tosses)
        if self.runs < MOST_KEPT and tosses.size:
            self.first_tosses.append(tosses[:, 0].copy())
            has_moved = any_in_row((samples != samples[:, :1]).reshape(len(samples), -1))
            hashes = fingerprints(samples.reshape(len(samples), -1))
            self.whole_runs.append((hashes, logs, has_moved))
        self.runs += len(samples)

    def symptoms(self, share: Share) -> list[Symptom]:
        """What is wrong, strongest first."""
        if self.illegal:
            return [self.illegal]
        if not self.whole_runs:
            return []
        signals = [*self.oracle.signals(), *self._independence()]
        signals += self.second_oracle.signals() if self.second_oracle else []
        return significant(signals, "samples", share)

    def _independence(self) -> list[Signal]:
        """Test independence between runs, and between the steps of a run. [checks RAND-6, LAW-3]"""
        width = self.tosses[0].shape[1]

        def describe(lag: int) -> Symptom:
            runs_apart = round(lag / width)
            between = f"runs {runs_apart:,} apart" if runs_apart else "two changes in one run"
            cause = causes.SHARED_RUNS if runs_apart else causes.MEMORY
            return Symptom(cause, f"how often {between} are both low or both high", "0.5")

        runs = 'runs := [str(run) for run in reply["samples"] if run != run[:1] * len(run)]'
        measure = f"len({runs}) - len(set(runs))"
        everything = np.concatenate(self.tosses).ravel()[:MOST_KEPT]
        firsts = np.concatenate(self.first_tosses)[:MOST_KEPT]
        hashes, logs, has_moved = map(np.concatenate, zip(*self.whole_runs, strict=True))
        return [
            lag_signal(everything, describe, self.bias),
            lag_signal(firsts, lambda lag: describe(lag * width), self.bias),
            repeat_signal(hashes, logs, has_moved, measure),
        ]

    def event_counts(self) -> EventCounts:
        """Samples reveal the numbers of events only where the rates are constant."""
        oracle = self.oracle
        return oracle.event_counts() if isinstance(oracle, PoissonOracle) else EventCounts()

    def sensitivity(self, share: Share) -> Sensitivity:
        """The errors in the clock, and in any one channel, that these samples rule out."""
        if isinstance(self.oracle, MasterOracle):
            return Sensitivity("samples", self.oracle.excluded_clock_error(share), None)
        return count_sensitivity("samples", self.event_counts().table, share.level)
