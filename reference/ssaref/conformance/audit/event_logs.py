"""Turning the rows of an event table into the steps that the judge reads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ssaref.analysis.structure import any_in_row, change_matrix, out_of_bounds
from ssaref.array_types import Flags, Floats, Integers
from ssaref.conformance.judges.events.logged_steps import LoggedSteps
from ssaref.conformance.judges.statistics.independence import fingerprints
from ssaref.core.model import Model
from ssaref.formats.tables.cells import NO_LABEL, UNKNOWN_CHANNEL
from ssaref.formats.tables.rows import Rows
from ssaref.formats.tables.table import Table
from ssaref.protocol.marker_rows import is_marker_time

# A time with a relative rounding error below this was printed in full.
_IN_FULL = 1e-13
_NEGLIGIBLE_CHANCE = 1e-12


@dataclass(frozen=True)
class MarkedRows:
    """Rows, with flags for the role of each in its run."""

    rows: Rows
    before: Floats  # the state before each row
    is_first: Flags
    is_last: Flags
    is_event: Flags  # The other rows are markers, which open or close a run.


class EventLog:
    """An event table, read against its model."""

    def __init__(self, model: Model, table: Table, horizon: float, is_exact: bool) -> None:
        self.table, self.horizon, self.is_exact = table, horizon, is_exact
        self.initial = np.array(model.initial, np.float64)
        self.changes = change_matrix(model)
        self.null_channels = 1 + np.flatnonzero(~self.changes.any(axis=1))
        # Without a channel column, a log may or may not have rows for events that change nothing.
        # Such channels do not affect the law of the state, so they and their rows are left out.
        self.drops_null_events = len(self.null_channels) > 0 and not table.has_channels
        if self.drops_null_events:
            channels = (c if c.change else replace(c, propensity=0) for c in model.channels)
            model = replace(model, channels=tuple(channels))
        self.model = model
        self.initial_rate = float(sum(model.propensities(model.initial)))
        self.runs = self.events = self.runs_cut_short = 0
        self.early_close = ""  # says where a run was first closed before the horizon

    def marked(self) -> Iterator[MarkedRows]:
        """Every row, once. A batch's last row is held until the next shows if its run goes on."""
        edge = Rows.blank(1, len(self.initial))
        edge.source[:] = -1
        window = edge
        for batch in chain(self.table.batches, [edge]):
            window = window[-2:] + batch
            if self.is_exact:
                window.error[:] = 0
            if len(window) > 2:
                yield self._mark(window)

    def _mark(self, window: Rows) -> MarkedRows:
        """Mark all but the first and last rows of the window, which only give context."""
        is_null = np.isin(window.channel, self.null_channels)
        is_opening = (window.time == 0) & ~is_null
        is_opening[is_opening] = (window.state[is_opening] == self.initial).all(axis=1)
        # Joined files may repeat their labels, so a return to the start also begins a run.
        is_unlabelled_opening = is_opening & (window.label == NO_LABEL)
        starts = window.key[1:] != window.key[:-1]
        starts |= is_opening[1:] & ((window.time[:-1] > 0) | is_unlabelled_opening[:-1])
        rows, is_first, is_last = window[1:-1], starts[:-1], starts[1:]

        before = window.state[:-2].copy()
        before[is_first] = self.initial
        is_other_start = is_first & (rows.time == 0) & ~is_opening[1:-1] & np.isnan(rows.channel)
        is_other_start[is_other_start] = ~self._may_be_event(rows[is_other_start])
        before[is_other_start] = rows.state[is_other_start]

        is_unchanged = ~any_in_row(rows.state != before) & ~is_null[1:-1]
        # An unchanged last row that names no channel closes its run even before the horizon.
        may_be_marker = is_marker_time(rows.time, self.horizon, rows.error)
        may_be_marker |= (is_last & ~(rows.channel >= 1)) | self.drops_null_events
        is_event = ~(is_unchanged & may_be_marker)

        is_back = ~is_first & (rows.label == NO_LABEL) & (rows.time < window.time[:-2])
        is_back[is_back] = self._is_jump(rows.state[is_back] - self.initial)
        is_back[is_back] = ~self._is_jump(rows.state[is_back] - before[is_back])
        for row in np.flatnonzero(is_back):
            advice = "add a run column, or begin each run at time 0"
            raise self.table.refusal(rows, row, f"a new run seems to start here; {advice}")
        return MarkedRows(rows, before, is_first, is_last, is_event)

    def _is_jump(self, changes: Floats) -> Flags:
        return np.isin(fingerprints(changes), fingerprints(self.changes))

    def _may_be_event(self, rows: Rows) -> Flags:
        """Whether a first row at time 0 may be an event whose time was rounded down."""
        is_likely = self.initial_rate * rows.error > _NEGLIGIBLE_CHANCE
        return is_likely & self._is_jump(rows.state - self.initial)

    def steps(self, numbers: Integers | None = None) -> Iterator[LoggedSteps]:
        """Every wait of every run. Run k of the table is given the number `numbers[k]`, or k."""
        # Carried between batches: the current run's number of events, and the last one's time.
        count, time, error = 0, 0.0, 0.0
        for marked in self.marked():
            self._refuse_unreadable_channels(marked)
            self._note_early_close(marked)
            rows, is_event, is_first = marked.rows, marked.is_event, marked.is_first
            errors = rows.error.copy()
            errors[(rows.time == self.horizon) & (errors < _IN_FULL * self.horizon)] = 0

            # After each row: how many events its run has had, and when the last of them was.
            position = np.arange(1, len(rows) + 1)
            total = np.append(0, count + np.cumsum(is_event))
            opened = np.maximum.accumulate(position * is_first)
            counts = total[1:] - np.append([0, count], total[1:])[opened]
            latest = np.append(0, np.maximum.accumulate(position * is_event))
            times, errors = np.append(time, rows.time), np.append(error, errors)

            # An event ends a wait, and so does the horizon after the last row of a whole run.
            is_whole = marked.is_last & (rows.is_cut_short == 0)
            row, closes = np.divmod(np.flatnonzero(np.column_stack([is_event, is_whole])), 2)
            is_step_event = closes == 0
            index = counts[row] - is_step_event
            previous, after = latest[row + closes], rows.state[row]
            start = np.where(index > 0, times[previous], 0)
            start_error = np.where(index > 0, errors[previous], 0)
            # After an event past the horizon, the last wait must not be faulted as negative too.
            close = np.where(start - start_error > self.horizon, start, self.horizon)
            run = self.runs - 1 + np.cumsum(is_first)[row]
            yield LoggedSteps(
                run=run if numbers is None else numbers[run],
                index=index,
                start=start,
                end=np.where(is_step_event, times[row + 1], close),
                before=np.where(is_step_event[:, None], marked.before.take(row, axis=0), after),
                after=after,
                is_event=is_step_event,
                channel=np.where(is_step_event, rows.channel[row], np.nan),
                start_error=start_error,
                end_error=np.where(is_step_event, errors[row + 1], 0),
            )
            count, time, error = int(counts[-1]), times[latest[-1]], errors[latest[-1]]
            self.runs += int(is_first.sum())
            self.events += int(is_event.sum())
            self.runs_cut_short += int(marked.is_last.sum() - is_whole.sum())

    def place(self, run: int, event: int) -> str:
        """The file and line of a run's event, counted from 1, or else of the run's last row."""
        for marked in self.marked():
            in_run = np.cumsum(marked.is_first) == run + 1
            events = np.flatnonzero(in_run & marked.is_event)
            for row in [*events[event - 1 : event], *np.flatnonzero(in_run & marked.is_last)]:
                return self.table.place(marked.rows, row)
            run, event = run - int(marked.is_first.sum()), event - len(events)
        raise AssertionError("no such run")

    def steps_without_events(self, numbers: Integers) -> LoggedSteps:
        """The one wait of each of these runs, which is from 0 to the horizon."""
        zeros, state = np.zeros(len(numbers)), np.tile(self.initial, (len(numbers), 1))
        return LoggedSteps(
            run=numbers,
            index=zeros.astype(np.int64),
            start=zeros,
            end=zeros + self.horizon,
            before=state,
            after=state,
            is_event=zeros > 0,
            channel=zeros + np.nan,
            start_error=zeros,
            end_error=zeros,
        )

    def _refuse_unreadable_channels(self, marked: MarkedRows) -> None:
        rows, count = marked.rows, len(self.changes)
        for row in np.flatnonzero(marked.is_event & (rows.channel == UNKNOWN_CHANNEL)):
            problem = f"is neither a number from 1 to {count} nor the name of one channel"
            raise self.table.refusal(rows, row, f"the channel {problem}")

        is_zero = marked.is_event & (rows.channel == 0) & (count > 0)
        if is_zero.any():
            is_zero &= (rows.state - marked.before == self.changes[0]).all(axis=1)
            problem = "the channel is 0 where the first one fired; number the channels from 1"
            for row in np.flatnonzero(is_zero):
                raise self.table.refusal(rows, row, problem)

    def _note_early_close(self, marked: MarkedRows) -> None:
        """A run that closes early without being absorbed was simulated to another horizon."""
        rows = marked.rows
        is_early = marked.is_last & ~marked.is_event & (rows.is_cut_short == 0)
        is_early &= (rows.time > 0) & ~is_marker_time(rows.time, self.horizon, rows.error)
        if self.early_close or self.drops_null_events or not is_early.any():
            return
        rows = rows[is_early]
        rows = rows[~out_of_bounds(self.model, rows.state) & np.isfinite(rows.state).all(axis=1)]
        for row in np.sort(np.unique(rows.state, axis=0, return_index=True)[1]):
            if any(self.model.propensities(tuple(map(int, rows.state[row])))):
                self.early_close = (
                    f"{self.table.place(rows, row)}: an unchanged row closes the run at "
                    f"t = {rows.time[row]:g}, but the horizon is {self.horizon:g}"
                )
                return
