"""From a program's tables to the states of each run at the times that were asked for.

A run that was cut short stays short, so that the kit can report it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssaref.adapters.template.command import Template
from ssaref.array_types import Floats
from ssaref.core.errors import InputError
from ssaref.core.model import Model
from ssaref.formats.tables.cells import FIRST_TEXT_LABEL, NO_LABEL, LostDigitsError
from ssaref.formats.tables.printed_times import rounding_errors
from ssaref.formats.tables.rows import Rows
from ssaref.formats.tables.table import open_table
from ssaref.protocol.messages import UnsupportedError
from ssaref.protocol.serving import refusing

# A row belongs to a time if it is within this share of a step of it, besides its rounding.
_NEAR = 0.25
_OFF_GRID = 1e-9


@dataclass(frozen=True)
class RunReader:
    template: Template
    model: Model
    grid: Floats
    has_times: bool = True  # whether the table has a column for the time
    has_start: bool = True  # whether each run has a row for time 0

    def samples(self, calls: list[list[str]], runs_per_call: int) -> list[Floats]:
        """A matrix of times by species for each run, given the files of each call."""
        if self.template.logs_events and not self.model.is_plain:
            raise UnsupportedError("a log need not show interventions, so it gives no samples")
        files = [name for names in calls for name in names]
        rows = self.rows(files) if files else Rows.blank(0, len(self.model.species))
        edges = np.searchsorted(rows.source, np.cumsum([0, *map(len, calls)]))
        samples: list[Floats] = []
        for start, stop, names in zip(edges[:-1], edges[1:], calls, strict=True):
            own = rows[start:stop]
            runs = [own] if self.template.starts_for_each_run else self._runs(own)
            if self.template.logs_events and names and not self.has_start:
                runs = _with_silent_runs(own, runs, runs_per_call)
            samples += map(self._from_log if self.template.logs_events else self._on_grid, runs)
        return samples

    @refusing(LostDigitsError)
    def rows(self, files: list[str]) -> Rows:
        """All the files are read at once, which costs far less than reading each."""
        header = self.template.column_names(list(self.model.names))
        times, is_log = None if self.has_times else self.grid, self.template.logs_events
        with open_table(self.model, files, for_events=is_log, header=header, times=times) as table:
            blank = Rows.blank(0, len(self.model.species))
            rows = Rows(np.concatenate([batch.matrix for batch in (blank, *table.batches)]))
            if hidden := set(range(len(self.model.species))).difference(table.observed):
                name = self.model.names[min(hidden)]
                raise InputError(f"{files[0]}: there is no column for {name}")
            for row in np.flatnonzero(~np.isfinite(rows.state).all(axis=1)):
                raise table.refusal(rows, row, "a count is infinite")
        if not is_log and len(rows):
            rows.error[:] = 2 * rounding_errors(rows.time, rows.source.astype(np.int64))
        return rows

    def _runs(self, rows: Rows) -> list[Rows]:
        """Without labels, a run begins where the time falls, or repeats without being rounded."""
        is_first = np.append(True, rows.key[1:] != rows.key[:-1])[: len(rows)]
        if len(rows) and rows.label[0] == NO_LABEL:
            is_first[1:] |= rows.time[1:] < rows.time[:-1]
            if self.template.logs_events:
                is_first |= (rows.time == 0) & (rows.state == self._initial).all(axis=1)
            elif not self.model.is_plain:
                pass  # An execution may have a second row at its time.
            elif rows.error.max() < self.grid[1] or len(set(rows.time) - {0}) >= len(self.grid) - 1:
                is_first[1:] |= rows.time[1:] == rows.time[:-1]
            elif not rows.time.any():  # Every time was rounded to 0.
                is_first[:: len(self.grid) - (not self.has_start)] = True
        return [Rows(part) for part in np.split(rows.matrix, np.flatnonzero(is_first))[1:]]

    def _on_grid(self, run: Rows) -> Floats:
        """The rows of a sample table. It may leave out time 0, and may go on past the horizon."""
        order = np.argsort(run.time, kind="stable")
        times, errors, states = run.time[order], run.error[order], run.state[order]
        step = self.grid[1]
        if not self.model.is_plain:  # Leave out any further rows that executions have.
            is_kept = np.abs(times - step * np.rint(times / step)) <= errors + _OFF_GRID * step
            is_kept[is_kept] = np.diff(np.rint(times[is_kept] / step), append=np.inf) > 0
            times, errors, states = times[is_kept], errors[is_kept], states[is_kept]
        if not self.has_start:
            times, errors = np.append(0, times), np.append(0, errors)
            states = np.vstack([self._initial, states])
        wanted = step * np.arange(len(times))
        for row in np.flatnonzero(~(np.abs(times - wanted) <= errors + _NEAR * step)):
            raise InputError(f"a run has a row at t = {times[row]:g} in place of {wanted[row]:g}")
        return states[: len(self.grid)]

    def _from_log(self, run: Rows) -> Floats:
        """The states that an event log passes through. Rounding must not decide any of them."""
        if (np.diff(run.time) < 0).any():
            raise InputError("the times of a run go back")
        if self.has_start and not len(run):
            return run.state
        states = np.vstack([self._initial, run.state])
        is_event = (states[1:] != states[:-1]).any(axis=1)
        times, errors = run.time[is_event], run.error[is_event]
        nearest = np.clip(np.rint(times / self.grid[1]), 1, len(self.grid) - 1).astype(np.int64)
        for row in np.flatnonzero(np.abs(times - self.grid[nearest]) <= errors):
            raise UnsupportedError(
                f"an event printed at t = {times[row]:g} may be on either side of "
                f"t = {self.grid[nearest[row]]:g}; print times with more digits"
            )
        places = np.searchsorted(run.time, self.grid, "right")
        places[0] = 0  # An event just after the start may be printed at 0.
        return states[places]

    @cached_property
    def _initial(self) -> Floats:
        return np.array(self.model.initial, np.float64)


def _with_silent_runs(rows: Rows, runs: list[Rows], count: int) -> list[Rows]:
    """In a log without opening rows, a run without events is a gap in the runs' numbers."""
    if count > 1 and not ((rows.label >= 0) & (rows.label < FIRST_TEXT_LABEL)).all():
        raise InputError("a log of several runs needs their numbers, or a row for each at time 0")
    if len(runs) >= count:
        return runs
    numbered = {int(run.label[0]) % count: run for run in runs}  # from 0 or from 1
    return [numbered.get(number, rows[:0]) for number in range(count)]
