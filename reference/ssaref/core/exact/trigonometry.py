"""MathML's circular and hyperbolic functions, and their inverses. [implements EXACT-4]

By Lindemann's theorem each is irrational at every rational argument but at most one, which is 0 or
1. An argument outside a function's domain raises ArithmeticError.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from math import isqrt

from ssaref.core.exact.enclosures import Enclosure, add, divide, negate, scale
from ssaref.core.exact.irrationals import enclose_exponential, enclose_ln, rounded
from ssaref.core.exact.rationals import Rational
from ssaref.core.exact.transcendentals import enclose_angle, enclose_pi, enclose_sine

_Function = Callable[[Rational], Rational]
_Encloser = Callable[[Rational, int], Enclosure]

# Past this, tanh is within 2^−287 of ±1. So it and coth round to ±1.
SATURATION = 100


def _one(x: Rational, bits: int) -> Enclosure:
    return 1, 1, 0


def _sin(x: Rational, bits: int) -> Enclosure:
    return enclose_sine(*x.as_integer_ratio(), 0, bits)


def _cos(x: Rational, bits: int) -> Enclosure:
    return enclose_sine(*x.as_integer_ratio(), 1, bits)


def _sinh(x: Rational, bits: int) -> Enclosure:
    return scale(add(enclose_exponential(x, bits), negate(enclose_exponential(-x, bits))), 1, 2)


def _cosh(x: Rational, bits: int) -> Enclosure:
    return scale(add(enclose_exponential(x, bits), enclose_exponential(-x, bits)), 1, 2)


def _enclose_quotient(top: _Encloser, bottom: _Encloser, x: Rational, bits: int) -> Enclosure:
    while (divisor := bottom(x, bits))[0] * divisor[1] <= 0:
        bits *= 2
    return divide(top(x, bits), divisor, bits)


def _quotient(top: _Encloser, bottom: _Encloser) -> _Function:
    """A function that is one of the five above divided by another."""
    enclose = partial(_enclose_quotient, top, bottom)

    def function(x: Rational) -> Rational:
        if x:
            return rounded(enclose, x)
        if bottom in (_sin, _sinh):
            raise ArithmeticError("division by zero")
        return 0 if top in (_sin, _sinh) else 1

    return function


def _saturating(function: _Function) -> _Function:
    return lambda x: function(max(-SATURATION, min(x, SATURATION)))


def _angle(square: Rational, bits: int) -> Enclosure:
    """The angle from 0 to π/2 whose sine has this square."""
    if 2 * square > 1:
        return add(scale(enclose_pi(bits), 1, 2), negate(_angle(1 - square, bits)))
    return enclose_angle(*square.as_integer_ratio(), bits)


def _enclose_arccos(x: Rational, bits: int) -> Enclosure:
    angle = _angle(1 - x * x, bits)
    return angle if x > 0 else add(enclose_pi(bits), negate(angle))


def _log_of_sum(x: Rational, square: Rational, bits: int) -> Enclosure:
    """ln(x + √square), for a sum above 1. There, ln changes by less than its argument does."""
    root = Fraction(isqrt(int(square * 4**bits)), 2**bits)
    return add(enclose_ln(x + root, bits), (0, 1, -bits))


def _odd(enclose: _Encloser) -> _Function:
    """An odd function, from an enclosure of it above 0."""
    return lambda x: x and (1 if x > 0 else -1) * rounded(enclose, max(x, -x))


def _zero_at_one(enclose: _Encloser) -> _Function:
    return lambda x: 0 if x == 1 else rounded(enclose, x)


def _only(is_in_domain: Callable[[Rational], bool], function: _Function) -> _Function:
    def checked(x: Rational) -> Rational:
        if not is_in_domain(x):
            raise ArithmeticError("an inverse function of a number outside its domain")
        return function(x)

    return checked


def _of_reciprocal(function: _Function) -> _Function:
    return _only(bool, lambda x: function(1 / Fraction(x)))


_arcsin = _only(lambda x: x * x <= 1, _odd(lambda x, bits: _angle(x * x, bits)))
_arccos = _only(lambda x: x * x <= 1, _zero_at_one(_enclose_arccos))
_arctan = _odd(lambda x, bits: _angle(Fraction(x * x, 1 + x * x), bits))
_arcsinh = _odd(lambda x, bits: _log_of_sum(x, x * x + 1, bits))
_arccosh = _only(lambda x: x >= 1, _zero_at_one(lambda x, bits: _log_of_sum(x, x * x - 1, bits)))
_arctanh = _only(
    lambda x: x * x < 1,
    _odd(lambda x, bits: scale(enclose_ln(Fraction(1 + x, 1 - x), bits), 1, 2)),
)

TRIGONOMETRIC: dict[str, _Function] = {
    "sin": _quotient(_sin, _one),
    "cos": _quotient(_cos, _one),
    "tan": _quotient(_sin, _cos),
    "sec": _quotient(_one, _cos),
    "csc": _quotient(_one, _sin),
    "cot": _quotient(_cos, _sin),
    "sinh": _quotient(_sinh, _one),
    "cosh": _quotient(_cosh, _one),
    "tanh": _saturating(_quotient(_sinh, _cosh)),
    "sech": _quotient(_one, _cosh),
    "csch": _quotient(_one, _sinh),
    "coth": _saturating(_quotient(_cosh, _sinh)),
    "arcsin": _arcsin,
    "arccos": _arccos,
    "arctan": _arctan,
    "arcsec": _of_reciprocal(_arccos),
    "arccsc": _of_reciprocal(_arcsin),
    "arccot": lambda x: _arctan(1 / Fraction(x)) if x else _arcsin(1),
    "arcsinh": _arcsinh,
    "arccosh": _arccosh,
    "arctanh": _arctanh,
    "arcsech": _of_reciprocal(_arccosh),
    "arccsch": _of_reciprocal(_arcsinh),
    "arccoth": _of_reciprocal(_arctanh),
}
