"""Bounds on the length in bits of every number that the exact evaluator meets in a formula.

Binary64 can evaluate what the exact engine refuses as too long, such as exp(−10⁶). The fast engine
must give the same error, so it evaluates a formula only if these bounds are within the limit.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from ssaref.analysis.interpreter import Domain, interpret
from ssaref.core.exact.irrationals import ROUNDING_BITS
from ssaref.core.exact.rationals import MAX_BITS, Rational
from ssaref.core.model.expressions import Apply, Expression

Size = tuple[int, int]  # The most bits in a numerator and in a denominator.

FACTORIAL_BITS = 1024  # Enough for any factorial that is a finite double.
_ROUNDED = ROUNDING_BITS + 64


class SizeBounds:
    """The bounds, if each exp and each power with a varying exponent gives `allowance` bits."""

    def __init__(self, count_sizes: Sequence[Size], allowance: int) -> None:
        self.count_sizes, self.allowance = count_sizes, allowance
        self.fits = True  # Whether every bound so far is within the limit.

    def of(self, formula: Expression) -> Size:
        return interpret(formula, Domain(_size, self._apply), self.count_sizes.__getitem__)

    def max_exponent(self, formula: Apply) -> int:
        """The largest exponent of an exp or a power that keeps within the allowance."""
        if formula.operator == "exp":
            return self.allowance * 2 // 3
        return self.allowance // (max(self.of(formula.operands[0])) + 1)

    def _apply(self, formula: Apply, sizes: Iterable[Size]) -> Size:
        tops, bottoms = zip(*sizes, strict=True)
        match formula.operator, formula.operands[-1]:
            case "add" | "subtract", _:
                top, bottom = max(tops) + sum(bottoms) + len(tops).bit_length(), sum(bottoms)
            case "multiply", _:
                top, bottom = sum(tops), sum(bottoms)
            case "min" | "max" | "piecewise" | "negate" | "abs" | "floor" | "ceil", _:
                top, bottom = max(tops), max(bottoms)
            case "divide" | "quotient", _:
                top, bottom = tops[0] + bottoms[1], bottoms[0] + tops[1]
            case "choose" | "power", int() as degree if degree >= 0:
                top, bottom = tops[0] * degree + 1, bottoms[0] * degree
            case "power", int() | Fraction() as exponent:
                top = bottom = (max(tops[0], bottoms[0]) + 1) * (abs(int(exponent)) + 1) + _ROUNDED
            case "power" | "exp", _:
                top = bottom = self.allowance + _ROUNDED
            case "factorial", _:
                top = bottom = FACTORIAL_BITS
            case "ln" | "log" | "remainder", _:
                top = bottom = 2 * (sum(tops) + sum(bottoms)) + _ROUNDED
            case "<" | "<=" | ">" | ">=" | "==" | "!=" | "and" | "or" | "xor" | "not", _:
                top, bottom = 1, 0
            case _:
                top = bottom = MAX_BITS
        self.fits &= max(top, bottom) < MAX_BITS
        return top, bottom


def _size(number: Rational) -> Size:
    return number.numerator.bit_length(), (number.denominator - 1).bit_length()


def fitting_sizes(formula: Expression, count_sizes: Sequence[Size]) -> SizeBounds | None:
    """The bounds with the largest allowance that fits the limit, if any. [implements EXACT-5]"""
    allowance = MAX_BITS - 4 * _ROUNDED
    while allowance:
        sizes = SizeBounds(count_sizes, allowance)
        sizes.of(formula)
        if sizes.fits:
            return sizes
        allowance = allowance * 2 // 3
    return None
