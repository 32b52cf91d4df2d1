"""When an amount in a model's file is a count."""

from fractions import Fraction

from ssaref.core.errors import InputError
from ssaref.core.exact.rationals import Rational, rounded_text
from ssaref.core.model.expressions import Expression, constant_value

# From 8 to 16 units in the last place of a double. That covers 999.999999999999, with 15 digits.
NEARNESS = Fraction(1, 2**49)


def snapped(amount: Rational) -> Rational:
    """An amount, or the whole number that it misses only by the rounding of doubles."""
    nearest = round(amount)
    miss = max(amount - nearest, nearest - amount)
    return nearest if miss == 0 or (miss <= NEARNESS * abs(nearest) and 2 * miss < 1) else amount


def initial_count(formula: Expression) -> int:
    """The count that an initial amount stands for. [implements EXACT-3]"""
    return whole_amount(snapped(constant_value(formula)))


def whole_amount(formula: Expression) -> int:
    """The value of an amount or a stoichiometry, which must be whole. [implements IN-10]"""
    amount = constant_value(formula)
    if amount.denominator > 1:
        raise InputError(
            f"is {rounded_text(amount)}; fractional counts are not supported, "
            "but `ssaref convert` turns them into whole molecules"
        )
    return int(amount)
