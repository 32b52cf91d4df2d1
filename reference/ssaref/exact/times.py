"""Exact waits and times, at a constant cost for each event.

A time is a sum of waits. Kept as one fraction, its denominator would grow with every event. So a
`Time` is an unevaluated sum with a cheap enclosure, and goes back to its terms only when the
enclosure leaves a comparison or a digit open.
"""

from __future__ import annotations

import marshal
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from io import BytesIO

from ssaref.exact import enclosures
from ssaref.exact.enclosures import ZERO, Enclosure
from ssaref.exact.rationals import Rational, decimal_text, exact_text, round_ratio

FIRST_BITS = 112
# A rational sum that is still undecided here is probably a true tie, and is added up exactly.
LAST_RATIONAL_BITS = 4096

# (p, q) stands for p/q, and (p, q, r, s) for p/q × −ln(r/s).
Term = tuple[int, ...]


@dataclass(slots=True)
class NegativeLog:
    """The irrational number −ln(v)/divisor, for 0 < v < 1."""

    v: Fraction
    divisor: Rational = 1

    def __truediv__(self, rate: Rational) -> NegativeLog:
        return NegativeLog(self.v, rate if self.divisor == 1 else self.divisor * rate)

    def __str__(self) -> str:
        text = f"−ln({exact_text(self.v)})"
        return text if self.divisor == 1 else f"{text}/({exact_text(self.divisor)})"


Wait = Fraction | NegativeLog


class _Ledger:
    """The terms of the successive times of one path, which all share it.

    The terms are packed, to about 40 bytes each. The latest sum at each precision is kept, so
    that refining every time of a path in turn is still linear.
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
        for term in self.terms(start, end):
            total = enclosures.add(total, _enclose(term, bits))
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
    logarithm = enclosures.enclose_negative_log(term[2], term[3], bits)
    return enclosures.scale(logarithm, term[0], term[1])


class Time:
    """An exact time. `Time()` is 0; add waits to it, and compare it with rationals."""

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
            term = wait.as_integer_ratio()
        ledger = self._ledger
        if len(ledger.packed) > self._end:  # Another time already continues from this one.
            ledger = _Ledger(ledger.packed[: self._end])
        ledger.packed += marshal.dumps(term)
        enclosure = enclosures.add(self._enclosure, _enclose(term, FIRST_BITS))
        return Time(ledger, enclosure, self.is_rational and len(term) == 2)

    def compare(self, other: Rational) -> int:
        """The sign of this time less a rational. [EXACT-1]"""
        numerator, denominator = other.as_integer_ratio()
        sign = enclosures.compare(self._enclosure, numerator, denominator)
        if sign is not None:
            return sign
        for enclosure in self._refinements():
            if (sign := enclosures.compare(enclosure, numerator, denominator)) is not None:
                return sign
        exact = self.fraction()
        return (exact > other) - (exact < other)

    def rounded(self, digits: int = 17) -> Decimal:
        """This time, correctly rounded to so many significant digits. [EXACT-2]"""
        for low, high, exponent in self._refinements():
            up, unit = max(exponent, 0), 1 << max(-exponent, 0)
            candidate = round_ratio(low << up, unit, digits)
            if candidate == round_ratio(high << up, unit, digits):
                return candidate
        return round_ratio(*self.fraction().as_integer_ratio(), digits)

    def _refinements(self) -> Iterator[Enclosure]:
        """Ever narrower enclosures. An irrational time ties with nothing, so it has no last one."""
        yield self._enclosure
        bits = 2 * FIRST_BITS
        while bits <= LAST_RATIONAL_BITS or not self.is_rational:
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
        return float(self.rounded(25))

    def __ge__(self, other: Rational) -> bool:
        return self.compare(other) >= 0

    def __gt__(self, other: Rational) -> bool:
        return self.compare(other) > 0

    def __le__(self, other: Rational) -> bool:
        return self.compare(other) <= 0

    def __lt__(self, other: Rational) -> bool:
        return self.compare(other) < 0

    def __eq__(self, other: object) -> bool:
        """Equal to a rational of the same value, or to a time with the same terms or value."""
        if not isinstance(other, Time):
            return isinstance(other, int | Fraction) and self.compare(other) == 0
        if self.is_rational and other.is_rational:
            return self.fraction() == other.fraction()
        return self._enclosure == other._enclosure and self._terms() == other._terms()

    def _terms(self) -> list[Term]:
        return list(self._ledger.terms(0, self._end))

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"Time({self.text()})"
