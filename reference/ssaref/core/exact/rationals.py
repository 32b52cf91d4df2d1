"""Rationals: reading them, writing them and limiting their size."""

import numbers
import re
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, cast

from ssaref.core.errors import InputError, LimitError

Rational = int | Fraction
# A number as a user may give it.
Number = int | float | str | Decimal | Fraction

MAX_BITS = 2**17
MAX_NUMBER_LENGTH = 4000
MAX_EXPONENT = 9999

_DECIMAL = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))(?:e([+-]?\d+))?", re.ASCII)
_HEX_FLOAT = re.compile(r"([+-]?)0x(?=\.?[0-9a-f])([0-9a-f]*)\.?([0-9a-f]*)(?:p([+-]?[0-9]+))?")


def as_rational(value: Number) -> Fraction:
    """A number as it was written, so that the float 0.1 is 1/10. [implements EXACT-3]"""
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return Fraction(int(value.numerator), int(value.denominator))
    number = parse_rational(str(value))
    # A float's text always reads back as that float. The text of an mpmath number may not.
    if isinstance(value, numbers.Real) and cast(Any, type(value))(str(value)) != value:
        raise InputError(f"{value} is rounded when printed; give it as a string or a Fraction")
    return number


def parse_rational(text: str) -> Fraction:
    """The exact value of a decimal, a hex float, or a ratio of two such. [implements EXACT-3]"""
    if len(text) > MAX_NUMBER_LENGTH:
        raise LimitError(f"a number is longer than the limit of {MAX_NUMBER_LENGTH} characters")
    top, slash, bottom = text.lower().partition("/")
    numerator = _parse_plain(top.strip())
    denominator = _parse_plain(bottom.strip()) if slash else 1
    if numerator is None or not denominator:
        raise InputError(f"{text!r:.80} is not a number; write it like 0.25, 2.5e-1 or 1/4")
    return numerator / denominator if slash else numerator


def _parse_plain(text: str) -> Fraction | None:
    if match := _DECIMAL.fullmatch(text):
        _checked_exponent(match[2])
        return Fraction(Decimal(text))
    if match := _HEX_FLOAT.fullmatch(text):
        sign, whole, part, exponent = match.groups()
        unit = Fraction(2) ** (_checked_exponent(exponent) - 4 * len(part))
        return int(sign + whole + part, 16) * unit
    return None


def _checked_exponent(text: str | None) -> int:
    exponent = int(text or 0)
    if abs(exponent) > MAX_EXPONENT:
        raise LimitError(f"the exponent {exponent} is past the limit of ±{MAX_EXPONENT}")
    return exponent


def bit_size(value: Rational) -> int:
    """The bits in the longer of the numerator and the denominator."""
    return (abs(value.numerator) | value.denominator).bit_length()


def require_size(bits: int) -> None:
    """Refuse a number too long to compute with, such as 9^9^9^9. [implements EXACT-5]"""
    if bits > MAX_BITS:
        raise LimitError(f"a number grows past the limit of {MAX_BITS} bits")


def sized(value: Rational) -> Rational:
    """The value, once its size is checked. This is called often, so the usual case is quick."""
    numerator, denominator = value.as_integer_ratio()
    if numerator.bit_length() > MAX_BITS or denominator.bit_length() > MAX_BITS:
        require_size(bit_size(value))
    return value


def simplest(value: Rational) -> Rational:
    """A whole number as an int, which is much quicker to compute with than a Fraction."""
    return value.numerator if value.denominator == 1 else value


def round_ratio(numerator: int, denominator: int, digits: int) -> Decimal:
    """The ratio to `digits` significant digits, with ties to even. [implements EXACT-2]"""
    context = _context(digits)
    return context.normalize(context.divide(numerator, denominator))


@lru_cache
def _context(digits: int) -> Context:
    return Context(prec=digits, Emax=MAX_EMAX, Emin=MIN_EMIN)


def decimal_text(value: Decimal) -> str:
    """Positional notation, or scientific where that would need many zeros."""
    return format(value, "f" if -7 < value.adjusted() < 21 else "e")


def rounded_text(value: Rational, digits: int = 17) -> str:
    """A rational as a correctly rounded decimal."""
    return decimal_text(round_ratio(value.numerator, value.denominator, digits))


def exact_text(value: Rational) -> str:
    """A rational in full, like 4/9. It goes through Decimal, as `str` refuses a very long int."""
    top, bottom = Decimal(value.numerator), Decimal(value.denominator)
    return f"{top}" if bottom == 1 else f"{top}/{bottom}"


def brief_text(value: Rational) -> str:
    """A rational for a message: in full if it is short, and otherwise as a decimal."""
    if bit_size(value) <= (128 if value.denominator == 1 else 32):
        return exact_text(value)
    rounded = round_ratio(value.numerator, value.denominator, 17)
    return decimal_text(rounded) if rounded == value else f"about {decimal_text(rounded)}"
