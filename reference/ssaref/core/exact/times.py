"""Exact waits and times, at a constant cost for each event.

A time is a sum of waits. Kept as one fraction, its denominator would grow with every event. So a
`Time` keeps the list of its terms and an enclosure of their sum. It adds up the terms again, more
precisely, only when the enclosure is too wide to decide a comparison or a printed digit.
"""

from __future__ import annotations

import marshal
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from io import BytesIO
from math import inf
from operator import truediv
from typing import TypeVar, cast

from ssaref.core.errors import InputError, LimitError
from ssaref.core.exact import enclosures
from ssaref.core.exact.enclosures import ZERO, Enclosure, shifted
from ssaref.core.exact.rationals import (
    Number,
    Rational,
    as_rational,
    decimal_text,
    exact_text,
    round_ratio,
)
from ssaref.core.exact.transcendentals import enclose_negative_log
from ssaref.core.exact.zero_sums import Term, are_equal_sums

FIRST_BITS = 112  # The precision of the enclosure that every time carries.
# A comparison that this precision cannot decide is probably a tie, so that is tested exactly.
LAST_RATIONAL_BITS = 4096
MAX_PATH_GIGABYTES = 2  # For the terms of one path.

Rounded = TypeVar("Rounded")

# Terms are stored with `marshal`. In later versions of it, equal terms can give different bytes.
_MARSHAL_VERSION = 2


@dataclass(slots=True)
class NegativeLog:
    """The irrational number −ln(v)/divisor, for 0 < v < 1."""

    v: Fraction
    divisor: Rational = 1

    def __truediv__(self, rate: Rational) -> NegativeLog:
        return NegativeLog(self.v, rate if self.divisor == 1 else self.divisor * rate)

    def __str__(self) -> str:
        text, divisor = f"−ln({exact_text(self.v)})", exact_text(self.divisor)
        divisor = f"({divisor})" if "/" in divisor else divisor
        return text if self.divisor == 1 else f"{text}/{divisor}"


Wait = Fraction | NegativeLog


class _Ledger:
    """The terms of one path, at about 40 bytes each. Each time on the path is a prefix's sum.

    `start` and `end` are offsets in bytes. The latest sum at each precision is kept and extended,
    so that refining every time of a path in turn adds each term only once. Where two times go on
    from one, as a delay and a wait do, the second has a ledger that branches from the first.
    """

    def __init__(self, origin: Time | None = None) -> None:
        self.packed = bytearray()
        self.origin = origin  # The irrational time to which these terms are added, if any.
        self.earlier: int = origin._ledger.earlier + origin._end if origin else 0  # In bytes.
        self.origins: dict[int, Enclosure] = {}
        self.enclosed: dict[int, tuple[int, Enclosure]] = {}
        self.added = (0, Fraction(0))

    def terms(self, start: int, end: int) -> Iterator[Term]:
        return _unpacked(self.packed[start:end])

    def enclose(self, end: int, bits: int) -> Enclosure:
        start, total = self.enclosed.get(bits, (end + 1, ZERO))
        if start > end:
            start, total = 0, self._enclose_origin(bits)
        total = enclosures.add(total, _enclose_sum(self.terms(start, end), bits))
        self.enclosed[bits] = end, total
        return total

    def _enclose_origin(self, bits: int) -> Enclosure:
        """Earlier branches come first, in a loop, since there may be too many for recursion."""
        branches, ledger = [], self
        while ledger.origin and bits not in ledger.origins:
            branches.append((ledger, ledger.origin))
            ledger = ledger.origin._ledger
        for ledger, origin in reversed(branches):
            ledger.origins[bits] = origin._ledger.enclose(origin._end, bits)
        return self.origins.get(bits, ZERO)

    def add_up(self, end: int) -> Fraction:
        start, total = self.added if self.added[0] <= end else (0, Fraction(0))
        total = sum((Fraction(*term) for term in self.terms(start, end)), total)
        self.added = end, total
        return total


def _unpacked(packed: bytes | bytearray) -> Iterator[Term]:
    stream = BytesIO(packed)
    while stream.tell() < len(packed):
        yield marshal.load(stream)


def _unshared(first: Time, second: Time) -> list[bytes]:
    """The packed terms of each time, after the point at which the two branched."""
    tips, parts = [first, second], (deque[bytearray](), deque[bytearray]())
    while tips[0]._ledger is not tips[1]._ledger and any(tip._ledger.origin for tip in tips):
        side = tips[1]._ledger.earlier > tips[0]._ledger.earlier
        parts[side].appendleft(tips[side]._ledger.packed[: tips[side]._end])
        tips[side] = cast(Time, tips[side]._ledger.origin)
    shared = min(tip._end for tip in tips) if tips[0]._ledger is tips[1]._ledger else 0
    return [
        b"".join([tip._ledger.packed[shared : tip._end], *later])
        for tip, later in zip(tips, parts, strict=True)
    ]


def _enclose(term: Term, bits: int) -> Enclosure:
    if len(term) == 2:
        return enclosures.enclose_ratio(term[0], term[1], bits)
    logarithm = enclose_negative_log(term[2], term[3], bits)
    return enclosures.scale(logarithm, term[0], term[1])


def _enclose_sum(terms: Iterable[Term], bits: int) -> Enclosure:
    return reduce(enclosures.add, (_enclose(term, bits) for term in terms), ZERO)


class Time:
    """An exact time. `Time()` is 0; add waits to it, and compare it with numbers or times."""

    __slots__ = ("_enclosure", "_end", "_ledger", "is_rational")

    def __init__(
        self,
        ledger: _Ledger | None = None,
        enclosure: Enclosure = ZERO,
        is_rational: bool = True,
    ) -> None:
        self._ledger = ledger or _Ledger()
        self._end = len(self._ledger.packed)
        self._enclosure = enclosure
        self.is_rational = is_rational

    def __add__(self, wait: Wait) -> Time:
        term: Term
        if isinstance(wait, NegativeLog):
            term = wait.divisor.as_integer_ratio()[::-1] + wait.v.as_integer_ratio()
        else:
            term = (wait if type(wait) is Fraction else rational_of(wait)).as_integer_ratio()
        ledger = self._ledger
        if len(ledger.packed) > self._end:  # Another time extends this one, so branch.
            ledger = (Time() + self.fraction())._ledger if self.is_rational else _Ledger(self)
        if ledger.earlier + len(ledger.packed) > MAX_PATH_GIGABYTES * 10**9:  # [implements EXACT-5]
            raise LimitError(
                f"a path's exact waits pass the limit of {MAX_PATH_GIGABYTES} GB. The model may "
                "explode: give a budget of events, or a shorter horizon"
            )
        ledger.packed += marshal.dumps(term, _MARSHAL_VERSION)
        enclosure = enclosures.add(self._enclosure, _enclose(term, FIRST_BITS))
        return Time(ledger, enclosure, self.is_rational and len(term) == 2)

    def compare(self, other: Number | Time) -> int:
        """The sign of this time minus another number. [implements EXACT-1]"""
        if isinstance(other, Time):
            return self._compare_time(other)
        if type(other) is not Fraction:
            if other in (inf, -inf):
                return -1 if other == inf else 1
            other = as_rational(other)
        numerator, denominator = other.as_integer_ratio()
        if (sign := enclosures.compare(self._enclosure, numerator, denominator)) is not None:
            return sign  # The usual case, which is quicker without the loop.
        for enclosure in self._refinements():
            if (sign := enclosures.compare(enclosure, numerator, denominator)) is not None:
                return sign
        exact = self.fraction()
        return (exact > other) - (exact < other)

    def _compare_time(self, other: Time) -> int:
        """Two irrational times may be equal, as a delay of 2 and two delays of 1 are."""
        if (sign := enclosures.compare_two(self._enclosure, other._enclosure)) is not None:
            return sign
        packed = _unshared(self, other)
        if packed[0] == packed[1]:
            return 0
        if other.is_rational:
            return self.compare(other.fraction())
        mine, theirs = (Counter(_unpacked(side)) for side in packed)
        sides = [list(unshared.elements()) for unshared in (mine - theirs, theirs - mine)]
        bits = FIRST_BITS
        while (sign := enclosures.compare_two(*(_enclose_sum(x, bits) for x in sides))) is None:
            if bits > LAST_RATIONAL_BITS and are_equal_sums(*sides):
                return 0
            bits *= 2
        return sign

    def rounded_down(self, bits: int) -> Fraction:
        """A rational time itself, or an irrational one cut to so many significant bits."""
        if self.is_rational:
            return self.fraction()
        return self._round(lambda top, bottom: _cut(top, bottom, bits), bits)

    def rounded(self, digits: int = 17) -> Decimal:
        """This time, correctly rounded to `digits` significant digits. [implements EXACT-2]"""
        return self._round(lambda top, bottom: round_ratio(top, bottom, digits), digits * 10 // 3)

    def _round(self, rounding: Callable[[int, int], Rounded], bits: int = 0) -> Rounded:
        """If both ends of an enclosure round to one value, so does the time between them."""
        for low, high, exponent in self._refinements(bits):
            candidate = rounding(*shifted(low, 1, exponent))
            if candidate == rounding(*shifted(high, 1, exponent)):
                return candidate
        return rounding(*self.fraction().as_integer_ratio())

    def _refinements(self, needed: int = 0) -> Iterator[Enclosure]:
        """Ever narrower enclosures. All but the first have more than `needed` bits."""
        yield self._enclosure
        bits = FIRST_BITS + max(FIRST_BITS, needed)
        # An irrational time equals no rational, so some enclosure always decides.
        while bits <= LAST_RATIONAL_BITS + needed or not self.is_rational:
            yield self._ledger.enclose(self._end, bits)
            bits *= 2

    def fraction(self) -> Fraction:
        """The value of a rational time, as one fraction."""
        if not self.is_rational:
            raise ValueError("this time is irrational; use rounded() or text()")
        return self._ledger.add_up(self._end)

    def text(self, digits: int = 17) -> str:
        """This time as a correctly rounded decimal string."""
        return decimal_text(self.rounded(digits))

    def __float__(self) -> float:
        return float(self._round(truediv))

    def __ge__(self, other: Number | Time) -> bool:
        return self.compare(other) >= 0

    def __gt__(self, other: Number | Time) -> bool:
        return self.compare(other) > 0

    def __le__(self, other: Number | Time) -> bool:
        return self.compare(other) <= 0

    def __lt__(self, other: Number | Time) -> bool:
        return self.compare(other) < 0

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Time | int | float | Fraction | Decimal):
            return NotImplemented
        is_nan = not isinstance(other, Time) and other != other
        return not is_nan and self.compare(other) == 0

    def __format__(self, style: str) -> str:
        return format(float(self), style) if style else self.text()

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"Time({self.text()})"


def _cut(numerator: int, denominator: int, bits: int) -> Fraction:
    """A ratio whose denominator is a power of 2, rounded down to so many significant bits."""
    dropped = max(0, numerator.bit_length() - bits)
    return Fraction(numerator >> dropped << dropped, denominator)


def rational_of(value: Number | Time) -> Fraction:
    """The exact value of a number or of a rational time. [implements EXACT-3]"""
    if not isinstance(value, Time):
        return as_rational(value)
    if not value.is_rational:
        raise InputError(f"the time ≈ {value} is irrational; round it with text(digits) first")
    return value.fraction()
