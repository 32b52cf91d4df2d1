"""From the rows of a sample table to whole runs that share their times."""

from collections.abc import Iterator

import numpy as np

from ssaref.arguments import MAX_POINTS
from ssaref.array_types import Floats, Integers
from ssaref.conformance.audit.grids import DRIFT
from ssaref.core.errors import InputError, LimitError
from ssaref.formats.tables.cells import NO_LABEL
from ssaref.formats.tables.rows import Rows
from ssaref.formats.tables.table import Table


def whole_runs(table: Table) -> Iterator[tuple[Floats, Rows]]:
    """The printed times, with batches of runs that each have a row for each time, in order."""
    first: Rows | None = None
    for rows, starts in _runs(table):
        sizes = np.diff(starts, append=len(rows))
        if first is None:
            first = _first_run(table, rows[: int(sizes[0])])
        _require_size(table, rows[starts], sizes, first)
        if not (np.diff(rows.time.reshape(len(starts), -1)) > 0).all():
            order = np.argsort(rows.time.reshape(len(starts), -1), kind="stable")
            rows = rows[(order + starts[:, None]).ravel()]
        _require_times(table, rows, first)
        yield first.time, rows


def _runs(table: Table) -> Iterator[tuple[Rows, Integers]]:
    """Batches of whole runs, with the row at which each starts."""
    rest: Rows | None = None
    for batch in table.batches:
        rows = batch if rest is None else rest + batch
        # Joined files repeat their labels, or have none, so the first time again starts a run.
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


def _first_run(table: Table, rows: Rows) -> Rows:
    rows = rows[np.argsort(rows.time, kind="stable")]
    is_bad = ~(np.isfinite(rows.time) & (rows.time >= 0))
    table.refuse_any(rows, is_bad, lambda row: f"a sample cannot be at t = {rows.time[row]:g}")
    is_repeat = np.diff(rows.time, prepend=-1) == 0
    problem = "the run has two rows at t = {:g}; remove one, or print the times with more digits"
    table.refuse_any(rows, is_repeat, lambda row: problem.format(rows.time[row]))
    if rows.time[-1] == 0:
        hint = "; if runs are interleaved, name their column run" * bool(rows.label[0] == NO_LABEL)
        raise InputError(f"{table.place(rows, 0)}: the run has no time after 0{hint}")
    return rows


def _require_size(table: Table, openings: Rows, sizes: Integers, first: Rows) -> None:
    def problem(run: int) -> str:
        return (
            f"the run that starts here has {sizes[run]:,} row{'s' * int(sizes[run] > 1)}, but "
            f"the one at {table.place(first, 0)} has {len(first):,}; all need the same times"
        )

    table.refuse_any(openings, sizes != len(first), problem)


def _require_times(table: Table, rows: Rows, first: Rows) -> None:
    def problem(row: int) -> str:
        point = row % len(first)
        return (
            f"the time is {float(rows.time[row])!r} where {table.place(first, point)} has "
            f"{float(first.time[point])!r}; every run needs the same times"
        )

    distance = np.abs(rows.time.reshape(-1, len(first)) - first.time)
    table.refuse_any(rows, (distance > DRIFT * first.time[-1]).ravel(), problem)
