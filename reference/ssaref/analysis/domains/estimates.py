"""Formulas over arrays of states, with a running bound on the rounding error.

Nothing here decides a doubtful case. Where an operator may be undefined, a comparison is too close
to call or a value leaves the normal range of a double, the result is NaN, which asks the caller to
use the exact evaluator.
"""

import math
from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from ssaref.analysis.domains import doubles
from ssaref.analysis.domains.doubles import HIGHER_ORDER, UNIT, normal_double
from ssaref.analysis.interpreter import Domain, interpret
from ssaref.array_types import Floats, Integers
from ssaref.core.exact.rationals import Rational
from ssaref.core.model.expressions import Apply, Expression

RELATIVE_ERROR = 2.0**-46
# Assumed of NumPy's exp, log and power: 8 units in the last place.
LIBRARY_ERROR = 16 * UNIT
# Errors are tracked to first order, and kept this small so that HIGHER_ORDER covers the rest.
MAX_ERROR = 2.0**-30
MAX_PICKS = 32

_FACTORIALS = np.array([float(math.factorial(n)) for n in range(171)])


class Estimate(NamedTuple):
    """Values with |value − exact| ≤ error × |value|, so that a 0 is exact. Either may be scalar."""

    value: Any
    error: Any
    size: float = math.inf  # If finite, the values are whole, exact and at most this large.


_UNKNOWN = Estimate(np.float64(np.nan), 0.0, 0.0)


def estimate(formula: Expression, columns: Integers) -> Floats:
    """A formula at each state, within RELATIVE_ERROR or else NaN. `columns` is species by state."""

    def count(index: int) -> Estimate:
        counts = columns[index].astype(np.float64)
        return _rounded(counts, 0.0, float(np.abs(counts).max(initial=0)))

    with np.errstate(all="ignore"):
        value, error, _ = interpret(formula, _DOMAIN, count)
    values = np.empty(columns.shape[1])
    np.add(
        _nan_where(error * HIGHER_ORDER > RELATIVE_ERROR, value), 0.0, out=values
    )  # −0 becomes 0.
    return values


def _apply(formula: Apply, values: Iterable[Estimate]) -> Estimate:
    operands = list(values)
    if formula.operator == "piecewise":
        return _piecewise(operands)
    if (operator := _OPERATORS.get(formula.operator)) is None:
        return _UNKNOWN  # A trigonometric function is left to the exact evaluator.
    if formula.operator in ("and", "or"):
        operands.insert(0, _constant(int(formula.operator == "and")))
    if len(operands) == 1:
        return _screened(operator(operands[0])) if formula.operator != "xor" else operands[0]
    return reduce(lambda first, second: _screened(operator(first, second)), operands)


def _constant(number: Rational) -> Estimate:
    value = normal_double(number)
    exact = value.as_integer_ratio() == number.as_integer_ratio() if value == value else False
    whole = exact and number.denominator == 1
    return Estimate(np.float64(value), 0.0 if exact else UNIT, abs(value) if whole else math.inf)


def _nan_where(doubt: Any, value: Any) -> Any:
    if isinstance(doubt, np.ndarray):
        return np.where(doubt, np.nan, value) if doubt.any() else value
    return value * np.nan if doubt else value


def _screened(result: Estimate) -> Estimate:
    """Make the value NaN wherever the error is large or is itself NaN."""
    if not isinstance(result.error, np.ndarray) and result.error <= MAX_ERROR:
        return result
    is_large = np.logical_not(result.error <= MAX_ERROR)
    return Estimate(_nan_where(is_large, result.value), result.error)


def _rounded(value: Any, error: Any, size: float) -> Estimate:
    """The result of one rounded operation, which is exact if it is whole and small."""
    return Estimate(value, 0.0, size) if size < 2.0**53 else Estimate(value, error + UNIT)


def _in_range(operation: Callable[..., Any], *values: Any) -> Any:
    """A basic operation, with NaN wherever it may have overflowed, underflowed or divided by 0."""
    try:
        with np.errstate(all="raise", invalid="ignore"):
            return operation(*values)
    except FloatingPointError:
        return _normal(operation(*values))


def _normal(value: Any) -> Any:
    return _nan_where((abs(value) < doubles.MIN_NORMAL) | (abs(value) > doubles.MAX_DOUBLE), value)


def _add(first: Estimate, second: Estimate) -> Estimate:
    total, size = _in_range(np.add, first.value, second.value), first.size + second.size
    if size < math.inf:
        return _rounded(total, 0.0, size)
    # Cancellation magnifies an operand's error. fmax drops the 0 × ∞ of one that has no error.
    shares = [np.fmax(abs(part.value / total) * part.error, 0.0) for part in (first, second)]
    return _rounded(total, shares[0] + shares[1], size)


def _subtract(first: Estimate, second: Estimate) -> Estimate:
    return _add(first, second._replace(value=-second.value))


def _multiply(first: Estimate, second: Estimate) -> Estimate:
    product = _in_range(np.multiply, first.value, second.value)
    return _rounded(product, first.error + second.error, first.size * second.size)


def _divide(first: Estimate, second: Estimate) -> Estimate:
    ratio = _in_range(np.divide, first.value, second.value)
    return _rounded(ratio, first.error + second.error, math.inf)


def _extreme(pick: Callable[..., Any], first: Estimate, second: Estimate) -> Estimate:
    error = np.maximum(first.error, second.error)
    return Estimate(pick(first.value, second.value), error, max(first.size, second.size))


def _whole(value: Any) -> Estimate:
    """Values that are known to be whole and exact."""
    return Estimate(value, 0.0, float(np.fmax.reduce(np.abs(value), axis=None, initial=0.0)))


def _to_whole(direction: Callable[..., Any], operand: Estimate) -> Estimate:
    value, error, _ = operand
    margin = np.where(error > 0, 2 * error + 4 * UNIT, 0.0) * abs(value)
    unsettled = direction(value - margin) != direction(value + margin)
    return _whole(_nan_where(unsettled, direction(value)))


def _quotient(first: Estimate, second: Estimate) -> Estimate:
    ratio = _divide(first, second)
    if max(first.size, second.size) < 2.0**53:
        return _whole(np.trunc(ratio.value))  # Such a ratio cannot round onto a whole number.
    return _to_whole(np.trunc, ratio)


def _remainder(first: Estimate, second: Estimate) -> Estimate:
    return _subtract(first, _multiply(second, _quotient(first, second)))


def _factorial(operand: Estimate) -> Estimate:
    value, error, _ = operand
    listed = (error == 0) & (value == np.floor(value)) & (value >= 0) & (value < len(_FACTORIALS))
    found = _FACTORIALS[np.where(listed, value, 0).astype(np.int64)]
    return Estimate(np.where(listed, found, np.nan), UNIT)


def _choose(count: Estimate, amount: Estimate) -> Estimate:
    if np.ndim(amount.value) or not (0 <= amount.value <= MAX_PICKS and count.size < 2.0**53):
        return _UNKNOWN
    picks = int(amount.value)
    factors = (_add(count, _constant(-taken)) for taken in range(picks))
    value, error, _ = reduce(_multiply, factors, _constant(1))
    ways = _divide(Estimate(value, error), _constant(math.factorial(picks)))
    return Estimate(_nan_where(np.logical_not(count.value >= 0), ways.value), ways.error)


def _exp(operand: Estimate) -> Estimate:
    value, error, _ = operand
    return Estimate(_normal(np.exp(value)), abs(value) * error + LIBRARY_ERROR)


def _ln(operand: Estimate) -> Estimate:
    value = np.log(_nan_where(operand.value <= 0, operand.value))
    return Estimate(value, np.fmax(operand.error / abs(value), 0.0) + LIBRARY_ERROR)


def _power(base: Estimate, exponent: Estimate) -> Estimate:
    x, y = base.value, exponent.value
    if np.ndim(y) == 0 and exponent.size <= 8 and y > 0:
        return reduce(_multiply, [base] * int(y))
    value = np.where((x == 0) & (y > 0), 0.0, _normal(np.power(x, y)))
    # pow gives 1 for 1^NaN and NaN^0, and cannot know whether a rounded exponent is whole.
    doubt = np.isnan(x) | np.isnan(y) | ((x < 0) & (exponent.error > 0))
    growth = np.where(x == 0, 0.0, abs(np.log(abs(x))))
    error = abs(y) * (base.error + growth * exponent.error) + LIBRARY_ERROR
    return Estimate(_nan_where(doubt, value), error)


def _truth(test: Callable[..., Any], *operands: Estimate) -> Estimate:
    """Apply a test that depends only on signs. An estimate always has the exact value's sign."""
    values = [operand.value for operand in operands]
    doubt = reduce(np.logical_or, map(np.isnan, values))
    return Estimate(np.where(doubt, np.nan, test(*values)), 0.0, 1.0)


def _compare(test: Callable[..., Any], first: Estimate, second: Estimate) -> Estimate:
    return _truth(test, _screened(_subtract(first, second)), _constant(0))


def _select(condition: Estimate, chosen: Estimate, other: Estimate) -> Estimate:
    holds = condition.value != 0
    value = _nan_where(np.isnan(condition.value), np.where(holds, chosen.value, other.value))
    return Estimate(value, np.where(holds, chosen.error, other.error), max(chosen.size, other.size))


def _piecewise(operands: list[Estimate]) -> Estimate:
    result = operands.pop() if len(operands) % 2 else _UNKNOWN
    while operands:
        result = _select(operands.pop(), operands.pop(), result)
    return result


_OPERATORS: dict[str, Callable[..., Estimate]] = {
    "add": _add,
    "subtract": _subtract,
    "multiply": _multiply,
    "divide": _divide,
    "min": partial(_extreme, np.minimum),
    "max": partial(_extreme, np.maximum),
    "negate": lambda operand: operand._replace(value=-operand.value),
    "abs": lambda operand: operand._replace(value=abs(operand.value)),
    "floor": partial(_to_whole, np.floor),
    "ceil": partial(_to_whole, np.ceil),
    "quotient": _quotient,
    "remainder": _remainder,
    "factorial": _factorial,
    "choose": _choose,
    "exp": _exp,
    "ln": _ln,
    "log": lambda value, base: _divide(_screened(_ln(value)), _screened(_ln(base))),
    "power": _power,
    "<": partial(_compare, np.less),
    "<=": partial(_compare, np.less_equal),
    ">": partial(_compare, np.greater),
    ">=": partial(_compare, np.greater_equal),
    "==": partial(_compare, np.equal),
    "!=": partial(_compare, np.not_equal),
    "not": partial(_truth, np.logical_not),
    "xor": partial(_truth, np.logical_xor),
    "and": lambda first, second: _select(first, _truth(np.bool_, second), _constant(0)),
    "or": lambda first, second: _select(first, _constant(1), _truth(np.bool_, second)),
}
_DOMAIN = Domain[Estimate](_constant, _apply)
