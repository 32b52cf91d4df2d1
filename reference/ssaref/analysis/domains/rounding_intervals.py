"""The values that a formula can take in binary64, in any order of its sums and products.

A span is an interval that holds all those values, and docs/replay.md derives its width. A formula
that may overflow, underflow or be undefined has no span, and raises ArithmeticError.
"""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NamedTuple

from ssaref.analysis.domains import intervals
from ssaref.analysis.domains.doubles import MIN_NORMAL
from ssaref.analysis.interpreter import Domain, interpret
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import State
from ssaref.core.model.expressions import Apply, Expression
from ssaref.core.model.operators import BINARY, COMPARISONS, UNARY

# The relative error allowed for one operation: four unit roundoffs, one of them for our own.
SLACK = 2.0**-51
WHOLE_LIMIT = 2**53
# Inside this range, a number's reciprocal and its rounding error are normal numbers or nearly so.
SMALLEST, LARGEST = 2.0**-1000, 2.0**1000
MAX_REPEATED_FACTORS = 64


class Span(NamedTuple):
    """A closed interval. It is a single point only where no order of operations can round."""

    low: float
    high: float

    @property
    def is_exact(self) -> bool:
        return self.low == self.high

    @property
    def size(self) -> float:
        return max(-self.low, self.high)

    def widened(self, operations: float) -> "Span":
        """The span after so many more roundings."""
        slack = operations * SLACK
        return Span(self.low - abs(self.low) * slack, self.high + abs(self.high) * slack)


ZERO, ONE, EITHER = Span(0.0, 0.0), Span(1.0, 1.0), Span(0.0, 1.0)


def span_of(formula: Expression, state: State) -> Span:
    """The span of a formula whose numbers of ways are spelt out, as the protocol sends it."""

    def count(index: int) -> Span:
        if abs(state[index]) >= WHOLE_LIMIT:
            raise OverflowError
        return constant(state[index])

    return span_given(formula, count)


def span_given(formula: Expression, count: Callable[[int], Span]) -> Span:
    """The same, where each count is known only to lie in a span."""
    return interpret(formula, _DOMAIN, count)


def _apply(formula: Apply, operands: Iterable[Span]) -> Span:
    if formula.operator not in _OPERATORS:  # Nothing is assumed of a library's trigonometry.
        raise ArithmeticError
    low, high = _OPERATORS[formula.operator](*operands)
    span = Span(float(low), float(high))
    # A piecewise formula computes nothing: it only chooses among spans.
    if formula.operator != "piecewise" and span != ZERO and not SMALLEST <= span.size <= LARGEST:
        raise OverflowError
    return span


def constant(value: Rational) -> Span:
    nearest = float(value)
    if value and abs(nearest) < MIN_NORMAL:
        raise OverflowError
    return Span(nearest, nearest).widened(nearest != value)


def add(*terms: Span) -> Span:
    """A sum. Its error is relative to the sizes of the terms, which covers cancellation."""
    terms = tuple(term for term in terms if term != ZERO)
    lows, highs = [term.low for term in terms], [term.high for term in terms]
    slack = 0 if lows == highs and _add_exactly(lows) else len(terms) * SLACK
    return Span(
        math.fsum(lows) - slack * math.fsum(map(abs, lows)),
        math.fsum(highs) + slack * math.fsum(map(abs, highs)),
    )


def _add_exactly(values: list[float]) -> bool:
    """Whether no partial sum can round: in units of some power of two, all are whole and small."""
    unit = min((abs(value) / _odd_part(value) for value in values), default=1)
    return math.fsum(map(abs, values)) / unit < WHOLE_LIMIT


def _odd_part(value: float) -> int:
    numerator = abs(value.as_integer_ratio()[0])
    return numerator // (numerator & -numerator)


def is_power_of_two(span: Span) -> bool:
    return span.is_exact and span != ZERO and _odd_part(span.low) == 1


def _multiply(*factors: Span) -> Span:
    sizes = [factor.size for factor in factors if factor != ZERO]
    if math.prod(max(size, 1) for size in sizes) > LARGEST:
        raise OverflowError
    if ZERO in factors:
        return ZERO
    if math.prod(min(size, 1) for size in sizes) < SMALLEST:
        raise OverflowError
    product = ONE
    for factor in factors:
        corners = [left * right for left in product for right in factor]
        product = Span(min(corners), max(corners))
    is_exact = all(factor.is_exact for factor in factors) and (
        math.prod(_odd_part(factor.low) for factor in factors) < WHOLE_LIMIT
    )
    return product if is_exact else product.widened(len(factors))


def _divide(numerator: Span, denominator: Span) -> Span:
    """A quotient, which a program may take as a product with a reciprocal."""
    if denominator.low <= 0 <= denominator.high:
        raise ZeroDivisionError
    reciprocal = Span(1 / denominator.high, 1 / denominator.low)
    return _multiply(numerator, reciprocal.widened(not is_power_of_two(denominator)))


def _power(base: Span, exponent: Span) -> Span:
    degree = exponent.low
    if exponent.is_exact and degree.is_integer() and abs(degree) <= MAX_REPEATED_FACTORS:
        product = _multiply(*[base] * int(abs(degree)))
        power = product if degree >= 0 else _divide(ONE, product)
        # As exp(degree × ln |base|): the exponent's error is relative to its size, and then exp's.
        exponent_size = max((abs(degree * math.log(abs(end))) for end in base if end), default=0)
        return power.widened(4 * exponent_size + 2 if exponent_size else 0)
    if base.low < 0:
        raise ArithmeticError
    if base == ZERO and exponent.low > 0:
        return ZERO
    # This covers both repeated products and exp(exponent × ln base).
    return _exponential(_multiply(exponent, _logarithm(base))).widened(exponent.size)


def _exponential(exponent: Span) -> Span:
    if exponent.low < math.log(SMALLEST):
        raise OverflowError
    return Span(math.exp(exponent.low), math.exp(exponent.high)).widened(2)


def _logarithm(value: Span) -> Span:
    if value.low <= 0:
        raise ArithmeticError
    return Span(math.log(value.low), math.log(value.high)).widened(2)


def _subtract(left: Span, right: Span) -> Span:
    return add(left, Span(*intervals.negate(right)))


def _comparison(test: Callable[[Rational, Rational], Rational]) -> Callable[[Span, Span], Span]:
    def compare(left: Span, right: Span) -> Span:
        is_apart = left.high < right.low or right.high < left.low
        if is_apart or (left.is_exact and right.is_exact):
            return constant(test(Fraction(left.low), Fraction(right.low)))
        return EITHER

    return compare


def _on_whole_numbers(function: Callable[..., Rational]) -> Callable[..., Span]:
    def evaluate(*spans: Span) -> Span:
        if not all(span.is_exact and span.low.is_integer() for span in spans):
            raise ArithmeticError
        value = int(function(*(int(span.low) for span in spans)))
        return constant(value).widened(spans[0].size if abs(value) >= WHOLE_LIMIT else 0)

    return evaluate


def _exclusive_or(*operands: Span) -> intervals.Ends:
    truths = [intervals.truth(operand) for operand in operands]
    return EITHER if EITHER in truths else constant(truths.count(ONE) % 2)


_OPERATORS: dict[str, Callable[..., intervals.Ends]] = {
    **intervals.OPERATORS,
    "add": add,
    "subtract": _subtract,
    "multiply": _multiply,
    "divide": _divide,
    "power": _power,
    "exp": _exponential,
    "ln": _logarithm,
    "log": lambda value, base: _divide(_logarithm(value), _logarithm(base)),
    "floor": intervals.monotone(math.floor),
    "ceil": intervals.monotone(math.ceil),
    "factorial": _on_whole_numbers(UNARY["factorial"]),
    "quotient": _on_whole_numbers(BINARY["quotient"]),
    "remainder": _on_whole_numbers(BINARY["remainder"]),
    "xor": _exclusive_or,
    "not": lambda value: _subtract(ONE, Span(*map(float, intervals.truth(value)))),
    **{sign: _comparison(BINARY[sign]) for sign in COMPARISONS},
}
_DOMAIN = Domain[Span](constant, _apply, intervals.decide)
