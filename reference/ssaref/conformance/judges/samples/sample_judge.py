"""The judge of sampled states."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, partial
from math import ceil, comb
from typing import TYPE_CHECKING

import numpy as np

from ssaref.analysis.structure import any_in_row, constant_rate_part
from ssaref.array_types import Floats
from ssaref.conformance.cases.case import is_slow_to_load
from ssaref.conformance.judges.alpha import Share, rejects_any, significant, weakened
from ssaref.conformance.judges.samples.hidden_species import visible_part
from ssaref.conformance.judges.samples.leaps import LeapTest
from ssaref.conformance.judges.samples.master_oracle import MasterOracle
from ssaref.conformance.judges.samples.oracle import Runs, RunTraits, moving_species
from ssaref.conformance.judges.samples.perturbations import Perturbation, ruled_out
from ssaref.conformance.judges.samples.poisson_oracle import PoissonOracle, find_counters
from ssaref.conformance.judges.samples.rounding import (
    Slack,
    despite_rounding,
    exact_runs,
    mean_step_events,
    step_events,
)
from ssaref.conformance.judges.samples.sample_independence import SampleIndependence
from ssaref.conformance.judges.samples.sample_legality import SampleLegality
from ssaref.conformance.judges.states import EXACT_COUNTS, IllegalError
from ssaref.conformance.judges.statistics.event_counts import EventCounts
from ssaref.conformance.judges.statistics.evidence import Signal
from ssaref.conformance.randomness import kit_generator
from ssaref.conformance.results import Sensitivity
from ssaref.conformance.symptoms import Symptom
from ssaref.core.errors import IllPosedError, LimitError
from ssaref.core.model import Model, State

if TYPE_CHECKING:
    from ssaref.conformance.judges.samples.gauges import Gauges
    from ssaref.conformance.judges.samples.rival_oracle import RivalOracle

MAX_LAW_WORK = 2 * 10**9
_LAW_WORK_PER_RUN = 5 * 10**7  # The law at a time says little about a few runs.
_FEW_SPECIES, _MOST_SOLVED_SPECIES, _MOST_SOLVED_STATES = 12, 100, 10**5
_SPARED_VISITS = 0.01
_FEW_TIMES = 5
_KEPT_NUMBERS = 2**18
_PEAK = 4  # allows for a rate above its mean in a step, and for the executions that events cause
_MOVES_NEEDED = 300  # steps with a change, to rule out a doubling


def may_be_solvable(model: Model) -> bool:
    """Trying the master equation takes seconds, so do not where it is clearly too large."""
    counts = [abs(model.initial[index]) for index in moving_species(model)]
    arrangements = comb(len(counts) + min(sum(counts), 100), len(counts))
    is_crowded = len(counts) > _FEW_SPECIES and arrangements > _MOST_SOLVED_STATES
    return len(counts) <= _MOST_SOLVED_SPECIES and not (is_crowded or is_slow_to_load(model))


class SampleJudge:
    """Give it runs in any number of batches, then ask for its symptoms.

    `times` rise from 0. If the runs have times of their own, it is None and they come through
    `add_runs`. The seed decides the judge's random choices. `settled` is a state at which the rates
    stop changing; if it is given, only the grid steps after that are judged. Species that are not
    `observed` hold their initial counts. `planned_runs`, if known, sizes the work to suit.
    With `gauges`, some columns hold variables and not counts.
    """

    def __init__(
        self,
        model: Model,
        times: Sequence[Fraction] | Floats | None,
        seed: int,
        settled: State | None = None,
        observed: Collection[int] | None = None,
        planned_runs: int | None = None,
        gauges: "Gauges | None" = None,
    ) -> None:
        amounts = (amount for channel in model.channels for _, amount in channel.change)
        if max(map(abs, [*model.initial, *amounts]), default=0) >= EXACT_COUNTS:
            raise LimitError(f"{model.source}: counts of 2^53 or more cannot be judged")
        self.gauges, read = gauges, gauges.species(model) if gauges else ()
        self.model, self.hidden = (
            (model, []) if observed is None else visible_part(model, observed, read)
        )
        self.times = None if times is None else np.asarray(times, np.float64)
        self.settled, self.planned_runs, self.random = settled, planned_runs, kit_generator(seed)
        self.live = constant_rate_part(self.model, model.initial)
        self.legality = SampleLegality(self.live or self.model, self.hidden)
        self.leaps = LeapTest(self.model, bool(self.hidden)) if model.is_plain else None
        self.illegal: Symptom | None = None
        self.independence = SampleIndependence()
        self.runs, self.steps, self.horizon = 0, 0, 0.0
        self.first_runs: Runs | None = None

    @cached_property
    def oracle(self) -> PoissonOracle | MasterOracle | None:
        """The law itself, where it can be had."""
        model, times, runs = self.model, self.times, self.planned_runs
        if times is None or (self.gauges and set(moving_species(model)) <= set(self.hidden)):
            return None
        is_steady = self.live and not self.hidden and find_counters(model, model.initial)[1]
        if self.settled or is_steady:
            return PoissonOracle(model, times, self.settled or model.initial)
        if may_be_solvable(model):
            work = min(MAX_LAW_WORK, runs * _LAW_WORK_PER_RUN) if runs else MAX_LAW_WORK
            spared = _SPARED_VISITS / (runs * len(times) if runs else 1)
            with suppress(LimitError):
                return MasterOracle(model, times, self.hidden, work, spared)
        return None

    @cached_property
    def rivals(self) -> "RivalOracle | None":
        """Near a steady state only the steps show the rates, so they must not go untested."""
        oracle = self.oracle
        is_enough = isinstance(oracle, PoissonOracle) or (oracle and oracle.tests_steps)
        if oracle and not self.model.is_plain:
            from ssaref.conformance.judges.interventions.timetables import Timetable

            # Rivals add little to the law at each time, unless they are for each of many steps.
            assert self.times is not None
            is_long = len(self.times) > _FEW_TIMES and not self.hidden
            is_enough = not (is_long and Timetable.of(self.model, self.times[-1]))
        return None if is_enough and not self.gauges else self._new_rivals()

    def _new_rivals(self) -> "RivalOracle":
        from ssaref.conformance.judges.samples.rival_oracle import RivalOracle  # It needs Numba.

        times = np.array([0, self.horizon]) if self.times is None else self.times
        return RivalOracle(self.model, times, self.hidden, self.random, self.gauges)

    def add(self, samples: Floats) -> None:
        """Counts by run, then time, then species. A symptom numbers the runs as in this batch."""
        assert self.times is not None
        samples = np.asarray(samples, dtype=np.float64)
        runs = Runs(samples.reshape(-1, samples.shape[2]), np.tile(self.times, len(samples)))
        if self.gauges:
            samples = samples.copy()
            samples[..., self.gauges.columns] = 0
        if not len(samples) or not self._admit(
            Runs(samples.reshape(runs.states.shape), runs.times)
        ):
            return
        traits = self.oracle.add(samples, self.random) if self.oracle else None
        if self.rivals:
            tosses = self.rivals.add(runs).reshape(len(samples), -1)
            logs = traits.log_probability if traits else np.zeros(len(samples))
            traits = RunTraits(tosses, 2.0**-40, logs)
        assert traits
        self.independence.add(samples, traits)

    def add_runs(self, runs: Runs) -> None:
        """Runs with times of their own, which only the tests of steps can judge."""
        if runs.times.any() and self._admit(runs) and self.rivals:
            self.independence.add_tosses(self.rivals.add(runs))

    def _admit(self, runs: Runs) -> bool:
        if self.illegal:
            return False
        try:
            self.legality.require(runs)
        except IllegalError as error:
            self.illegal = error.symptom
            return False
        if self.leaps:
            self.leaps.add(runs)
        count = int(np.sum(runs.times == 0))
        self.runs, self.steps = self.runs + count, self.steps + len(runs.times) - count
        self.horizon = max(self.horizon, float(runs.times.max()))
        if self.first_runs is None:
            self.first_runs = runs
        elif self.first_runs.states.size + runs.states.size <= _KEPT_NUMBERS:
            self.first_runs = Runs(*map(np.concatenate, zip(self.first_runs, runs, strict=True)))
        return True

    def symptoms(self, share: Share, slack: Slack | None = None) -> list[Symptom]:
        """What is wrong, strongest first.

        Given `slack`, only what neither that nor the rounding of the rates can explain.
        """
        if self.illegal:
            return [self.illegal]
        if not self.runs:
            return []
        signals, times = self._signals, self.times
        if slack:
            signals = [weakened(each, partial(self._despite, slack)) for each in signals]

        def slack_between(since: float, until: float) -> float:
            if slack is None or times is None:
                return 0.0
            start, end = np.searchsorted(times, [since, until])
            return float(slack.steps[start] if start else slack.times[end])

        leaps = [self.leaps.signal(share.level, slack_between)] if self.leaps else []
        found = significant([*signals, *leaps], "samples", share.split(1 + bool(self.gauges)))
        halt = self.rivals and self.rivals.halt
        if isinstance(halt, IllPosedError) and not found and slack is None:
            raise halt
        return found

    def excuse(self) -> str:
        """Why its faults give no verdict, or else "". Only a model that is not plain has one."""
        return ""

    @cached_property
    def _signals(self) -> list[Signal]:
        oracles = filter(None, (self.oracle, self.rivals))
        of_the_law = [signal for each in oracles for signal in each.signals()]
        return [*of_the_law, *self.independence.signals(self.runs)]

    def _despite(self, slack: Slack, signal: Signal) -> Signal:
        """Only the spans of time that a signal rests on can explain it."""
        events, times, point = self._events, self.times, signal.point
        if times is None:
            errors = np.zeros(1)
        elif not self.model.is_plain:
            # Instants keep their times, so only the events near each grid time are in doubt.
            paces = events / np.diff(times)
            near = np.maximum(paces, np.append(paces[1:], 0)) * slack.times[1:]
            doubtful = _PEAK * (near.sum() if point is None else near[point - 1])
            events, errors = np.array([events.sum(), doubtful]), np.array([0.0, 1.0])
        elif point is None:
            errors = slack.steps / np.diff(times)
        else:
            events, errors = np.array([events[:point].sum()]), slack.times[[point]] / times[point]
        return despite_rounding(signal, events, errors)

    @cached_property
    def _events(self) -> Floats:
        """About how many events all the runs have in each step of the grid, or else in all."""
        assert self.first_runs
        runs, times = self.first_runs, self.times
        if times is not None and not self.model.is_plain:
            return mean_step_events(self.model, times) * self.runs
        if self.hidden and times is not None:  # The table does not show the rates.
            runs = exact_runs(self.model, times)
        events = step_events(self.model, runs) * self.runs / np.sum(runs.times == 0)
        if times is None:
            return np.array([events.sum()])
        return np.asarray(events.reshape(-1, len(times)).sum(axis=0)[1:])

    def event_counts(self) -> EventCounts:
        """Samples reveal the numbers of events only where the rates are constant."""
        oracle = self.oracle
        return oracle.event_counts() if isinstance(oracle, PoissonOracle) else EventCounts()

    def sensitivity(self, share: Share, blur: float = 0.0) -> Sensitivity:
        """The errors in the clock, and in any one channel, that these samples rule out.

        `blur` is the relative error that the rounding of the times may hide.
        """
        channels = [n for n, each in enumerate(self.model.channels, start=1) if each.change]
        keeps_times = bool(self.gauges) or not self.model.is_plain

        def rejects(other: Perturbation) -> bool:
            evidence = self._evidence(other._replace(keeps_times=keeps_times))
            return rejects_any(evidence, 2 + 2 * bool(self.gauges), share)

        return ruled_out(self.model, channels, rejects, blur)

    def _evidence(self, other: Perturbation) -> Iterator[tuple[float, int]]:
        """Evidence against a perturbed model, with the size of its family, cheapest first."""
        exact = self.oracle.evidence_against(other) if self.oracle else []
        yield from ((evidence, len(exact)) for evidence in exact)
        is_out_of_reach = not exact and isinstance(self.oracle, MasterOracle)
        if rivals := self.rivals or (self._late_rivals if is_out_of_reach else None):
            tests = rivals.standings.tests
            yield from ((evidence, tests) for evidence in rivals.evidence_against(other))

    @cached_property
    def _late_rivals(self) -> "RivalOracle":
        """For perturbed models whose master equation would take too long."""
        assert self.first_runs
        rivals = self._new_rivals()
        rivals.keep(self.first_runs)
        rivals.entries = self.steps
        return rivals

    def not_tested(self) -> list[str]:
        """Whatever a limit has left out."""
        rivals = self.rivals or vars(self).get("_late_rivals")  # only if they were needed
        notes = rivals.not_tested() if rivals else []
        steps = self.oracle.increments if isinstance(self.oracle, MasterOracle) else None
        if steps and steps.left_out and not self.rivals:
            notes.append(
                f"The law of {steps.left_out:,} of {self.steps:,} steps, from rare states."
            )
        return notes + self.independence.not_tested()

    def advice(self) -> str:
        """Roughly what would rule out a doubling, for samples that do not."""
        assert self.first_runs
        if self.rivals and self.rivals.is_too_costly:
            return "exact runs take too long to simulate, so sample at shorter steps or horizons"
        states, times = self.first_runs
        has_moved = any_in_row(states[1:] != states[:-1]) & (times[1:] > 0)
        moves = has_moved.sum() * self.steps / np.sum(times > 0)
        if self.hidden or self.gauges or not self.model.is_plain:
            fewer = ", or fewer with every species" * bool(self.hidden)
            return f"about {max(50, 4 * self.runs):,} runs would do{fewer}"
        factor = max(4, ceil(_MOVES_NEEDED / max(moves, 1)))
        return f"about {factor:,} times as many runs would do, at times while the counts change"
