"""The law by example: each step, or each run, is compared with fresh exact ones. [checks LAW-4]

This needs no master equation and no even grid. How many rivals an observation gets, and whether it
gets any, depends on the times and on a pilot run, and never on the counts that were observed.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from math import sqrt

import numpy as np

from ssaref.array_types import Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.interventions.timetables import Timetable
from ssaref.conformance.judges.samples.contests import (
    Draw,
    Entries,
    Quantities,
    RunContest,
    StepContest,
    TimedStepContest,
)
from ssaref.conformance.judges.samples.gauges import Gauges
from ssaref.conformance.judges.samples.oracle import Observable, Runs, exact_time, observables
from ssaref.conformance.judges.samples.perturbations import Perturbation
from ssaref.conformance.judges.statistics.evidence import Signal
from ssaref.conformance.judges.statistics.standings import Standings
from ssaref.core.errors import IllPosedError, LimitError
from ssaref.core.model import Model
from ssaref.fast.sampling import sample_block, slowness
from ssaref.formats.wording import counted

# Work is counted in events of a small model, of which a second has some tens of millions.
MOST_WORK = 2 * 10**9
_SMALL_TABLE_WORK = 10**8  # what is spent on giving a few observations many rivals
_PERTURBED_WORK = 3 * 10**8  # about what all the perturbed models get together
_PILOT_WORK, _PILOT_RUNS = 4 * 10**6, 4
_CHUNK_WORK, _CHUNK_CELLS = 5 * 10**7, 2**19
# With m rivals, an observation keeps about m/(m + 1) of its information.
_LEAST_RIVALS, _AMPLE_RIVALS = 4, 24
# A few observations share this many rivals, so that three can be evidence enough.
_RIVALS_IN_ALL, _PERTURBED_RIVALS_IN_ALL = 2**15, 2**13
_FEW_ENTRIES = 40
_EXACT_RUN_EVENTS = 6  # The exact engine takes as long to start a run, and to pass its instants.
_MOST_PERTURBED_CHANNELS = 32


class RivalOracle:
    def __init__(
        self,
        model: Model,
        times: Floats,
        hidden: Sequence[int],
        random: np.random.Generator,
        gauges: Gauges | None = None,
    ) -> None:
        self.model, self.random = model, random
        gauged = [Observable(model.names[each], each) for each in gauges.columns] if gauges else []
        quantities = Quantities(list(dict.fromkeys([*observables(model, hidden), *gauged])))
        self.contest: RunContest | StepContest
        if hidden or gauges or not (model.is_plain or Timetable.of(model, times[-1])):
            self.contest = RunContest(model, quantities, times, gauges, random)
        elif model.is_plain:
            self.contest = StepContest(model, quantities)
        else:
            self.contest = TimedStepContest(model, quantities, times[-1])
        self.slowness = slowness(model) if isinstance(self.contest, RunContest) else 1
        self.draw = self.contest.drawer(Perturbation(1.0))
        self.standings = self._empty_standings()
        self.cells = len(self.contest.measures) + self.contest.points * len(model.species)
        channels = len(model.channels)  # An event of a large model touches few of them.
        self.event_work = (1 + min(channels / 12, 3 + sqrt(channels) / 8)) * self.slowness
        self.run_work = 5 + 2 * self.cells + _EXACT_RUN_EVENTS * (self.slowness - 1)
        self.pace = self._pilot(float(times[-1]))
        self.entries = self.left_out = 0
        self.work = self.planned_work = self.perturbed_work = 0.0
        self.halt: LimitError | IllPosedError | None = None
        self.kept: list[Entries] = []

    def _empty_standings(self) -> Standings:
        return Standings(len(self.contest.circumstances), len(self.contest.measures))

    def _streams(self) -> int:
        """Where some of the seeded source's streams start. No `ssaref ensemble` gets there."""
        return int(self.random.integers(2**62, 2**63))

    def _pilot(self, horizon: float) -> float:
        """The events in a unit of time, over as much of the horizon as is cheap to run."""
        most, shrink = int(_PILOT_WORK / self.event_work), 16.0
        most = max(most * self.slowness // slowness(self.model), 1000)
        while True:
            try:
                times = [exact_time(0), exact_time(horizon)]
                block = sample_block(
                    self.model, times, _PILOT_RUNS, 0, first_run=self._streams(), max_events=most
                )
                return float(block.events.mean()) / horizon
            except LimitError:
                if (horizon := horizon / shrink) < 1e-300:
                    raise
                shrink = min(shrink * shrink, 1e100)

    def _costs(self, entries: Entries) -> Floats:
        """The work of one rival for each entry."""
        return entries.durations * self.pace * self.event_work + self.run_work

    def _rivals(self, in_all: float, affordable: float) -> int:
        return int(max(_LEAST_RIVALS, min(in_all, affordable, 4 * _CHUNK_CELLS / self.cells)))

    def _chunks(self, entries: Entries, rivals: int, size: float) -> Iterator[slice]:
        """Slices of about `size` work, which doubles as long as they stay small in memory."""
        work, start = np.append(0, rivals * self._costs(entries).cumsum()), 0
        while start < len(work) - 1:
            stop = int(np.searchsorted(work, work[start] + min(size, _CHUNK_WORK), "right")) - 1
            stop = max(start + 1, min(stop, start + _CHUNK_CELLS // (rivals * self.cells)))
            yield slice(start, stop)
            start, size = stop, 2 * size

    def _play(self, entries: Entries, rivals: int, draw: Draw, spare: float) -> Floats:
        """The measures of each observation and its rivals. These may overrun by `spare` work."""
        most = (8 * rivals * self._costs(entries).sum() + spare) / self.event_work
        others = draw(entries, rivals, self._streams(), int(most))
        return self.contest.values(np.concatenate([entries.states[None], others]), entries)

    def keep(self, runs: Runs) -> Entries:
        """The entries in some runs. The first ones are kept for the perturbed models."""
        entries = self.contest.entries(runs)
        self.entries += len(entries.durations)
        if sum(each.states.size for each in self.kept) < 4 * _CHUNK_CELLS:
            self.kept.append(entries)
        return entries

    def add(self, runs: Runs) -> Floats:
        """Return a coin toss for each entry, or 0 for one that was left out."""
        entries = self.keep(runs)
        tosses = np.zeros(len(entries.durations))
        places = np.flatnonzero(_LEAST_RIVALS * self._costs(entries) <= MOST_WORK / 4)
        entries = entries.part(places)
        self.planned_work += self._costs(entries).sum()
        affordable = _SMALL_TABLE_WORK / max(self.planned_work, 1)
        if self.slowness > 1 and self.entries > _FEW_ENTRIES:
            affordable /= 10  # More than the fewest rivals would add little, and cost seconds.
        rivals = self._rivals(max(_RIVALS_IN_ALL / self.entries, _AMPLE_RIVALS), affordable)
        for chunk in self._chunks(entries, rivals, _CHUNK_WORK):
            if self.halt or self.work > MOST_WORK:
                break
            part = entries.part(chunk)
            try:
                values = self._play(part, rivals, self.draw, MOST_WORK / 8)
            except (LimitError, IllPosedError) as error:
                self.halt = error  # A test may stop at any time, but must not skip and go on.
                break
            self.work += rivals * self._costs(part).sum()
            self.standings.add(values, part.applies.T)
            # The rank of the first measure, with ties broken by lot, is exactly uniform.
            first = values[:, :, 0]
            below, level = (first < first[0]).sum(axis=0), (first == first[0]).sum(axis=0)
            ranks = below + self.random.random(len(below)) * level
            tosses[places[chunk]] = np.where(ranks > len(first) / 2, 1.0, -1.0)
        self.left_out += int(np.sum(tosses == 0))
        return tosses

    def signals(self) -> list[Signal]:
        contest = self.contest
        return self.standings.signals(
            causes.STATE_LAW,
            lambda row, column: (contest.circumstances[row], contest.measures[column]),
        )

    @cached_property
    def _trial(self) -> tuple[Entries, int]:
        """The first entries, as many as each perturbed model can afford, and their rivals."""
        channels = len(self.model.channels)
        allowed = _PERTURBED_WORK / (8 + 2 * channels * (channels <= _MOST_PERTURBED_CHANNELS))
        entries = Entries(*map(np.concatenate, zip(*self.kept, strict=True)))
        # Each entry gives only so much evidence, so a costly model gets the work that a few need.
        few = np.median(self._costs(entries)) * _LEAST_RIVALS * _FEW_ENTRIES
        allowed = max(allowed, min(few, MOST_WORK / 4))
        # One step that is too long, such as a burn-in, must not use up the allowance.
        entries = entries.part(_LEAST_RIVALS * self._costs(entries) <= allowed / 4)
        work = self._costs(entries).cumsum()
        count = int(np.searchsorted(work, allowed / _LEAST_RIVALS))
        affordable = allowed / work[count - 1] if count else 0
        rivals = self._rivals(_PERTURBED_RIVALS_IN_ALL / max(count, 1), affordable)
        return entries.part(slice(count)), rivals

    def evidence_against(self, other: Perturbation) -> Iterator[float]:
        """The evidence after ever more entries, for a test that stops as soon as it rejects.

        A measure counts only if the samples miss the perturbed model by much more than the model,
        and not because they lie beyond it.
        """
        if other.channel and len(self.model.channels) > _MOST_PERTURBED_CHANNELS:
            return
        (entries, rivals), standings = self._trial, self._empty_standings()
        with suppress(LimitError, IllPosedError):
            draw, first = self.contest.drawer(other), rivals * self._costs(entries).sum() / 32
            for chunk in self._chunks(entries, rivals, max(first, 2e5)):
                if self.perturbed_work > max(self.work, MOST_WORK / 2):
                    return
                part = entries.part(chunk)
                self.perturbed_work += rivals * self._costs(part).sum()
                standings.add(self._play(part, rivals, draw, _PILOT_WORK), part.applies.T)
                yield standings.evidence_beyond(self._leans)

    @cached_property
    def _leans(self) -> Floats:
        """How the entries of the trial stand among rivals from the model itself."""
        (entries, rivals), standings = self._trial, self._empty_standings()
        for chunk in self._chunks(entries, rivals, _CHUNK_WORK):
            part = entries.part(chunk)
            standings.add(self._play(part, rivals, self.draw, _PILOT_WORK), part.applies.T)
        return standings.leans

    @property
    def is_too_costly(self) -> bool:
        """Whether the work, and not the data, limits what can be ruled out."""
        return len(self._trial[0].durations) < self.entries

    def not_tested(self) -> list[str]:
        noun, notes = self.contest.noun, []
        if self.left_out:
            notes.append(
                f"{self.left_out:,} of {counted(self.entries, noun)} against exact {noun}s, "
                "which would take too long to simulate."
            )
        if isinstance(self.contest, RunContest):
            notes.append("Single steps, since the table does not show all that drives them.")
            if self.contest.points < self.contest.length:
                notes.append(f"All but {self.contest.points:,} evenly spread times of each run.")
        if len(self.model.channels) > _MOST_PERTURBED_CHANNELS:
            notes.append("How fine an error in one channel shows, with so many channels.")
        if self.is_too_costly:
            notes.append(
                f"How fine an error all the {noun}s rule out: "
                f"perturbed models were simulated for {len(self._trial[0].durations):,} of them."
            )
        return notes
