"""The judge of samples, for a model that is not plain. [checks INT-6, INT-7]

A right simulator has two freedoms: what a sample at the very time of an execution shows, and the
order of executions that have no priority. Samples fail only if they fail under each reading, so
trying several adds no false alarm. [implements KIT-2, KIT-4]
"""

import weakref
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain, combinations
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

import numpy as np

from ssaref.array_types import Flags, Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.alpha import Share
from ssaref.conformance.judges.interventions.close_calls import close_call
from ssaref.conformance.judges.interventions.lateness import LatenessJudge
from ssaref.conformance.judges.interventions.pilots import pilot_steps
from ssaref.conformance.judges.interventions.sample_naming import name_samples
from ssaref.conformance.judges.interventions.snapshots import ABOVE_ALL, Settler, commute, ranked
from ssaref.conformance.judges.samples.oracle import exact_time, time_text
from ssaref.conformance.judges.samples.rounding import Slack
from ssaref.conformance.judges.samples.sample_judge import SampleJudge
from ssaref.conformance.judges.states import state_text
from ssaref.conformance.results import Sensitivity
from ssaref.conformance.symptoms import Position, Symptom
from ssaref.core.errors import LimitError, SsarefError
from ssaref.core.model import Model
from ssaref.core.path import Execution
from ssaref.fast.sampling import sample_block

# A grid time is moved by this share, to one side of any instant that only rounding parts it from.
_NUDGE = 1e-9
_PILOTS, _PILOT_STEPS = 8, 3000
_ORDER_RUNS, _ORDER_EVENTS = 1000, 10**5
_NAMING_NUMBERS = 2**20
_OPEN_ORDER = (
    "executions that are due at once have no priority, and another order could explain that"
)
_ALL_TIES = (
    "every sample is at the very time of an execution, and rounding may put each on either side. "
    "Sample at other times too"
)


class _Reading(NamedTuple):
    judge: SampleJudge
    kept: Flags  # of the times
    tie: float | None  # a time at which the state before the executions is taken to be shown


class IntervenedJudge(SampleJudge):
    """`unsure` bounds the rounding of each time."""

    def __init__(
        self,
        model: Model,
        times: Floats,
        seed: int,
        unsure: Floats | None = None,
        **options: Any,
    ) -> None:
        super().__init__(model, times * (1 + _NUDGE), seed, **options)
        self._whole, self._grid, self._seed, self._options = model, times, seed, options
        self._unsure = 0 * times if unsure is None else unsure
        self._end = float(times[-1] * (1 + 2 * _NUDGE) + self._unsure[-1])
        self._batches, self._file = 0, SpooledTemporaryFile(2**26)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._others: dict[tuple[bool, int], _Reading] = {}
        self._passed: SampleJudge | None = None

    def add(self, samples: Floats) -> None:
        samples = np.array(samples, dtype=np.float64)
        if self.illegal or not self._starts_rightly(samples[:, 0]):
            return
        samples[:, 0] = self.model.initial
        np.save(self._file, samples)
        self._batches += 1
        super().add(samples)

    def _starts_rightly(self, states: Floats) -> bool:
        """A row at time 0 may come before, among or after the executions then. [checks INT-3]"""
        ends, is_unread = Settler(self._whole).at_start(), self._unread
        passed = np.array([state for end in ends for state in end.trail], np.float64)
        is_known = np.array([np.isin(*pair) for pair in zip(states.T, passed.T, strict=True)]).T
        for run in np.flatnonzero(~(is_known | is_unread).all(axis=1))[:1].tolist():
            hidden = np.flatnonzero(is_unread).tolist()
            expected, seen = (state_text(self.model, x, hidden) for x in (passed[-1], states[run]))
            self.illegal = Symptom(
                causes.INITIAL_VALUE if self._fires_early(states[run]) else causes.START,
                "the state at t = 0",
                expected,
                seen,
                measure=f'reply["samples"][{run}][0]',
                position=Position(run),
            )
        return not self.illegal

    def _fires_early(self, state: Floats) -> bool:
        """Whether a first row shows executions that the triggers' initial values rule out."""
        eager = tuple(replace(each, was_true=False) for each in self._whole.interventions)
        with suppress(SsarefError):
            ends = Settler(replace(self._whole, interventions=eager)).at_start()
            return any(((end.now.state == state) | self._unread).all() for end in ends)
        return False

    @cached_property
    def _unread(self) -> Flags:
        """The columns that do not hold counts from the table."""
        columns, observed = np.arange(len(self.model.species)), self._options.get("observed")
        is_counted = np.isin(columns, columns if observed is None else list(observed))
        return ~is_counted | np.isin(columns, self.gauges.columns if self.gauges else [])

    def _stored(self) -> Iterator[Floats]:
        self._file.seek(0)
        return (np.load(self._file) for _ in range(self._batches))

    def symptoms(self, share: Share, slack: Slack | None = None) -> list[Symptom]:
        found = super().symptoms(share, slack)
        if not found or self.illegal:
            return found
        for judge, kept, tie in self._readings():
            part = slack and Slack(
                slack.times[kept], slack.times[kept][1:] + slack.times[kept][:-1]
            )
            if judge.symptoms(share, part):
                continue
            if slack:
                return []
            self._passed = judge
            if tie is None:
                return []
            subject = f"the state at t = {time_text(tie)}"
            texts = "that after the executions then", "that before them"
            return [
                replace(
                    found[0],
                    cause=causes.BEFORE_INSTANT,
                    chart=None,
                    p_value=None,
                    subject=subject,
                    expected=texts[0],
                    observed=texts[1],
                )
            ]
        if found[0].cause in (causes.STATE_LAW, causes.MEMORY):
            samples = next(self._stored())
            samples = samples[: max(_NAMING_NUMBERS // samples[0].size, 1)].copy()
            samples[..., self._unread] = np.nan
            found[0] = replace(
                found[0], naming=partial(name_samples, self.model, self._grid, samples)
            )
        return found

    def excuse(self) -> str:
        tables = (each.reshape(-1, each.shape[2]) for each in self._stored())
        if (words := close_call(self.model, self._end, tables)) or self.illegal:
            return words
        is_rounded = any(time.denominator.bit_count() > 1 for time in self._execution_times)
        if is_rounded and not np.isnan(self._instants[1:]).any():
            return _ALL_TIES
        return _OPEN_ORDER if self._other_order else ""

    def _readings(self) -> Iterator[_Reading]:
        """Every reading but the first. Each is judged once, when it is first needed."""
        grid, instants = self._grid, self._instants
        is_tie = ~np.isnan(instants)
        after = np.fmax(grid, instants) * (1 + _NUDGE)
        before = np.fmin(grid, instants) * (1 - _NUDGE)
        first = float(instants[is_tie][0]) if is_tie.any() else None
        everything = np.ones(len(grid), bool)
        sides: list[tuple[Floats, Flags, float | None]] = [(after, everything, None)]
        if is_tie.any():
            sides += [(before, everything, first), (after, ~is_tie, first)]
        for model in filter(None, (self._whole, self._other_order)):
            for side, (times, kept, tie) in enumerate(sides):
                is_first = (
                    model is self._whole and np.array_equal(times, grid * (1 + _NUDGE)) and not side
                )
                if is_first or kept.sum() < 2 or (np.diff(times[kept]) <= 0).any():
                    continue
                if (key := (model is self._whole, side)) not in self._others:
                    options = {**self._options, "gauges": self.gauges and self.gauges.at(kept)}
                    kind = SampleJudge if tie is None else LatenessJudge
                    judge = kind(model, times[kept], self._seed, **options)
                    for samples in self._stored():
                        judge.add(samples[:, kept])
                    self._others[key] = _Reading(judge, kept, tie)
                yield self._others[key]

    @cached_property
    def _execution_times(self) -> set[Fraction]:
        """The rational ones on some exact paths, one of which has no events."""
        paths = [pilot_steps(replace(self.model, channels=()), 0, self._end, 10 * _PILOT_STEPS)]
        paths += (pilot_steps(self.model, n, self._end, _PILOT_STEPS) for n in range(1, _PILOTS))
        times = (step.time for step in chain(*paths) if isinstance(step.outcome, Execution))
        return {time.fraction() for time in times if time.is_rational} - {0}

    @cached_property
    def _instants(self) -> Floats:
        """For each grid time, the time of an execution that it cannot be told from, or NaN."""
        listed = np.array([*sorted(map(float, self._execution_times)), np.inf])
        reach = self._unsure + _NUDGE * self._grid
        nearest = listed[np.searchsorted(listed, self._grid - reach)]
        return np.where(nearest <= self._grid + reach, nearest, np.nan)

    @cached_property
    def _other_order(self) -> Model | None:
        """The model with the opposite order where that is open, if the same draws then differ."""
        model = self._whole
        numbers = range(1, len(model.interventions) + 1)
        is_open = [each.priority is None for each in model.interventions]
        pairs = (p for p in combinations(numbers, 2) if is_open[p[0] - 1] or is_open[p[1] - 1])
        if all(commute(model, pair) for pair in pairs):
            return None
        times, left = list(map(exact_time, self._grid * (1 + _NUDGE))), _ORDER_EVENTS
        others = [ranked(model, [ABOVE_ALL + sign * n for n in numbers]) for sign in (1, -1)]
        size, start = 1, 0
        with suppress(LimitError):
            while start < min(self.runs, _ORDER_RUNS):
                ours = sample_block(model, times, size, 0, first_run=start, max_events=10 * left)
                for other in others:
                    theirs = sample_block(other, times, size, 0, first_run=start)
                    if not np.array_equal(ours.counts, theirs.counts):
                        return other
                if (left := left - 3 * int(ours.events.sum())) < 3 * ours.events.sum():
                    break
                start, size = start + size, 2 * size
        return None

    def sensitivity(self, share: Share, blur: float = 0.0) -> Sensitivity:
        return SampleJudge.sensitivity(self._passed or self, share, blur)

    def not_tested(self) -> list[str]:
        return SampleJudge.not_tested(self._passed or self)
