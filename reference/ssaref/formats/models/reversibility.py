"""Telling a net rate, which is a forward rate less a backward one, from a propensity."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import product

from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational
from ssaref.core.model.expressions import (
    Apply,
    Count,
    Expression,
    apply,
    evaluator,
    species_in,
)

# These are never negative unless an operand is.
_SIGN_KEEPING = ("add", "multiply", "divide", "power", "min", "max", "piecewise")
_LARGE_COUNTS = (10**3, 10**9, 10**40)
_MOST_APART = 16


def can_be_negative(rate: Expression, consumed: Collection[int]) -> bool:
    """Whether a rate is found to be negative at some counts. Only some extremes are tried."""
    if _is_plainly_positive(rate):
        return False
    evaluate = evaluator(rate)
    for counts in _extremes(species_in(rate), consumed):
        with suppress(ArithmeticError, LimitError):
            if evaluate(counts) < 0:  # type: ignore[arg-type]
                return True
    return False


def _is_plainly_positive(rate: Expression) -> bool:
    if isinstance(rate, Apply):
        return rate.operator in _SIGN_KEEPING and all(map(_is_plainly_positive, rate.operands))
    return not isinstance(rate, Rational) or rate >= 0


def _extremes(read: set[int], consumed: Collection[int]) -> Iterator[dict[int, int]]:
    """The reactants at one count and the rest at another, and then each species apart."""
    groups = [read.intersection(consumed), *({index} for index in sorted(read)[:_MOST_APART])]
    for group, small, large in product(groups, (0, 1), _LARGE_COUNTS):
        yield {index: small if index in group else large for index in read}
        yield {index: large if index in group else small for index in read}
    yield dict.fromkeys(read, 0)


def without_overdrafts(rate: Expression) -> Expression:
    """The rate, with no factor like N − X − Y below 0. For a whole N, that counts what is left."""
    if _is_remainder(rate):
        return apply("max", rate, 0)
    if isinstance(rate, Apply) and rate.operator in ("multiply", "divide"):
        return apply(rate.operator, *map(without_overdrafts, rate.operands))
    return rate


def _is_remainder(formula: Expression) -> bool:
    match formula:
        case Apply("subtract", (total, taken)):
            is_total = (isinstance(total, int) and total > 0) or _is_remainder(total)
            return is_total and _is_sum_of_counts(taken)
    return False


def _is_sum_of_counts(formula: Expression) -> bool:
    match formula:
        case Apply("add", terms):
            return all(map(_is_sum_of_counts, terms))
        case Apply("divide", (amount, 1)):  # A concentration, in a volume of 1.
            return _is_sum_of_counts(amount)
    return isinstance(formula, Count)
