"""Turning the rows of an event table into the steps that the judge reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from math import log

import numpy as np

from ssaref.analysis.rate_tables import estimate_rates, rate_table
from ssaref.analysis.structure import any_in_row, out_of_bounds
from ssaref.array_types import Flags, Floats, Integers
from ssaref.conformance import causes
from ssaref.conformance.audit.event_models import visible_model
from ssaref.conformance.judges.events.jumps import Jumps
from ssaref.conformance.judges.events.logged_steps import LoggedSteps
from ssaref.conformance.judges.states import EXACT_COUNTS
from ssaref.conformance.symptoms import Symptom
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
    after: Floats  # The rows' own states. Without the other columns, they are far quicker to scan.
    is_first: Flags
    is_last: Flags
    is_event: Flags  # The other rows are markers, which open or close a run.
    is_late: Flags  # A row past the horizon is a marker, whatever it holds.


@dataclass
class LogTotals:
    """Sums over the steps that have been read."""

    runs: int = 0
    runs_cut_short: int = 0
    events: int = 0
    waiting: float = 0.0  # the lengths of the waits that end in an event
    rounding: float = 0.0  # the errors of those events' times


class EventLog:
    """An event table, read against its model. `step` is a further rounding of its times."""

    def __init__(self, table: Table, horizon: float, is_exact: bool, step: float = 0) -> None:
        self.table, self.horizon, self.is_exact, self.step = table, horizon, is_exact, step
        self.model = model = visible_model(table)
        self.initial = np.array(model.initial, np.float64)
        self.changes = Jumps.of([each.change for each in model.channels], len(model.species))
        pairs = enumerate(zip(model.channels, table.model.channels, strict=True), start=1)
        unchanging = {number: new is old for number, (new, old) in pairs if not new.change}
        self.null_channels = [number for number, is_logged in unchanging.items() if is_logged]
        self.drops_null_events = not all(unchanging.values())
        self.initial_rate = sum(rate_table(model, np.array([model.initial]))[0].tolist())
        self.totals = LogTotals()
        self.late_event: Symptom | None = None  # the first that has been read

    def coarsened(self, step: float) -> "EventLog":
        return EventLog(self.table, self.horizon, self.is_exact, step)

    def are_states(self, states: Floats) -> Flags:
        """Which rows the model's rates can be asked about."""
        is_odd = (states != np.rint(states)) | (np.abs(states) >= EXACT_COUNTS)
        return ~any_in_row(is_odd) & ~out_of_bounds(self.model, states)

    def total_rates(self, states: Floats) -> Floats:
        """The sum of the rates that are beyond doubt, or 0 for a row that is no state."""
        totals, rows = np.zeros(len(states)), np.flatnonzero(self.are_states(states))
        rates = estimate_rates(self.model, states[rows].astype(np.int64))
        with np.errstate(over="ignore"):
            totals[rows] = np.nansum(rates, axis=1)
        return totals

    def marked(self) -> Iterator[MarkedRows]:
        """Every row, once. A batch's last row is held until the next shows if its run goes on."""
        edge = Rows.blank(1, len(self.initial))
        edge.source[:] = -1
        window = edge
        for batch in chain(self.table.batches, [edge]):
            window = window[-2:] + batch
            errors = window.error[-len(batch) :]
            errors[:] = 0 if self.is_exact else errors + self.step
            if len(window) > 2:
                yield self._mark(window)

    def _mark(self, window: Rows) -> MarkedRows:
        """Mark all but the first and last rows of the window, which only give context."""
        is_null = np.isin(window.channel, self.null_channels)
        is_opening = (window.time == 0) & ~is_null
        is_opening[is_opening] = (window.state[is_opening] == self.initial).all(axis=1)
        starts = window.key[1:] != window.key[:-1]
        starts[self._restarts(window, is_opening, starts)] = True
        rows, is_first, is_last = window[1:-1], starts[:-1], starts[1:]
        is_late = self._hold_late_rows(window, is_first)

        states = np.ascontiguousarray(window.state)
        before, after = states[:-2].copy() if is_first.any() else states[:-2], states[1:-1]
        before[is_first] = self.initial
        is_other_start = is_first & (rows.time == 0) & ~is_opening[1:-1] & np.isnan(rows.channel)
        is_other_start[is_other_start] = ~self._may_be_event(rows[is_other_start])
        before[is_other_start] = rows.state[is_other_start]

        # An unchanged last row that names no channel closes its run even before the horizon.
        is_marker = is_marker_time(rows.time, self.horizon, rows.error)
        is_marker |= (is_last & ~(rows.channel >= 1)) | self.drops_null_events
        is_marker &= ~is_null[1:-1]
        chosen = slice(None) if self.drops_null_events else np.flatnonzero(is_marker)
        is_marker[chosen] &= ~any_in_row(after[chosen] != before[chosen])
        is_event = ~is_marker & ~is_late
        return MarkedRows(rows, before, after, is_first, is_last, is_event, is_late)

    def _restarts(self, window: Rows, is_opening: Flags, is_new_label: Flags) -> Integers:
        """The rows before a run that has no label of its own, as where files were joined."""
        ends = np.flatnonzero(is_opening[1:] & ~is_new_label)
        previous = window[ends]
        is_unlabelled = previous.label == NO_LABEL
        is_end = (previous.time > 0) | (is_opening[ends] & is_unlabelled)

        # After an event whose time is printed as 0, another may have led back to the start.
        for index in np.flatnonzero((previous.time == 0) & ~is_opening[ends]):
            row, state = ends[index] + 1, previous.state[index : index + 1]
            if self.table.has_channels:
                is_end[index] = not window.channel[row] >= 1
            elif not self._can_return(state):
                is_end[index] = True
            elif is_unlabelled[index] and self._may_end_unclosed(window, state):
                problem = "this may open a run, or be an event whose time is printed as 0"
                advice = "add a run column, or write the times with more digits"
                raise self.table.refusal(window, row, f"{problem}; {advice}")
        return np.asarray(ends[is_end])

    def _can_return(self, state: Floats) -> bool:
        """Whether a state, as a single row, has a jump at a positive rate to the initial state."""
        leads_back = self.changes.hashes == Jumps.between(state, self.initial[None]).hashes
        if not (leads_back.any() and self.are_states(state)[0]):
            return False
        return bool(estimate_rates(self.model, state.astype(np.int64))[0, leads_back].any())

    def _may_end_unclosed(self, window: Rows, state: Floats) -> bool:
        """Whether a run may stay in a state from time 0 to the horizon, with no row to show it."""
        if float(self.total_rates(state)[0]) * self.horizon > -log(_NEGLIGIBLE_CHANCE):
            return False
        is_closing = is_marker_time(window.time, self.horizon, window.error) & (window.time > 0)
        return not (is_closing[1:] & ~any_in_row(window.state[1:] != window.state[:-1])).any()

    def _hold_late_rows(self, window: Rows, is_first: Flags) -> Flags:
        """Give each row past the horizon the state before it, so that the rest can be judged."""
        rows = window[1:-1]
        is_late: Flags = rows.time - rows.error > self.horizon
        if not is_late.any():
            return is_late
        # Row k of `rows` is row k + 1 of the window.
        position = np.arange(1, len(rows) + 1)
        source = np.maximum.accumulate(position * (~is_late | is_first))
        held = window.state[source]
        held[np.append(False, is_late)[source]] = self.initial
        has_moved = any_in_row(rows.state != held) | np.isin(rows.channel, self.null_channels)
        for row in np.flatnonzero(is_late & has_moved)[:1]:
            subject = f"the time of the row at {self.table.place(rows, row)}"
            texts = subject, f"below T = {self.horizon!r}", repr(float(rows.time[row]))
            self.late_event = self.late_event or Symptom(causes.PAST_HORIZON, *texts)
        rows.state[is_late], rows.is_cut_short[is_late] = held[is_late], 0
        return is_late

    def refuse_joined_runs(self) -> None:
        """Times that go back may only be runs that nothing tells apart, which is no fault."""
        refusal, time, is_opened = None, 0.0, False
        for marked in self.marked():
            rows = marked.rows
            is_opened |= bool((marked.is_first & ~marked.is_event).any())
            is_back = ~marked.is_first & (rows.time < np.append(time, rows.time[:-1]))
            back, time = rows[is_back], rows.time[-1]
            may_start = (back.label == NO_LABEL) & self._is_jump(self.initial, back.state)
            if is_opened:  # A new run would have an opening row too.
                may_start &= ~self._is_jump(marked.before[is_back], back.state)
            if not may_start.all():
                return
            if len(back) and not refusal:
                advice = "add a run column, or begin each run at time 0"
                refusal = self.table.refusal(back, 0, f"a new run seems to start here; {advice}")
        if refusal:
            raise refusal

    def _is_jump(self, before: Floats, after: Floats) -> Flags:
        return self.changes.find(Jumps.between(before, after)) >= 0

    def _may_be_event(self, rows: Rows) -> Flags:
        """Whether a first row at time 0 may be an event whose time was rounded down."""
        is_likely = rows.error > _NEGLIGIBLE_CHANCE / max(self.initial_rate, 1e-290)
        return is_likely & self._is_jump(self.initial, rows.state)

    def steps(self, numbers: Integers | None = None) -> Iterator[LoggedSteps]:
        """Every wait of every run. Run k of the table is given the number `numbers[k]`, or k."""
        # Carried between batches: the current run's number of events, and the last one's time.
        count, time, error = 0, 0.0, 0.0
        self.totals = totals = LogTotals()
        for marked in self.marked():
            self._refuse_unreadable_channels(marked)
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
            previous, before, after = latest[row + closes], marked.before, marked.after
            if len(row) != len(rows) or closes.any():  # Otherwise wide states need no copying.
                before, after = before.take(row, axis=0), after.take(row, axis=0)
                before[~is_step_event] = after[~is_step_event]
            start = np.where(index > 0, times[previous], 0)
            start_error = np.where(index > 0, errors[previous], 0)
            # A closing row ends its run early, unless it only repeats the time of the last event.
            has_end = is_step_event | (self._closes_early(marked)[row] & (times[row + 1] > start))
            end = np.where(has_end, times[row + 1], self.horizon)
            end_error = np.where(has_end, errors[row + 1], 0)
            run = totals.runs - 1 + np.cumsum(is_first)[row]
            yield LoggedSteps(
                run=run if numbers is None else numbers[run],
                index=index,
                start=start,
                end=end,
                before=before,
                after=after,
                is_event=is_step_event,
                channel=np.where(is_step_event, rows.channel[row], np.nan),
                start_error=start_error,
                end_error=end_error,
            )
            count, time, error = int(counts[-1]), times[latest[-1]], errors[latest[-1]]
            totals.runs += int(is_first.sum())
            totals.events += int(is_event.sum())
            totals.runs_cut_short += int(marked.is_last.sum() - is_whole.sum())
            totals.waiting += float(np.subtract(end, start).sum(where=is_step_event))
            totals.rounding += float(end_error.sum())

    def _closes_early(self, marked: MarkedRows) -> Flags:
        if self.drops_null_events:  # An unchanged row may be an event.
            return np.zeros(len(marked.rows), bool)
        is_closing = marked.is_last & ~marked.is_event
        rows = marked.rows[is_closing]
        is_closing[is_closing] = ~is_marker_time(rows.time, self.horizon, rows.error)
        return is_closing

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
            is_zero &= (rows.state - marked.before == self.changes.vector(0)).all(axis=1)
            problem = "the channel is 0 where the first one fired; number the channels from 1"
            for row in np.flatnonzero(is_zero):
                raise self.table.refusal(rows, row, problem)
