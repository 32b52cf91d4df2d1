"""From the rows of a sample table to whole runs on one grid of exact times."""

from collections.abc import Iterator
from fractions import Fraction
from math import ceil, floor

import numpy as np

from ssaref.arguments import MAX_POINTS
from ssaref.conformance.steps import Floats, Integers
from ssaref.errors import InputError, LimitError
from ssaref.exact.rationals import rounded_text
from ssaref.formats.printed_times import rounding_errors
from ssaref.formats.table_rows import Rows
from ssaref.formats.table_values import NO_LABEL
from ssaref.formats.tables import Table

# What adding up a step in doubles may do to a grid time, relative to the last.
_DRIFT = 1e-10
# Times that may have moved by more than this share of a step do not show that a grid is even.
_COARSE = 0.1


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
    table.refuse_any(rows, (distance > _DRIFT * first.time[-1]).ravel(), problem)


def exact_grid(printed: Floats, horizon: Fraction | None, is_exact: bool) -> list[Fraction]:
    """The times that a simulator was asked for, from their printed values, which rise.

    Times that are an even grid once rounding is allowed for are put back on it. That grid ends at
    `horizon`, or else at the simplest number that fits. Any others are taken as they are printed.
    """
    times = [Fraction(repr(time)) for time in printed.tolist()]
    errors = 0 * printed if is_exact else rounding_errors(printed, np.zeros(len(times), np.int64))
    errors += _DRIFT * printed[-1]
    if horizon is not None and abs(horizon - times[-1]) > errors[-1]:
        problem = f"the last time is {rounded_text(times[-1])}"
        raise InputError(f"{problem}, but the horizon is {rounded_text(horizon)}")

    points = np.arange(len(times)) + (printed[0] > 0)
    last, is_later = int(points[-1]), points > 0
    low = float(((printed - errors)[is_later] * last / points[is_later]).max())
    high = float(((printed + errors)[is_later] * last / points[is_later]).min())
    if low > high or (horizon is not None and not low <= horizon <= high):
        return [*times[:-1], horizon or times[-1]]

    if horizon is not None:
        end = horizon
    elif (np.abs(printed - printed[-1] * points / last) <= _DRIFT * printed[-1]).all():
        end = _simplest_end(times[-1], last, *(printed[-1] * (1 + np.array([-1, 1]) * _DRIFT)))
    elif errors.max() > _COARSE * printed[-1] / last:
        raise InputError(
            "the times are unevenly spaced, but have so few digits that they may be an even grid, "
            "rounded; give the horizon if they are, or say that the times are exact"
        )
    else:
        end = _simplest_end(times[-1], last, low, high)
    return [end * point / last for point in points.tolist()]


def _simplest_end(printed: Fraction, steps: int, low: float, high: float) -> Fraction:
    """The end of the grid that is quickest to write, by itself or by its step."""
    least, most = Fraction(low), Fraction(high)
    ends = [_simplest_between(least, most), _simplest_between(least / steps, most / steps) * steps]
    ends += [printed] * (least <= printed <= most)
    return min(ends, key=lambda end: min(_complexity(end), _complexity(end / steps)))


def _simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """The fraction with the least denominator in a range above 0, by continued fractions."""
    if ceil(low) <= high:
        return Fraction(min(max(ceil(low), round((low + high) / 2)), floor(high)))
    whole = floor(low)
    return whole + 1 / _simplest_between(1 / (high - whole), 1 / (low - whole))


def _complexity(number: Fraction) -> int:
    """A decimal counts as its significant digits, and any other fraction as top times bottom."""
    if Fraction(text := rounded_text(number)) == number:
        return int(text.partition("e")[0].replace(".", "").strip("0"))
    return number.numerator * number.denominator
