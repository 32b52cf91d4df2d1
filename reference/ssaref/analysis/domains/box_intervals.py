"""Bounds on a formula over a whole box of states, by exact interval arithmetic."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import reduce
from math import inf

from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational, bit_size, require_size
from ssaref.core.model.expressions import Apply, Count, Expression, apply, evaluator
from ssaref.core.model.operators import BINARY, FOLDED, UNARY

# The only floats are the two infinities, so nothing is rounded.
End = Rational | float
Interval = tuple[End, End]
Box = Mapping[int, Interval]

ANYTHING: Interval = (-inf, inf)
_TRUE, _FALSE, _EITHER = (1, 1), (0, 0), (0, 1)


def enclose(formula: Expression, box: Box) -> Interval | None:
    """An interval that holds the formula's values, or None if it may be undefined in the box."""
    try:
        return _enclose(formula, box)
    except (ArithmeticError, LimitError):
        return None


def is_positive(formula: Expression, box: Box) -> bool:
    """Whether a formula is proved defined and above 0 all over a box.

    A closed interval cannot show this of 1/(1 + X), which comes as near to 0 as one likes.
    """
    value = enclose(formula, box)
    if value is None or value[0] != 0 or not isinstance(formula, Apply):
        return value is not None and value[0] > 0
    positive = (is_positive(operand, box) for operand in formula.operands)
    match formula.operator:
        case "multiply" | "divide" | "min":
            return all(positive)
        case "add":
            return all(_enclose(term, box)[0] >= 0 for term in formula.operands) and any(positive)
        case "max":
            return any(positive)
        case "power":
            return next(positive)
    return formula.operator == "exp"


def _enclose(formula: Expression, box: Box) -> Interval:
    if isinstance(formula, Count):
        return box[formula.index]
    if not isinstance(formula, Apply):
        return formula, formula
    if formula.operator == "piecewise":
        return _piecewise(formula.operands, box)
    parts = [_enclose(operand, box) for operand in formula.operands]
    points = [low for low, high in parts if low == high and not isinstance(low, float)]
    if len(points) == len(parts):
        value = evaluator(apply(formula.operator, *points))(())
        return value, value
    return _operate(formula.operator, parts)


def _operate(operator: str, parts: list[Interval]) -> Interval:
    first, last = parts[0], parts[-1]
    low, high = first
    match operator:
        case "add":
            return reduce(_add, parts)
        case "subtract":
            return _add(first, _negate(last))
        case "negate":
            return _negate(first)
        case "multiply":
            return reduce(_multiply, parts)
        case "divide":
            return _multiply(first, _reciprocal(last))
        case "power":
            return _power(first, last)
        case "abs":
            return max(0, low, -high), max(-low, high)
        case "min" | "max":
            pick = min if operator == "min" else max
            return pick(part[0] for part in parts), pick(part[1] for part in parts)
        case "floor" | "ceil":
            return _rising(operator, low), _rising(operator, high)
        case "choose" if low >= 0:
            return _rising(operator, low, last[0]), _rising(operator, high, last[0])
        case "exp":
            return 0, inf
        case "ln" if low > 0:
            return (0, inf) if low >= 1 else ANYTHING
        case "quotient" | "remainder" if last[0] > 0:
            return (0, inf) if low >= 0 else ANYTHING
        case "<" | "<=" | ">" | ">=":
            ends = _add(first, _negate(last))
            truths = [BINARY[operator]((end > 0) - (end < 0), 0) for end in ends]
            return min(truths), max(truths)
        case "==" | "!=":
            unequal = _truth(_add(first, _negate(last)))
            return unequal if operator == "!=" else _add(_TRUE, _negate(unequal))
        case "not":
            return _add(_TRUE, _negate(_truth(first)))
        case "and" | "or":
            return _operate("min" if operator == "and" else "max", [*map(_truth, parts)])
        case "xor":
            return _EITHER
    raise ArithmeticError(f"{operator} may be undefined")


def _piecewise(operands: Sequence[Expression], box: Box) -> Interval:
    values = []
    conditions = [*operands[1::2], 1]  # The value for "otherwise", if there is one, always applies.
    for value, condition in zip(operands[::2], conditions, strict=False):
        truth = _truth(_enclose(condition, box))
        if truth != _FALSE:
            values.append(_enclose(value, box))
        if truth == _TRUE:
            return min(low for low, _ in values), max(high for _, high in values)
    raise ArithmeticError("perhaps no piece applies")


def _truth(value: Interval) -> Interval:
    if value[0] > 0 or value[1] < 0:
        return _TRUE
    return _FALSE if value == _FALSE else _EITHER


def _rising(operator: str, end: End, *others: End) -> End:
    """A function that never falls and has no bound, at one end of an interval."""
    if isinstance(end, float):
        return end
    return BINARY[operator](end, Fraction(others[0])) if others else UNARY[operator](end)


def _negate(value: Interval) -> Interval:
    return -value[1], -value[0]


def _add(first: Interval, second: Interval) -> Interval:
    return plus(first[0], second[0]), plus(first[1], second[1])


def plus(first: End, second: End) -> End:
    """A sum of two lower or two upper ends. Python's would turn a long rational into a float."""
    if isinstance(first, float):
        return first
    return second if isinstance(second, float) else _checked("add", first, second)


def times(first: End, second: End) -> End:
    """A product of ends, in which 0 × ∞ is 0 because the values themselves are finite."""
    if isinstance(first, float) or isinstance(second, float):
        return (inf if (first > 0) == (second > 0) else -inf) if first and second else 0
    return _checked("multiply", first, second)


def _checked(operator: str, first: Rational, second: Rational) -> Rational:
    value = FOLDED[operator](first, second)
    require_size(bit_size(value))
    return value


def _multiply(first: Interval, second: Interval) -> Interval:
    corners = [times(left, right) for left in first for right in second]
    return min(corners), max(corners)


def _reciprocal(value: Interval) -> Interval:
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
        base, degree = _reciprocal(base), -degree
    low, high = base if degree % 2 else _operate("abs", [base])
    return _rising("power", low, degree), _rising("power", high, degree)
