"""Checks on the arguments that the commands and the Python functions share."""

import operator
from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise

from ssaref.core.draws import WORD
from ssaref.core.errors import InputError, located
from ssaref.core.exact.rationals import Number as Number
from ssaref.core.exact.rationals import brief_text
from ssaref.core.exact.times import rational_of

MAX_POINTS = 1_000_000
MAX_DIGITS = 10_000


def exact_number(name: str, value: Number) -> Fraction:
    """A number as it was written, so that the float 0.1 is 1/10. [implements EXACT-3]"""
    with located(name):
        return rational_of(value)


def positive_number(name: str, value: Number) -> Fraction:
    """A horizon or a step. [implements IN-6]"""
    number = exact_number(name, value)
    if number <= 0:
        raise InputError(f"{name} must be above 0, not {brief_text(number)}")
    return number


def whole_number(name: str, value: int | float, least: int = 0, most: int | None = None) -> int:
    """An integer in an inclusive range. A float such as 1e6 will do, where no digit is lost."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    try:
        number = operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None
    if number < least:
        raise InputError(f"{name} must be at least {least}, not {brief_text(number)}")
    if most is not None and number > most:
        raise InputError(f"{name} must be at most {most}, not {brief_text(number)}")
    return number


def event_budget(value: int | None) -> int | None:
    """A budget, or None for no limit. [implements IN-7]"""
    return None if value is None else whole_number("budget", value)


def stream_index(name: str, value: int) -> int:
    """A seed or a run number. [implements RAND-5]"""
    if isinstance(value, float):
        raise InputError(f"{name} must be a whole number, and not a float like {value}")
    return whole_number(name, value, 0, WORD - 1)


def listed_times(times: str | Iterable[Number]) -> list[Fraction]:
    """Rising times, from a list or a text. `0,0.5,...,10` goes on in steps of 0.5."""
    items = [item.strip() for item in times.split(",")] if isinstance(times, str) else list(times)
    is_short = len(items) > 3 and isinstance(items[-2], str) and items[-2] == "..."
    grid = [exact_number("times", item) for item in (items[:-2] if is_short else items)]
    if is_short and grid[-1] > grid[-2]:
        last, step = grid[-1], grid[-1] - grid[-2]
        more = (exact_number("times", items[-1]) - last) / step
        if more.denominator > 1 or more < 1:
            raise InputError(f"times: steps of {brief_text(step)} do not lead to {items[-1]}")
        whole_number("the number of times", len(grid) + int(more), 1, MAX_POINTS)
        grid += [last + step * count for count in range(1, int(more) + 1)]
    if not grid or grid[0] < 0 or any(a >= b for a, b in pairwise(grid)) or grid[-1] > 10**280:
        raise InputError("times must rise, from 0 or later to at most 1e280")
    return grid


def time_grid(horizon: Number, points: int) -> list[Fraction]:
    """Equally spaced times from 0 to the horizon, both included."""
    end = positive_number("horizon", horizon)
    intervals = whole_number("points", points, 2, MAX_POINTS) - 1
    top, bottom = (end / intervals).as_integer_ratio()
    return [Fraction(top * index, bottom) for index in range(intervals + 1)]
