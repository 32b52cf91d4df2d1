"""Exact numbers as the doubles that a plot's axis can show."""

from collections.abc import Iterable

from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational, brief_text

LARGEST = 10**300
NARROW = 10**9  # Values this many times their range are drawn from an origin of their own.


def axis_origin(name: str, values: Iterable[Rational]) -> tuple[int, str]:
    """What to subtract from a quantity so that doubles keep its spread, and the axis's label."""
    ordered = sorted(values) or [0]
    low, high = ordered[0], ordered[-1]
    if low < -LARGEST or high > LARGEST:
        raise LimitError(f"the values of {name} are too large to plot")
    if abs(int(low)) <= NARROW * (int(high - low) + 1):
        return 0, name
    sign = "\N{MINUS SIGN}" if low > 0 else "+"
    return int(low), f"{name} {sign}\n{brief_text(abs(int(low)))}"
