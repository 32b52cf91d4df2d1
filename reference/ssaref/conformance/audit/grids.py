"""Recovering the grid of times that a simulator was asked for from its printed, rounded times."""

from collections.abc import Iterator
from fractions import Fraction
from math import ceil, floor

import numpy as np

from ssaref.array_types import Floats
from ssaref.core.errors import InputError
from ssaref.core.exact.rationals import rounded_text
from ssaref.formats.tables.printed_times import rounding_errors

Grid = list[Fraction]

# How far adding up steps in doubles may move a time, as a share of the last time.
DRIFT = 1e-10
# This few times can look evenly spaced by chance, if rounded by more than this share of a step.
_FEW, _COARSE = 6, 0.1
# Two grids count as the same if no time differs by more than this share of the step before it.
_SAME = 1e-4


def possible_grids(printed: Floats, horizon: Fraction | None, is_exact: bool) -> list[Grid]:
    """The grids that these increasing times may have been rounded from, the likeliest first.

    `0, 0.3, 0.7, 1` may be thirds, or may be meant as they stand, and nothing in them says which.
    """
    times = [Fraction(repr(time)) for time in printed.tolist()]
    errors = 0 * printed if is_exact else rounding_errors(printed, np.zeros(len(times), np.int64))
    errors += DRIFT * printed[-1]
    if horizon is not None and abs(horizon - times[-1]) > errors[-1]:
        problem = f"the last time is {rounded_text(times[-1])}"
        raise InputError(f"{problem}, but the horizon is {rounded_text(horizon)}")

    times[-1] = horizon or times[-1]
    candidates = [times, *_regular_between_ends(times, printed, errors)]
    if even := _even_from_zero(printed, errors, horizon):
        if _are_same(even, times):
            return [even]
        is_coarse = errors.max() > _COARSE * float(even[-1]) / np.count_nonzero(printed)
        candidates.insert(1 if is_coarse and len(times) <= _FEW else 0, even)

    grids: list[Grid] = []
    for grid in candidates:
        if not any(_are_same(grid, earlier) for earlier in grids):
            grids.append(grid)
    return grids


def _are_same(grid: Grid, other: Grid) -> bool:
    times, others = np.array(grid, np.float64), np.array(other, np.float64)
    return bool((np.abs(times - others) <= _SAME * np.diff(times, prepend=0)).all())


def _even_from_zero(printed: Floats, errors: Floats, horizon: Fraction | None) -> Grid | None:
    """An evenly spaced grid, if one fits. It ends at `horizon`, or at the simplest end."""
    points = np.arange(len(printed)) + (printed[0] > 0)
    last, is_later = int(points[-1]), points > 0
    low = float(((printed - errors)[is_later] * last / points[is_later]).max())
    high = float(((printed + errors)[is_later] * last / points[is_later]).min())
    if low > high or (horizon is not None and not low <= horizon <= high):
        return None
    if (np.abs(printed - printed[-1] * points / last) <= DRIFT * printed[-1]).all():
        low, high = printed[-1] * (1 - DRIFT), printed[-1] * (1 + DRIFT)
    end = horizon or _simplest_end(Fraction(repr(float(printed[-1]))), last, low, high)
    return [end * point / last for point in points.tolist()]


def _regular_between_ends(times: Grid, printed: Floats, errors: Floats) -> Iterator[Grid]:
    """The linear and the logarithmic grid from the first time after 0 to the last, if they fit."""
    zeros = int(times[0] == 0)
    count = len(times) - zeros
    for spacing in (np.linspace, np.geomspace) if count > 2 else ():
        inner = spacing(float(times[zeros]), float(times[-1]), count)[1:-1]
        if (np.abs(inner - printed[zeros + 1 : -1]) <= errors[zeros + 1 : -1]).all():
            yield [*times[: zeros + 1], *map(Fraction, inner.tolist()), times[-1]]


def _simplest_end(printed: Fraction, steps: int, low: float, high: float) -> Fraction:
    """The end from `low` to `high` that is shortest to write, or whose step is."""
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
    """A decimal's significant digits as an integer, or else numerator times denominator."""
    if Fraction(text := rounded_text(number)) == number:
        return int(text.partition("e")[0].replace(".", "").strip("0"))
    return number.numerator * number.denominator
