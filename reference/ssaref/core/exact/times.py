"""Exact waits and times, at a constant cost for each event.

A time is a sum of waits. Kept as one fraction, its denominator would grow with every event. So a
`Time` keeps the list of its terms and an enclosure of their sum. It adds up the terms again, more
precisely, only when the enclosure is too wide to decide a comparison or a printed digit.
"""

from __future__ import annotations

import marshal
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from io import BytesIO
from math import inf
from operator import truediv
from typing import TypeVar

from ssaref.core.errors import InputError, LimitError
from ssaref.core.exact import enclosures
from ssaref.core.exact.enclosures import ZERO, Enclosure, shifted
from ssaref.core.exact.rationals import (
    MAX_BITS,
    Number,
    Rational,
    as_rational,
    decimal_text,
    exact_text,
    round_ratio,
)
from ssaref.core.exact.transcendentals import enclose_negative_log

FIRST_BITS = 112  # The precision of the enclosure that every time carries.
# A rational time that this precision cannot decide is probably a tie, so it is added up exactly.
LAST_RATIONAL_BITS = 4096
MAX_PATH_GIGABYTES = 2  # For the terms of one path.

# (p, q) stands for p/q, and (p, q, r, s) for p/q × −ln(r/s).
Term = tuple[int, ...]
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
    so that refining every time of a path in turn adds each term only once.
    """

    def __init__(self, packed: bytearray) -> None:
        self.packed = packed
        self.enclosed: dict[int, tuple[int, Enclosure]] = {}
        self.added = (0, Fraction(0))

    def terms(self, start: int, end: int) -> Iterator[Term]:
        stream = BytesIO(self.packed[start:end])
        while stream.tell() < end - start:
            yield marshal.load(stream)

    def enclose(self, end: int, bits: int) -> Enclosure:
        start, total = self.enclosed.get(bits, (0, ZERO))
        if start > end:
            start, total = 0, ZERO
        total = enclosures.add(total, _enclose_sum(self.terms(start, end), bits))
        self.enclosed[bits] = end, total
        return total

    def add_up(self, end: int) -> Fraction:
        start, total = self.added if self.added[0] <= end else (0, Fraction(0))
        total = sum((Fraction(*term) for term in self.terms(start, end)), total)
        self.added = end, total
        return total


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
        self._ledger = ledger or _Ledger(bytearray())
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
        if len(ledger.packed) > self._end:  # Another time extends this one, so take a copy.
            ledger = _Ledger(ledger.packed[: self._end])
        if self._end > MAX_PATH_GIGABYTES * 10**9:  # [implements EXACT-5]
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
        """Only users call this: neither procedure compares two times."""
        if (sign := enclosures.compare_two(self._enclosure, other._enclosure)) is not None:
            return sign
        if self._end == other._end:  # Times with the same terms are equal.
            with memoryview(other._ledger.packed)[: other._end] as packed:
                if self._ledger.packed.startswith(packed):
                    return 0
        if other.is_rational:
            return self.compare(other.fraction())
        mine, theirs = (Counter(time._ledger.terms(0, time._end)) for time in (self, other))
        sides = [list(unshared.elements()) for unshared in (mine - theirs, theirs - mine)]
        bits = FIRST_BITS
        while bits <= MAX_BITS:
            sign = enclosures.compare_two(*(_enclose_sum(terms, bits) for terms in sides))
            if sign is not None:
                return sign
            bits *= 2
        # Different terms can have equal sums, as −ln(1/4)/2 and −ln(1/2) do.
        raise LimitError(f"two irrational times agree up to the limit of {MAX_BITS} bits")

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


def rational_of(value: Number | Time) -> Fraction:
    """The exact value of a number or of a rational time. [implements EXACT-3]"""
    if not isinstance(value, Time):
        return as_rational(value)
    if not value.is_rational:
        raise InputError(f"the time ≈ {value} is irrational; round it with text(digits) first")
    return value.fraction()
