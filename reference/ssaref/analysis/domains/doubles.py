"""Plain binary64: rounding a number, and evaluating a formula as a typical simulator would."""

import math
import operator
import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import reduce

from ssaref.analysis.interpreter import Domain, interpret
from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import State
from ssaref.core.model.expressions import Apply, Expression, apply, evaluator

UNIT = 2.0**-53  # The unit roundoff: the largest relative error of one rounding.
HIGHER_ORDER = 1.01  # Scales a small first-order error bound to cover the higher orders.
MIN_NORMAL, MAX_DOUBLE = sys.float_info.min, sys.float_info.max
CANCELLATION = 2.0**-10  # A sum cancels if it is less than this share of its largest term.

_NATIVE: dict[str, Callable[[float, float], float]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": math.pow,
    "min": min,
    "max": max,
}


def nearest_double(number: Rational, overflow: float = math.inf) -> float:
    """The number rounded, or ±`overflow` if it is too large for a double."""
    try:
        return float(number)
    except OverflowError:
        return overflow if number > 0 else -overflow


def finite_double(number: Rational) -> float:
    return nearest_double(number, MAX_DOUBLE)


def normal_double(number: Rational) -> float:
    """The number rounded, or NaN if it is neither 0 nor in the normal range."""
    value = nearest_double(number, math.nan)
    return value if abs(value) >= MIN_NORMAL or number == 0 else math.nan


class InDoubles:
    """The value of a formula at a state, with every constant and every operation rounded."""

    def __init__(self, formula: Expression, state: State) -> None:
        self.has_cancelled = self.has_overflowed = False
        self.largest_exponent = 0.0  # A guide to the length of the exact value.
        domain = Domain(self._round, self._apply, bool)
        self.value = interpret(formula, domain, lambda index: self._round(state[index]))

    def _round(self, number: Rational) -> float:
        value = nearest_double(number)
        self.has_overflowed |= math.isinf(value)
        return value

    def _apply(self, formula: Apply, operands: Iterator[float]) -> float:
        name = formula.operator
        if name == "piecewise":
            return next(operands, math.nan)
        if name in ("and", "or"):
            return float((all if name == "and" else any)(operands))
        parts = list(operands)
        try:
            if name in _NATIVE:
                value = reduce(_NATIVE[name], parts)
            else:  # Any other operation is taken to be correctly rounded.
                value = nearest_double(evaluator(apply(name, *map(Fraction, parts)))(()))
        except (OverflowError, LimitError):
            value = math.inf
        except (ArithmeticError, ValueError):
            value = math.nan
        self.has_overflowed |= math.isinf(value)
        if name in ("add", "subtract"):
            self.has_cancelled |= abs(value) < CANCELLATION * max(map(abs, parts))
        elif name in ("power", "exp", "factorial"):
            self.largest_exponent = max(self.largest_exponent, abs(parts[-1]))
        return value
