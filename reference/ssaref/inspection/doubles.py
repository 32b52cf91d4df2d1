"""A formula worked out in binary64, to compare with its exact value."""

import math
import operator
import sys
from collections.abc import Callable
from fractions import Fraction
from functools import reduce

from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import State
from ssaref.core.model.expressions import Apply, Count, Expression, apply, evaluator
from ssaref.inspection.records import Hazard

TOLERANCE = 2.0**-32
# A sum cancels if it is less than this share of its largest term.
CANCELLATION = 2.0**-10

_NATIVE: dict[str, Callable[[float, float], float]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": math.pow,
    "min": min,
    "max": max,
}


def nearest_double(value: Rational) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def range_hazard(rate: Rational) -> Hazard | None:
    """Whether a rate is too large or too small to be a double with all its digits."""
    fits = not rate or sys.float_info.min <= nearest_double(rate) < math.inf
    return None if fits else "outside-double-range"


class InDoubles:
    """The value of a formula at a state, with every constant and every operation rounded."""

    def __init__(self, formula: Expression, state: State) -> None:
        self._state = state
        self._has_cancelled = False
        self._has_overflowed = False
        self.largest_exponent = 0.0  # The exact value is about as many digits long.
        self.value = self._evaluate(formula)

    def hazard(self, rate: Rational) -> Hazard | None:
        """Why the value is far from the exact rate, if it is."""
        if kind := range_hazard(rate):
            return kind
        if abs(self.value - float(rate)) <= TOLERANCE * float(rate):
            return None
        if self._has_overflowed:
            return "outside-double-range"
        return "cancellation" if self._has_cancelled else "rounding"

    def _evaluate(self, formula: Expression) -> float:
        if isinstance(formula, Apply):
            value = self._operate(formula.operator, formula.operands)
        elif isinstance(formula, Count):
            value = nearest_double(self._state[formula.index])
        else:
            value = nearest_double(formula)
        self._has_overflowed |= math.isinf(value)
        return value

    def _operate(self, name: str, operands: tuple[Expression, ...]) -> float:
        if name == "piecewise":
            for piece, condition in zip(operands[::2], (*operands[1::2], 1), strict=False):
                if self._evaluate(condition):
                    return self._evaluate(piece)
            return math.nan
        if name in ("and", "or"):
            return float((all if name == "and" else any)(map(self._evaluate, operands)))
        parts = [self._evaluate(operand) for operand in operands]
        if name in ("power", "exp", "factorial"):
            self.largest_exponent = max(self.largest_exponent, abs(parts[-1]))
        value = _rounded(name, parts)
        if name in ("add", "subtract"):
            self._has_cancelled |= abs(value) < CANCELLATION * max(map(abs, parts))
        return value


def _rounded(name: str, parts: list[float]) -> float:
    """One operation, from the left. Any other than these is taken to be correctly rounded."""
    try:
        if name in _NATIVE:
            return reduce(_NATIVE[name], parts)
        return nearest_double(evaluator(apply(name, *map(Fraction, parts)))(()))
    except (OverflowError, LimitError):
        return math.inf
    except (ArithmeticError, ValueError):
        return math.nan
