"""Grouping the rows of a sample table into whole runs."""

from collections.abc import Iterator

import numpy as np

from ssaref.arguments import MAX_POINTS
from ssaref.array_types import Floats, Integers
from ssaref.conformance.audit.grids import DRIFT
from ssaref.core.errors import InputError, LimitError
from ssaref.formats.tables.cells import NO_LABEL
from ssaref.formats.tables.rows import Rows
from ssaref.formats.tables.table import Table
from ssaref.formats.wording import counted


class OwnTimesError(InputError):
    """The runs do not all have the same times."""


def whole_runs(table: Table) -> Iterator[tuple[Floats, Rows]]:
    """Pairs of the printed times and a batch of runs, each with a row for every time in order."""
    first: Rows | None = None
    for rows, starts in _runs(table):
        sizes = np.diff(starts, append=len(rows))
        if first is None:
            first = _first_run(table, rows[: int(sizes[0])])
        for run in np.flatnonzero(sizes != len(first)):
            raise OwnTimesError(
                f"{table.place(rows, starts[run])}: the run that starts here has "
                f"{counted(sizes[run], 'row')}, but the one at {table.place(first, 0)} has "
                f"{len(first):,}"
            )
        if not (np.diff(rows.time.reshape(len(starts), -1)) > 0).all():
            order = np.argsort(rows.time.reshape(len(starts), -1), kind="stable")
            rows = rows[(order + starts[:, None]).ravel()]
        distance = np.abs(rows.time.reshape(-1, len(first)) - first.time)
        for row in np.flatnonzero(~(distance <= DRIFT * first.time)):
            point = row % len(first)
            raise OwnTimesError(
                f"{table.place(rows, row)}: the time is {float(rows.time[row])!r} where "
                f"{table.place(first, point)} has {float(first.time[point])!r}"
            )
        yield first.time, rows


def own_runs(table: Table) -> Iterator[tuple[Rows, Integers]]:
    """Batches of runs that have times of their own, with the row at which each starts."""
    for rows, starts in _runs(table):
        _require_times(table, rows)
        is_back = np.diff(rows.time, prepend=-1) <= 0
        is_back[starts] = False
        for row in np.flatnonzero(is_back):
            problem = "the time does not rise, as it must where runs have different times"
            raise table.refusal(rows, row, problem)
        yield rows, starts


def _runs(table: Table) -> Iterator[tuple[Rows, Integers]]:
    """Batches of whole runs, with the row at which each starts."""
    rest: Rows | None = None
    for batch in table.batches:
        rows = batch if rest is None else rest + batch
        # Joined files may repeat their labels, so a return to the first time also starts a run.
        is_new = np.append(True, rows.key[1:] != rows.key[:-1])
        first_time = rows.time[is_new][np.cumsum(is_new) - 1]
        starts = np.flatnonzero(rows.time == first_time)
        last = int(starts[-1])
        if last:
            yield rows[:last], starts[:-1]
        rest = rows[last:]
        if len(rest) > MAX_POINTS:
            problem = f"the run has more times than the limit of {MAX_POINTS:,}"
            raise LimitError(f"{table.place(rest, 0)}: {problem}")
    if rest is not None:
        yield rest, np.zeros(1, np.int64)


def _require_times(table: Table, rows: Rows) -> None:
    for row in np.flatnonzero(~(np.isfinite(rows.time) & (rows.time >= 0))):
        raise table.refusal(rows, row, f"a sample cannot be at t = {rows.time[row]:g}")


def _first_run(table: Table, rows: Rows) -> Rows:
    _require_times(table, rows)
    is_back = np.diff(rows.time) < 0
    if rows.label[0] == NO_LABEL and is_back.any() and not is_back.all():
        problem = "a new run seems to start here, with other times; add a column named run"
        raise table.refusal(rows, is_back.argmax() + 1, problem)
    rows = rows[np.argsort(rows.time, kind="stable")]
    for row in np.flatnonzero(np.diff(rows.time, prepend=-1) == 0):
        advice = "remove one, or print the times with more digits"
        raise table.refusal(rows, row, f"the run has two rows at t = {rows.time[row]:g}; {advice}")
    if rows.time[-1] == 0:
        hint = "; if runs are interleaved, name their column run" * bool(rows.label[0] == NO_LABEL)
        raise table.refusal(rows, 0, f"the run has no time after 0{hint}")
    return rows
