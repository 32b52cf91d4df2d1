"""Recognising mass action, or a weighted sum of counts, in a formula."""

from fractions import Fraction
from functools import reduce

from ssaref.core.exact.rationals import Rational, sized
from ssaref.core.model.expressions import Apply, Count, Expression
from ssaref.core.model.system import Channel, ways

# Maps each monomial, as the sorted indices of its factors, to its coefficient, which is never 0.
Polynomial = dict[tuple[int, ...], Rational]

MAX_PRODUCTS = 10_000
MAX_DEGREE = 100


class _NotPolynomialError(Exception):
    pass


def mass_action_constant(channel: Channel) -> Rational | None:
    """The c for which the propensity expands to the same polynomial as c × ways, if any."""
    if channel.constant is not None:
        return channel.constant
    try:
        rate, count = _expand(channel.propensity), _expand(ways(channel.reactants))
    except _NotPolynomialError:
        return None
    monomial = next(iter(count))  # If there is a constant, any one monomial gives it.
    constant = Fraction(rate.get(monomial, 0), count[monomial])
    return constant if rate == _multiply(count, {(): constant}) else None


def linear_form(formula: Expression) -> Polynomial | None:
    """The formula's terms, if it is a weighted sum of counts plus a constant."""
    try:
        terms = _expand(formula)
    except _NotPolynomialError:
        return None
    return terms if all(len(key) <= 1 for key in terms) else None


def _expand(formula: Expression) -> Polynomial:
    match formula:
        case Count(index):
            return {(index,): 1}
        case int() | Fraction():
            return {(): formula} if formula else {}
        case Apply("add", operands):
            return _add(*map(_expand, operands))
        case Apply("multiply", operands):
            return reduce(_multiply, map(_expand, operands))
        case Apply("negate", (operand,)):
            return _multiply(_expand(operand), {(): -1})
        case Apply("subtract", (first, second)):
            return _add(_expand(first), _multiply(_expand(second), {(): -1}))
        case Apply("divide", (first, int() | Fraction() as divisor)) if divisor:
            return _multiply(_expand(first), {(): Fraction(1, divisor)})
        case Apply("power", (base, int() as degree)) if 0 <= degree <= MAX_DEGREE:
            return reduce(_multiply, [_expand(base)] * degree, {(): 1})
        case Apply("choose", (Count(index), int() as amount)) if amount <= MAX_DEGREE:
            factors: list[Polynomial] = [
                {(index,): Fraction(1, k + 1), (): Fraction(-k, k + 1)} for k in range(amount)
            ]
            return reduce(_multiply, factors, {(): 1})
    raise _NotPolynomialError


def _add(*polynomials: Polynomial) -> Polynomial:
    sums: Polynomial = {}
    for polynomial in polynomials:
        for key, value in polynomial.items():
            sums[key] = sized(sums.get(key, 0) + value)
    return {key: value for key, value in sums.items() if value}


def _multiply(first: Polynomial, second: Polynomial) -> Polynomial:
    if len(first) * len(second) > MAX_PRODUCTS or any(len(key) > MAX_DEGREE for key in first):
        raise _NotPolynomialError
    product: Polynomial = {}
    for left, left_value in first.items():
        for right, right_value in second.items():
            key = tuple(sorted(left + right))
            product[key] = sized(product.get(key, 0) + left_value * right_value)
    return {key: value for key, value in product.items() if value}
