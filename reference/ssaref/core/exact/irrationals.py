"""Powers, exponentials and logarithms of rationals, each given a rational value.
[implements EXACT-4]

Each function returns the true value where that is rational, and otherwise rounds it once. An
argument outside a function's domain raises ArithmeticError.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from math import isqrt
from typing import Any

from mpmath import libmp
from mpmath.ctx_iv import MPIntervalContext

from ssaref.core.exact.rationals import Rational, bit_size, require_size, sized

ROUNDING_BITS = 256

# Each irrational function, in the interval arithmetic of the context `real`.
_ENCLOSURES: dict[str, Callable[..., Any]] = {
    "power": lambda real, x, y: real.exp(y * real.log(x)),
    "exp": lambda real, x: real.exp(x),
    "ln": lambda real, x: real.log(x),
    "log": lambda real, x, y: real.log(x) / real.log(y),
    "pi": lambda real: +real.pi,
}


def power(base: Rational, exponent: Rational) -> Rational:
    """base^exponent, with 0^0 = 1."""
    if base == 0 and exponent < 0:
        raise ArithmeticError("0 to a negative power")
    if base < 0 and exponent.denominator > 1:
        raise ArithmeticError("a fractional power of a negative number")
    root = _rational_root(base, exponent.denominator)
    if root is None:
        require_size(bit_size(base) * abs(int(exponent)))
        return _round("power", base, exponent)
    whole = exponent.numerator
    # The first test is cheap and stops 9^9^9^9 before the work; the second is the limit itself.
    require_size((bit_size(root) - 1) * abs(whole))
    return sized(root**whole if whole >= 0 else Fraction(root) ** whole)


def exp(exponent: Rational) -> Rational:
    """e^exponent, which is irrational except at 0."""
    require_size(abs(int(exponent)) * 3 // 2)
    return 1 if exponent == 0 else _round("exp", exponent)


def ln(value: Rational) -> Rational:
    """The natural logarithm, which is irrational except at 1."""
    if value <= 0:
        raise ArithmeticError("the logarithm of a number that is not positive")
    return 0 if value == 1 else _round("ln", value)


def log(value: Rational, base: Rational) -> Rational:
    """The logarithm to a base."""
    if base == 1:
        raise ArithmeticError("a logarithm to base 1")
    # If the result is p/q then base is a q-th power, so q is at most its length in bits.
    guess = (Fraction(ln(value)) / ln(base)).limit_denominator(bit_size(base))
    root = _rational_root(base, guess.denominator)
    plausible = root is not None and (bit_size(root) - 1) * abs(guess.numerator) <= bit_size(value)
    if plausible and power(base, guess) == value:
        return guess
    return _round("log", value, base)


def pi() -> Rational:
    """π, rounded."""
    return _round("pi")


def _rational_root(value: Rational, degree: int) -> Rational | None:
    if degree == 1:
        return value
    top, bottom = _whole_root(value.numerator, degree), _whole_root(value.denominator, degree)
    return None if top is None or bottom is None else Fraction(top, bottom)


def _whole_root(value: int, degree: int) -> int | None:
    if value < 2:
        return value
    if degree >= value.bit_length():
        return None
    root = isqrt(value) if degree == 2 else _nearest_root(value, degree)
    return root if root**degree == value else None


def _nearest_root(value: int, degree: int) -> int:
    bits = value.bit_length() // degree + 64
    return int(libmp.to_int(libmp.mpf_nthroot(libmp.from_int(value), degree, bits), "n"))


@lru_cache(maxsize=4096)  # A path comes back to the same counts again and again.
def _round(function: str, *arguments: Rational) -> Fraction:
    """Narrow an interval until both ends round alike. The value is irrational, so this ends."""
    bits = ROUNDING_BITS + 64
    while True:
        real = _interval_context(bits)
        operands = [real.mpf(x.numerator) / x.denominator for x in arguments]
        enclosure = _ENCLOSURES[function](real, *operands)
        low, high = (libmp.mpf_pos(end, ROUNDING_BITS, "n") for end in enclosure._mpi_)
        if low == high:
            return Fraction(*map(int, libmp.to_rational(low)))
        bits *= 2


@lru_cache
def _interval_context(bits: int) -> Any:
    """A context of our own, since mpmath's global precision belongs to the caller."""
    context = MPIntervalContext()
    context.prec = bits
    return context
