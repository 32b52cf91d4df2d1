"""The judge of samples, for a model that is not plain. [checks INT-6, INT-7]

A right simulator has two freedoms: what a sample at the very time of an execution shows, and the
order of executions that have no priority. Samples fail only if they fail under each reading, so
trying several adds no false alarm. [implements KIT-2, KIT-4]
"""

import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import chain, combinations
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

import numpy as np

from ssaref.array_types import Flags, Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.alpha import Share, significant, weakened
from ssaref.conformance.judges.interventions.close_calls import close_call
from ssaref.conformance.judges.interventions.lateness import LatenessJudge
from ssaref.conformance.judges.interventions.pilots import pilot_steps, unexecuted
from ssaref.conformance.judges.interventions.sample_naming import name_samples
from ssaref.conformance.judges.interventions.sides import fitted_sides, neither_side
from ssaref.conformance.judges.interventions.snapshots import (
    ABOVE_ALL,
    Settler,
    commute,
    executions_text,
    ranked,
)
from ssaref.conformance.judges.samples.master_oracle import MasterOracle
from ssaref.conformance.judges.samples.oracle import exact_time, time_text
from ssaref.conformance.judges.samples.rounding import Slack
from ssaref.conformance.judges.samples.sample_judge import SampleJudge, may_be_solvable
from ssaref.conformance.judges.states import state_text
from ssaref.conformance.judges.statistics.evidence import Signal
from ssaref.conformance.results import Sensitivity
from ssaref.conformance.symptoms import Position, Symptom
from ssaref.core.errors import LimitError, SsarefError
from ssaref.core.model import Model
from ssaref.core.path import Execution
from ssaref.fast.sampling import sample_block
from ssaref.formats.wording import counted

# A grid time is moved by this share, to one side of any instant that only rounding parts it from.
_NUDGE = 1e-9
_PILOTS, _PILOT_STEPS = 8, 3000
_ORDER_RUNS, _ORDER_EVENTS = 1000, 10**5
_NAMING_NUMBERS = 2**20
_FIRST_TIES = 3
_OPEN_ORDER = (
    "executions that are due at once have no priority, and another order could explain that"
)
_TIES = (
    "rounding may put each sample at the very time of an execution on either side of it, and no "
    "other sample shows a fault. Sample at other times, and leave those out"
)


class _Reading(NamedTuple):
    judge: SampleJudge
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
        self._others: dict[tuple[bool, bytes], SampleJudge] = {}
        self._fitted: dict[bool, Flags] = {}
        self._may_be_ties = False  # whether they could explain the last symptoms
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
        is_rest_right = cache(partial(self._is_rest_right, share, slack))
        for judge, tie in self._readings(is_rest_right):
            if judge.symptoms(share, slack):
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
        self._may_be_ties = is_rest_right(self._whole)
        if self._may_be_ties and (signal := self._neither_side):
            # It takes the share of α that the master equation's test of steps has in a plain model.
            signal = weakened(signal, partial(self._despite, slack)) if slack else signal
            if firm := significant([signal], "samples", share.split(1 + bool(self.gauges))):
                found, self._may_be_ties = firm, False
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
        if self._may_be_ties and (self._is_rounded or not self._is_tie[1:].all()):
            return _TIES
        return _OPEN_ORDER if self._other_order else ""

    def _readings(self, is_rest_right: Callable[[Model], bool]) -> Iterator[_Reading]:
        """Every reading but the first. A mix of sides is fitted only if it may help."""
        is_tie = self._is_tie

        def choices(model: Model) -> Iterator[Flags]:
            if model is not self._whole or (self._sides[0] != self.times).any():
                yield np.zeros_like(is_tie)
            if is_tie.any():
                yield is_tie
            if is_tie.sum() > 1 and self._is_ordered and is_rest_right(model):
                with suppress(SsarefError):  # Exact runs may take too long.
                    yield self._fitted_sides(model)

        for model in filter(None, (self._whole, self._other_order)):
            for is_before in choices(model):
                times = np.where(is_before, self._sides[1], self._sides[0])
                if (np.diff(times) > 0).all():
                    tie = next(iter(self._instants[is_before].tolist()), None)
                    yield _Reading(self._judge(model, times, tie is not None), tie)

    def _fitted_sides(self, model: Model) -> Flags:
        if (key := model is self._whole) not in self._fitted:
            self._fitted[key] = fitted_sides(model, self._sides, next(self._stored()), self._unread)
        return self._fitted[key]

    def _judge(self, model: Model, times: Floats, may_be_late: bool) -> SampleJudge:
        """Of the times that are not NaN. Each is made once, when it is first needed."""
        if (key := (model is self._whole, times.tobytes())) not in self._others:
            kept, kind = ~np.isnan(times), LatenessJudge if may_be_late else SampleJudge
            options = {**self._options, "gauges": self.gauges and self.gauges.at(kept)}
            self._others[key] = kind(model, times[kept], self._seed, **options)
            for samples in self._stored():
                self._others[key].add(samples[:, kept])
        return self._others[key]

    def _is_rest_right(self, share: Share, slack: Slack | None, model: Model) -> bool:
        """Whether some samples meet an execution, and any others show no fault."""
        kept = ~self._is_tie
        if kept.all() or kept.sum() < 2:
            return not kept.all()
        part = slack and Slack(slack.times[kept], slack.times[kept][1:] + slack.times[kept][:-1])
        judge = self._judge(model, np.where(kept, self._sides[0], np.nan), True)
        return not judge.symptoms(share, part)

    @cached_property
    def _neither_side(self) -> Signal | None:
        """Among several executions at one time, a sample may show a state on neither side."""
        kept = self._is_tie.copy()
        for times in self._execution_times:
            listed = np.array(times, np.float64)
            first = np.searchsorted(listed, self._sides[1] - self._reach)
            last = np.searchsorted(listed, self._sides[0] + self._reach)
            kept &= last - first < 2
        if not (kept.any() and self._is_ordered and may_be_solvable(self.model)):
            return None
        if not isinstance(self.oracle, MasterOracle):  # The law at the first few may be in reach.
            kept[np.flatnonzero(kept)[_FIRST_TIES:]] = False
        kept[0] = True
        with suppress(LimitError):
            batches = (each[:, kept] for each in self._stored())
            return neither_side(self.model, self._sides[:, kept], self.hidden, batches)
        return None

    @cached_property
    def _execution_times(self) -> list[list[Fraction]]:
        """The rational ones after 0, on each of some exact paths. The first path has no events."""
        paths = [pilot_steps(replace(self.model, channels=()), 0, self._end, 10 * _PILOT_STEPS)]
        paths += (pilot_steps(self.model, n, self._end, _PILOT_STEPS) for n in range(1, _PILOTS))
        times = ((step.time for step in p if isinstance(step.outcome, Execution)) for p in paths)
        return [[t.fraction() for t in each if t.is_rational and t.fraction()] for each in times]

    @property
    def _is_rounded(self) -> bool:
        return any(time.denominator.bit_count() > 1 for time in chain(*self._execution_times))

    @property
    def _reach(self) -> Floats:
        return self._unsure + _NUDGE * self._grid

    @cached_property
    def _instants(self) -> Floats:
        """For each grid time, the time of an execution that it cannot be told from, or NaN."""
        listed = np.array([*sorted(map(float, set(chain(*self._execution_times)))), np.inf])
        nearest = listed[np.searchsorted(listed, self._grid - self._reach)]
        is_near = (nearest <= self._grid + self._reach) & (self._grid > 0)
        return np.where(is_near, nearest, np.nan)

    @property
    def _is_tie(self) -> Flags:
        return ~np.isnan(self._instants)

    @cached_property
    def _sides(self) -> Floats:
        """The grid just after its executions, and just before them. Other times stay put."""
        after = np.fmax(self._grid, self._instants) * (1 + _NUDGE)
        before = np.fmin(self._grid, self._instants) * (1 - _NUDGE)
        return np.array([after, np.where(self._is_tie, before, after)])

    @property
    def _is_ordered(self) -> bool:
        """Whether the times rise, whichever side each is on."""
        return bool((self._sides[1, 1:] > self._sides[0, :-1]).all())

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
        notes = SampleJudge.not_tested(self._passed or self)
        numbers, paths = unexecuted(self.model, self.runs, self._end)
        if numbers and paths:
            notes.append(
                f"{executions_text(self.model, numbers)}, since none changes anything on "
                f"{counted(paths, 'exact path')} up to the last time. Sample at later times too."
            )
        return notes
