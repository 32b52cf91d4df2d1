"""The exact meaning of each operator in a formula. [implements IN-8]

A truth value is 1 or 0, and any number but 0 counts as true. An operator that is undefined at its
operands raises ArithmeticError.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction

from ssaref.core.exact import irrationals
from ssaref.core.exact.rationals import Rational, bit_size, require_size, sized
from ssaref.core.exact.trigonometry import TRIGONOMETRIC


def divide(numerator: Rational, denominator: Rational) -> Fraction:
    if denominator == 0:
        raise ArithmeticError("division by zero")
    return Fraction(numerator, denominator)


def quotient(numerator: Rational, denominator: Rational) -> int:
    return math.trunc(divide(numerator, denominator))  # Towards 0, as in SBML.


def remainder(numerator: Rational, denominator: Rational) -> Rational:
    return numerator - denominator * quotient(numerator, denominator)


def factorial(value: Rational) -> int:
    if value < 0 or value.denominator > 1:
        raise ArithmeticError("the factorial of a negative or fractional number")
    require_size(int(value) * (bit_size(value) - 3))  # n! is at least (n/4)^n.
    return int(sized(math.factorial(int(value))))


def choose(count: Rational, amount: Rational) -> int:
    """The number of ways to pick `amount` of `count`. Both are whole. [implements IN-9]"""
    if count < 0:
        raise ArithmeticError("the number of ways to pick from a negative count")
    if amount == 1:
        return int(count)
    require_size(int(min(amount, count - amount)) * bit_size(count))
    return math.comb(int(count), int(amount))


def _truth(test: Callable[..., object]) -> Callable[..., int]:
    return lambda *operands: 1 if test(*operands) else 0


# These take two or more operands, and combine them from the left.
FOLDED: dict[str, Callable[[Rational, Rational], Rational]] = {
    "add": operator.add,
    "multiply": operator.mul,
    "min": min,
    "max": max,
    "xor": _truth(lambda first, second: bool(first) != bool(second)),
}

UNARY: dict[str, Callable[[Rational], Rational]] = {
    "negate": lambda value: -value,
    "abs": lambda value: max(value, -value),
    "floor": math.floor,
    "ceil": math.ceil,
    "factorial": factorial,
    "exp": irrationals.exp,
    "ln": irrationals.ln,
    "not": _truth(operator.not_),
    **TRIGONOMETRIC,
}

BINARY: dict[str, Callable[[Rational, Rational], Rational]] = {
    "subtract": operator.sub,
    "divide": divide,
    "power": irrationals.power,
    "log": irrationals.log,
    "quotient": quotient,
    "remainder": remainder,
    "choose": choose,
    "<": _truth(operator.lt),
    "<=": _truth(operator.le),
    ">": _truth(operator.gt),
    ">=": _truth(operator.ge),
    "==": _truth(operator.eq),
    "!=": _truth(operator.ne),
}

# These evaluate their operands from the left, and only as far as needed. The operands of
# "piecewise" are value, condition, value, condition, ... and perhaps a final default value.
LAZY = ("piecewise", "and", "or")

# Those whose value is a truth value.
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
LOGICAL = ("not", "and", "or", "xor")
