"""Powers, exponentials and logarithms of rationals, as rationals. [implements EXACT-4]

Each function returns the true value where that is rational, and otherwise rounds it once. An
argument outside a function's domain raises ArithmeticError.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from math import isqrt

from ssaref.core.exact.enclosures import Enclosure, divide, enclose_ratio, negate, scale
from ssaref.core.exact.rationals import Rational, bit_size, require_size, sized
from ssaref.core.exact.transcendentals import enclose_exp, enclose_negative_log, enclose_pi

ROUNDING_BITS = 256


def power(base: Rational, exponent: Rational) -> Rational:
    """base^exponent, with 0^0 = 1."""
    if base == 0 and exponent < 0:
        raise ArithmeticError("0 to a negative power")
    if base < 0 and exponent.denominator > 1:
        raise ArithmeticError("a fractional power of a negative number")
    root = _rational_root(base, exponent.denominator)
    if root is None:
        require_size(bit_size(base) * abs(int(exponent)))
        return rounded(_enclose_power, base, exponent)
    whole = exponent.numerator
    # A lower bound on the size stops 9^9^9^9 before it is computed. `sized` checks the true size.
    require_size((bit_size(root) - 1) * abs(whole))
    return sized(root**whole if whole >= 0 else Fraction(root) ** whole)


def exp(exponent: Rational) -> Rational:
    """e^exponent, which is irrational except at 0."""
    return 1 if exponent == 0 else rounded(enclose_exponential, exponent)


def ln(value: Rational) -> Rational:
    """The natural logarithm, which is irrational except at 1."""
    if value <= 0:
        raise ArithmeticError("the logarithm of a number that is not positive")
    return 0 if value == 1 else rounded(enclose_ln, value)


def log(value: Rational, base: Rational) -> Rational:
    """The logarithm to a base."""
    if base == 1:
        raise ArithmeticError("a logarithm to base 1")
    # If the result is p/q, the base is a q-th power, so q is at most the base's length in bits.
    # Only one such fraction is near the rounded result. Test it, unless its power is far too long.
    guess = (Fraction(ln(value)) / ln(base)).limit_denominator(bit_size(base))
    root, whole = _rational_root(base, guess.denominator), guess.numerator
    if root is None or (bit_size(root) - 1) * abs(whole) >= bit_size(value):
        return rounded(_enclose_log, value, base)
    return guess if Fraction(root) ** whole == value else rounded(_enclose_log, value, base)


def pi() -> Rational:
    """π, rounded."""
    return rounded(enclose_pi)


def _rational_root(value: Rational, degree: int) -> Rational | None:
    if degree == 1:
        return value
    if degree >= bit_size(value):  # Both parts have roots below 2, so only 0 and 1 are powers.
        return value if value in (0, 1) else None
    top, bottom = _floor_root(value.numerator, degree), _floor_root(value.denominator, degree)
    is_exact = top**degree == value.numerator and bottom**degree == value.denominator
    return Fraction(top, bottom) if is_exact else None


def _floor_root(value: int, degree: int) -> int:
    """Newton's method, which falls to the floor of the root from any start that is not below it."""
    if degree == 2:
        return isqrt(value)  # Quicker, for the commonest root.
    half = value.bit_length() // degree // 2  # Start from the first half of the root's bits.
    root = (_floor_root(value >> half * degree, degree) + 1) << half if half else 3
    while root**degree > value:
        root = ((degree - 1) * root + value // root ** (degree - 1)) // degree
    return root


def enclose_exponential(exponent: Rational, bits: int) -> Enclosure:
    require_size(abs(int(exponent)) * 3 // 2)  # e is under 2^(3/2).
    return enclose_exp(enclose_ratio(*exponent.as_integer_ratio(), bits), bits)


def enclose_ln(value: Rational, bits: int) -> Enclosure:
    smaller, larger = sorted(value.as_integer_ratio())
    magnitude = enclose_negative_log(smaller, larger, bits)
    return magnitude if value > 1 else negate(magnitude)


def _enclose_power(base: Rational, exponent: Rational, bits: int) -> Enclosure:
    product = scale(enclose_ln(base, bits), abs(exponent.numerator), exponent.denominator)
    return enclose_exp(product if exponent > 0 else negate(product), bits)


def _enclose_log(value: Rational, base: Rational, bits: int) -> Enclosure:
    return divide(enclose_ln(value, bits), enclose_ln(base, bits), bits)


@lru_cache(maxsize=4096)  # A path comes back to the same counts again and again.
def rounded(enclose: Callable[..., Enclosure], *arguments: Rational) -> Fraction:
    """Narrow an enclosure until both ends round alike. An irrational is no tie, so this ends."""
    bits = ROUNDING_BITS + 64
    while True:
        low, high, exponent = enclose(*arguments, bits)
        if (nearest := _nearest(low)) == _nearest(high):
            return nearest * Fraction(2) ** exponent
        bits *= 2


def _nearest(value: int) -> int:
    """The nearest integer with ROUNDING_BITS significant bits. A tie goes up."""
    unit = 1 << max(0, value.bit_length() - ROUNDING_BITS)
    return (value + unit // 2) // unit * unit
