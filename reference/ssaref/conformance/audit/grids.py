"""The times that a simulator was asked for, and how sure they are, from its printed times."""

from collections.abc import Iterator
from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from ssaref.array_types import Flags, Floats
from ssaref.conformance.judges.samples.oracle import exact_time
from ssaref.conformance.judges.samples.rounding import Slack
from ssaref.core.errors import InputError
from ssaref.core.exact.rationals import rounded_text
from ssaref.formats.tables.printed_times import rounding_errors

# How far adding up steps in doubles may move a time, as a fraction of it.
DRIFT = 1e-10
# Times may look evenly spaced by chance if they are this few, or fewer than _MANY and rounded by
# more than this fraction of a step.
_FEW, _MANY, _COARSE = 6, 30, 0.1
_ROUND_NUMBERS = (10, 20, 25, 50, 100)


class Grid(NamedTuple):
    """One reading of the printed times."""

    times: Floats  # from 0, whether or not 0 was printed
    slack: Slack
    blur: float  # about the relative error in the clock that this could hide

    def thinned(self, stride: int) -> "Grid":
        """Every so many of the times. Rounding is a smaller part of a longer step."""
        return _grid(self.times[::stride], self.slack.times[::stride].copy(), is_even=False)


def possible_grids(printed: Floats, horizon: Fraction | None, is_exact: bool) -> list[Grid]:
    """The grids that these increasing times may have been rounded from, the likeliest first.

    `0, 0.3, 0.7, 1` may be thirds, or may be meant as they stand, and nothing in them says which.
    """
    errors = DRIFT * printed + (0 if is_exact else time_errors(printed))
    times = printed.copy()
    if horizon is not None:
        if abs(horizon - exact_time(printed[-1])) > errors[-1]:
            problem = f"the last time is {rounded_text(exact_time(printed[-1]))}"
            raise InputError(f"{problem}, but the horizon is {rounded_text(horizon)}")
        times[-1] = horizon
    regular = [*_even_from_zero(printed, errors, horizon), *_between_ends(times, printed, errors)]
    is_coarse = errors.max() > _COARSE * np.diff(printed).min(initial=np.inf)
    is_even = bool(regular) and len(times) > (_MANY if is_coarse else _FEW) and _is_even(regular[0])
    candidates = [*regular, times] if is_even or not is_coarse else [times, *regular]
    if regular and _are_same(regular[0], times):
        candidates = regular[:1]

    grids: list[Grid] = []
    # Equal steps that were rounded can look like several stretches of round ones.
    may_be_even = len(times) > _FEW and any(map(_is_even, regular)) and not _is_even(times)
    is_meant, lead = _is_meant(printed) and not may_be_even, int(printed[0] > 0)
    for candidate in candidates:
        if any(_are_same(candidate, earlier.times[lead:]) for earlier in grids):
            continue
        # A time that was cut off, and not rounded to nearest, is off by up to twice as much.
        unsure = 0 * errors if is_meant else 2 * errors + np.abs(candidate - printed)
        unsure[-1] *= horizon is None
        grids.append(_grid(np.pad(candidate, (lead, 0)), np.pad(unsure, (lead, 0)), is_even))
    return grids


def time_errors(printed: Floats) -> Floats:
    """How far printing may have moved each time, if it kept fixed decimals or two digits."""
    errors = rounding_errors(printed, np.zeros(len(printed), np.int64))
    return errors.clip(0, np.maximum(errors.min(), 0.5 * _second_place(printed)))


def _grid(times: Floats, unsure: Floats, is_even: bool) -> Grid:
    unsure[0] = 0
    steps = unsure[1:] + unsure[:-1]
    if is_even:  # Then only the ends are in doubt.
        first = int(not np.allclose(times[2], 2 * times[1], rtol=DRIFT, atol=0))
        steps[first:] = (unsure[first] + unsure[-1]) / (len(steps) - first)
        unsure = np.minimum(unsure, np.append(0, steps.cumsum()))
    return Grid(times, Slack(unsure, steps), float(np.mean(unsure[1:] / times[1:])))


def _second_place(numbers: Floats) -> Floats:
    """The unit of each number's second significant digit."""
    return np.asarray(10 ** (np.floor(np.log10(np.maximum(numbers, 1e-300))) - 1))


def _is_meant(printed: Floats) -> bool:
    """Whether each time is round, or is one of three that are a round step apart.

    Round means 1, 2, 2.5 or 5 times a power of ten. A whole step of two digits also counts.
    """

    def is_round(numbers: Floats, or_whole: bool = False) -> Flags:
        place = _second_place(numbers)
        digits = np.rint(numbers / place)
        is_short = np.abs(numbers / place - digits) < 1e-5
        is_whole = or_whole & (np.abs(numbers - np.rint(numbers)) < 1e-6 * numbers)
        return np.asarray(is_short & (np.isin(digits, _ROUND_NUMBERS) | is_whole))

    times = np.append(0, printed[printed > 0])
    steps = np.diff(times)
    is_stride = is_round(steps, or_whole=True)
    is_middle = is_stride[1:] & (np.abs(np.diff(steps)) < 1e-6 * steps[1:])
    in_stride = np.convolve(is_middle, [1, 1, 1]) > 0 if len(steps) > 1 else is_stride[[0, 0]]
    return bool((in_stride | is_round(times))[1:].all())


def _is_even(times: Floats) -> bool:
    steps = np.diff(times[times > 0])
    return bool(np.ptp(steps) <= DRIFT * times[-1])


def _are_same(times: Floats, others: Floats) -> bool:
    return bool((np.abs(times - others) <= DRIFT * times).all())


def _even_from_zero(printed: Floats, errors: Floats, horizon: Fraction | None) -> Iterator[Floats]:
    """An evenly spaced grid, if one fits. It ends at `horizon`, or at the simplest end."""
    points = np.arange(len(printed)) + (printed[0] > 0)
    last, is_later = int(points[-1]), points > 0
    low = float(((printed - errors)[is_later] * last / points[is_later]).max())
    high = float(((printed + errors)[is_later] * last / points[is_later]).min())
    if low > high or (horizon is not None and not low <= horizon <= high):
        return
    if (np.abs(printed - printed[-1] * points / last) <= DRIFT * printed[-1]).all():
        low, high = printed[-1] * (1 - DRIFT), printed[-1] * (1 + DRIFT)
    end = horizon or _simplest_end(exact_time(printed[-1]), last, low, high)
    yield points / last * float(end)


def _between_ends(times: Floats, printed: Floats, errors: Floats) -> Iterator[Floats]:
    """The linear and the logarithmic grid from the first time after 0 to the last, if they fit."""
    zeros = int(times[0] == 0)
    count = len(times) - zeros
    for spacing in (np.linspace, np.geomspace) if count > 2 else ():
        grid = np.pad(spacing(times[zeros], times[-1], count), (zeros, 0))
        if (np.abs(grid - printed) <= errors).all():
            yield grid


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
