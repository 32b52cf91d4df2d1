"""Bounds on a formula over a whole box of states, by exact interval arithmetic."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import reduce
from math import inf
from typing import Any, cast

from ssaref.analysis.domains.intervals import EITHER, OPERATORS, TRUE, decide, negate, truth
from ssaref.analysis.interpreter import Domain, interpret
from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational, sized
from ssaref.core.model.expressions import (
    Apply,
    Expression,
    Symbol,
    apply,
    evaluator,
    substitute,
    symbols_in,
)
from ssaref.core.model.operators import BINARY, UNARY

# The only floats are the two infinities, so nothing is rounded.
End = Rational | float
Interval = tuple[End, End]
Box = Mapping[int, Interval]  # A range of counts for each species.

# The trigonometric functions that are defined everywhere, with bounds on their values.
_RANGES: dict[str, Interval] = {"sin": (-1, 1), "cos": (-1, 1), "sech": (0, 1), "cosh": (1, inf)}
_SIGN_KEEPING: dict[str, End] = {"tanh": 1, "arctan": 2, "arccot": 2, "sinh": inf, "arcsinh": inf}


def enclose(formula: Expression, box: Box) -> Interval | None:
    """An interval that holds the formula's values, or None if it may be undefined in the box."""
    try:
        return interpret(formula, _DOMAIN, box.__getitem__)
    except (ArithmeticError, LimitError):
        return None


def with_ranges(formula: Expression, ranges: Mapping[Symbol, Interval]) -> Expression:
    """The formula with each symbol replaced by "some value in its range".

    That is the operator "between", which only this domain and that of envelopes can evaluate.
    """
    meanings: dict[Symbol, Any] = {}
    for symbol in symbols_in(formula):
        low, high = ends = cast(Any, ranges[symbol])
        meanings[symbol] = low if low == high else Apply("between", ends, 0, 1)
    return substitute(formula, meanings) if meanings else formula


def is_positive(formula: Expression, box: Box) -> bool:
    """Whether a formula is proved defined and above 0 all over a box.

    An interval alone cannot show this of 1/(1 + X), whose closed range includes 0.
    """
    value = enclose(formula, box)
    if value is None or value[0] != 0 or not isinstance(formula, Apply):
        return value is not None and value[0] > 0
    positive = (is_positive(operand, box) for operand in formula.operands)
    match formula.operator:
        case "multiply" | "divide" | "min":
            return all(positive)
        case "add":
            terms = (enclose(term, box) for term in formula.operands)
            return all(term and term[0] >= 0 for term in terms) and any(positive)
        case "max":
            return any(positive)
        case "power":
            return next(positive)
    return formula.operator == "exp"


def _apply(formula: Apply, operands: Iterable[Interval]) -> Interval:
    operator, parts = formula.operator, list(operands)
    if operator in OPERATORS:
        return OPERATORS[operator](*parts)
    if operator == "between":
        return parts[0][0], parts[1][1]
    points = [low for low, high in parts if low == high and not isinstance(low, float)]
    if len(points) == len(parts):
        value = evaluator(apply(operator, *points))(())
        return value, value
    first, last = parts[0], parts[-1]
    match operator:
        case "add":
            return reduce(add, parts)
        case "subtract":
            return _subtract(first, last)
        case "multiply":
            return reduce(multiply, parts)
        case "divide":
            return multiply(first, reciprocal(last))
        case "power":
            return _power(first, last)
        case "floor" | "ceil":
            return _increasing(operator, first)
        case "choose" if first[0] >= 0:
            return _increasing(operator, first, last[0])
        case "exp":
            return 0, inf
        case "ln" if first[0] > 0:
            return (0 if first[0] >= 1 else -inf), inf
        case "quotient" | "remainder" if last[0] > 0:
            return (0 if first[0] >= 0 else -inf), inf
        case "<" | "<=" | ">" | ">=":
            truths = [BINARY[operator]((end > 0) - (end < 0), 0) for end in _subtract(first, last)]
            return min(truths), max(truths)
        case "==" | "!=":
            unequal = truth(_subtract(first, last))
            return unequal if operator == "!=" else _subtract(TRUE, unequal)
        case "not":
            return _subtract(TRUE, truth(first))
        case "xor":
            return EITHER
        case _ if operator in _RANGES:
            return _RANGES[operator]
        case _ if size := _SIGN_KEEPING.get(operator):
            return (0 if first[0] >= 0 else -size), (0 if first[1] < 0 else size)
    raise ArithmeticError(f"{operator} may be undefined")


_DOMAIN = Domain[Interval](lambda number: (number, number), _apply, decide)


def _increasing(operator: str, value: Interval, *others: End) -> Interval:
    """An operator that rises with its first operand, and is infinite where that is."""
    function: Callable[..., End] = (BINARY if others else UNARY)[operator]
    low, high = (end if isinstance(end, float) else function(end, *others) for end in value)
    return low, high


def add(first: Interval, second: Interval) -> Interval:
    return plus(first[0], second[0]), plus(first[1], second[1])


def _subtract(first: Interval, second: Interval) -> Interval:
    return add(first, negate(second))


def plus(first: End, second: End) -> End:
    """A sum of two lower or two upper ends. With +, a long rational plus ∞ would overflow."""
    if isinstance(first, float):
        return first
    return second if isinstance(second, float) else sized(first + second)


def times(first: End, second: End) -> End:
    """A product of ends, in which 0 × ∞ is 0 because the values themselves are finite."""
    if isinstance(first, float) or isinstance(second, float):
        return (inf if (first > 0) == (second > 0) else -inf) if first and second else 0
    return sized(first * second)


def product(factors: Iterable[End]) -> End:
    return reduce(times, [1, *factors])


def multiply(first: Interval, second: Interval) -> Interval:
    corners = [times(left, right) for left in first for right in second]
    return min(corners), max(corners)


def reciprocal(value: Interval) -> Interval:
    if value[0] <= 0 <= value[1]:
        raise ZeroDivisionError
    high, low = (0 if isinstance(end, float) else Fraction(1, end) for end in value)
    return low, high


def _power(base: Interval, exponent: Interval) -> Interval:
    degree = exponent[0]
    if degree != exponent[1] or isinstance(degree, float) or degree.denominator > 1:
        if base[0] > 0 or (base[0] == 0 and degree > 0):
            return (0, 0) if base[1] == 0 else (0, inf)
        raise ArithmeticError("the power may be undefined")
    if degree == 0:
        return 1, 1
    if degree < 0:
        base, degree = reciprocal(base), -degree
    return _increasing("power", base if degree % 2 else OPERATORS["abs"](base), degree)
