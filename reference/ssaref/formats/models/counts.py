"""When an amount in a model's file is a count."""

from collections.abc import Collection
from fractions import Fraction

from ssaref.core.errors import InputError
from ssaref.core.exact.rationals import Rational, rounded_text
from ssaref.core.model.expressions import Apply, Count, Expression, Symbol, constant_value
from ssaref.core.model.operators import COMPARISONS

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
            f"is {rounded_text(amount)}; fractional counts are not supported; "
            "`ssaref convert` turns them into whole molecules"
        )
    return int(amount)


def is_whole(formula: Expression, counts: Collection[str] = (), *, is_signed: bool = True) -> bool:
    """Whether a formula's form makes it a whole number, given that these symbols are.

    Unless `is_signed`, it must also be built only from operations that give no negative number.
    """
    match formula:
        case Apply("add" | "multiply" | "min" | "max", parts):
            pass
        case Apply("piecewise", operands):
            parts = operands[::2]
        case Apply("divide", (dividend, 1)):  # By a volume of 1.
            parts = (dividend,)
        case Apply() if not is_signed:
            return False
        case Apply("subtract" | "negate" | "abs" | "remainder", parts):
            pass
        case Apply("power", (base, int() as degree)) if degree >= 0:
            parts = (base,)
        case Apply(operator):
            return operator in ("floor", "ceil", "quotient", "factorial", "choose", *COMPARISONS)
        case Symbol(name):
            return name in counts
        case int():
            return is_signed or formula >= 0
        case _:
            return isinstance(formula, Count)
    return all(is_whole(part, counts, is_signed=is_signed) for part in parts)
