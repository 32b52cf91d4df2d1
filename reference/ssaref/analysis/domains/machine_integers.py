"""The parts of a formula that have an integer type in a language such as C, as counts do."""

from collections.abc import Iterable
from itertools import compress

from ssaref.analysis.interpreter import Domain, interpret
from ssaref.core.exact.rationals import Rational
from ssaref.core.model.expressions import Apply, Evaluator, Expression, apply, evaluator

# With operands of an integer type, these have one too.
_INTEGER_OPERATORS = {
    *("add", "subtract", "negate", "multiply", "divide", "power", "factorial"),
    *("abs", "min", "max", "quotient", "remainder"),
}

# A part of a formula, and for each piecewise formula around it: a function that gives the position
# of the piece chosen at a state, and the position of the piece that holds the part.
_Part = tuple[Expression, tuple[tuple[Evaluator, int], ...]]
_Typed = tuple[bool, list[_Part]]  # Whether a formula has an integer type, and its integer parts.


def too_wide(number: Rational, bits: int) -> bool:
    """Whether a number overflows an int32 (31 bits), or is where doubles skip integers (53)."""
    return not -(1 << bits) <= number < (1 << bits) + (bits == 53)


def integer_parts(formula: Expression) -> list[_Part]:
    """The products, divisions, powers and factorials of integers, innermost first."""
    return interpret(formula, Domain(_constant, _apply), lambda _: (True, []))[1]


def _constant(number: Rational) -> _Typed:
    """A constant that is too long for 32 bits is taken to be a double."""
    return isinstance(number, int) and not too_wide(number, 31), []


def _apply(formula: Apply, operands: Iterable[_Typed]) -> _Typed:
    types, inner = zip(*operands, strict=True)
    if formula.operator == "piecewise":  # Its values are at the even positions.
        positions = [operand if k % 2 else k for k, operand in enumerate(formula.operands)]
        chosen = evaluator(apply("piecewise", *positions))
        return False, [
            (part, pieces if k % 2 else ((chosen, k), *pieces))
            for k, parts in enumerate(inner)
            for part, pieces in parts
        ]
    is_integer = formula.operator in _INTEGER_OPERATORS and all(types)
    parts = [part for parts in inner for part in parts]
    if formula.operator == "multiply" and sum(types) > 1:
        # A simulator may multiply in any order, so the integer factors are taken together.
        parts.append((apply("multiply", *compress(formula.operands, types)), ()))
    elif formula.operator in ("divide", "power", "factorial") and is_integer:
        parts.append((formula, ()))
    return is_integer, parts
