"""Showing in advance that the exact engine will not refuse a formula for its size.
[implements EXACT-5]

Binary64 can evaluate what the exact engine refuses, such as exp(−10⁶). To give the same error, the
filter takes a formula only if a bound on the bits of every intermediate value is within the limit.
"""

from collections.abc import Sequence
from fractions import Fraction

from ssaref.core.exact.irrationals import ROUNDING_BITS
from ssaref.core.exact.rationals import MAX_BITS
from ssaref.core.model.expressions import Apply, Count, Expression

Size = tuple[int, int]  # The most bits in a numerator and in a denominator.

FACTORIAL_BITS = 1024  # Enough for any factorial that is a finite double.
_ROUNDED = ROUNDING_BITS + 64
_TRUTHS = ("<", "<=", ">", ">=", "==", "!=", "and", "or", "xor", "not")


class Sizes:
    """Bounds on size, where exp and each power of varying degree may grow by `allowance` bits."""

    def __init__(self, count_bits: Sequence[int], allowance: int) -> None:
        self.count_bits, self.allowance = count_bits, allowance
        self.fits = True

    def reach(self, formula: Apply) -> int:
        """The largest exponent of an exp or a power that keeps within the allowance."""
        if formula.operator == "exp":
            return self.allowance * 2 // 3
        return self.allowance // (max(self.of(formula.operands[0])) + 1)

    def of(self, formula: Expression) -> Size:
        if isinstance(formula, Count):
            return self.count_bits[formula.index], 0
        if not isinstance(formula, Apply):
            return formula.numerator.bit_length(), (formula.denominator - 1).bit_length()
        top, bottom = self._applied(formula, [self.of(operand) for operand in formula.operands])
        self.fits &= max(top, bottom) < MAX_BITS
        return top, bottom

    def _applied(self, formula: Apply, sizes: list[Size]) -> Size:
        tops, bottoms = zip(*sizes, strict=True)
        everything = sum(tops) + sum(bottoms)
        match formula.operator, formula.operands[-1]:
            case "add" | "subtract", _:
                return max(tops) + sum(bottoms) + len(sizes).bit_length(), sum(bottoms)
            case "multiply", _:
                return sum(tops), sum(bottoms)
            case "min" | "max" | "piecewise" | "negate" | "abs" | "floor" | "ceil", _:
                return max(tops), max(bottoms)
            case "divide" | "quotient", _:
                return tops[0] + bottoms[1], bottoms[0] + tops[1]
            case "choose" | "power", int() as degree if degree >= 0:
                return tops[0] * degree + 1, bottoms[0] * degree
            case "power", int() | Fraction() as exponent:
                bits = (max(sizes[0]) + 1) * (abs(int(exponent)) + 1) + _ROUNDED
            case "power" | "exp", _:
                bits = self.allowance + _ROUNDED
            case "factorial", _:
                bits = FACTORIAL_BITS
            case "ln" | "log" | "remainder", _:
                bits = 2 * everything + _ROUNDED
            case operator, _ if operator in _TRUTHS:
                return 1, 0
            case _:
                bits = MAX_BITS
        return bits, bits


def fitting_sizes(formula: Expression, count_bits: Sequence[int]) -> Sizes | None:
    """The bounds with the most generous allowance that fits the limit, if any does."""
    allowance = MAX_BITS - 4 * _ROUNDED
    while allowance:
        sizes = Sizes(count_bits, allowance)
        sizes.of(formula)
        if sizes.fits:
            return sizes
        allowance = allowance * 2 // 3
    return None
