"""What a formula would meet in a language such as C, where counts have an integer type."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational, brief_text
from ssaref.core.model import State
from ssaref.core.model.expressions import Apply, Count, Evaluator, Expression, apply, evaluator
from ssaref.formats.models.toml_writer import formula_text
from ssaref.inspection.records import Hazard

# With operands of an integer type, these have one too.
_INTEGER_OPERATORS = {
    *("add", "subtract", "negate", "multiply", "divide", "power", "factorial"),
    *("abs", "min", "max", "quotient", "remainder"),
}
_PRODUCTS: dict[int, Hazard] = {31: "product-past-2^31", 53: "product-past-2^53"}


def too_wide(number: Rational, bits: int) -> bool:
    """Whether a number is past the 32-bit integers (31) or a double's unbroken run of them (53)."""
    return not -(1 << bits) <= number < (1 << bits) + (bits == 53)


class IntegerParts:
    """The products and divisions of whole numbers in one formula. Each hazard is named once."""

    def __init__(self, formula: Expression, names: Sequence[str]) -> None:
        self._names = names
        self._parts = [
            (part, evaluator(part), piece)
            for part, piece in _parts(formula, ())
            if isinstance(part, Apply)
        ]
        self._named: set[Hazard] = set()
        self.terms = sum(part.terms for part, _, _ in self._parts)

    def hazards(self, state: State) -> dict[Hazard, str]:
        found = {}
        for part, evaluate, pieces in self._parts:
            with suppress(ArithmeticError, LimitError):  # In a piece that the rate does not use.
                value = evaluate(state)
                for kind in _hazards(part, value):
                    if kind not in self._named and all(f(state) == k for f, k in pieces):
                        self._named.add(kind)
                        found[kind] = self._message(kind, part, value)
        return found

    def _message(self, kind: Hazard, part: Apply, value: Rational) -> str:
        equation = f"{formula_text(part, self._names)} = {brief_text(value)}"
        if kind != "integer-division":
            return f"has the product {equation}"
        return f"has {equation}, which integer division makes {brief_text(math.trunc(value))}"


def _hazards(part: Apply, value: Rational) -> list[Hazard]:
    if part.operator == "divide":
        return ["integer-division"] if value.denominator > 1 else []
    return [kind for bits, kind in _PRODUCTS.items() if too_wide(value, bits)]


# For each piecewise formula around a part: which piece applies at a state, and which has the part.
_Pieces = tuple[tuple[Evaluator, int], ...]


def _parts(formula: Expression, pieces: _Pieces) -> Iterator[tuple[Expression, _Pieces]]:
    """The products and divisions of integers, innermost first.

    A simulator may multiply in any order, so a product's integer factors are taken together.
    """
    if not isinstance(formula, Apply):
        return
    operands = formula.operands
    if formula.operator == "piecewise":
        positions = [operand if k % 2 else k for k, operand in enumerate(operands)]
        chosen = evaluator(apply("piecewise", *positions))
        for k, operand in enumerate(operands):
            yield from _parts(operand, pieces if k % 2 else (*pieces, (chosen, k)))
        return
    for operand in operands:
        yield from _parts(operand, pieces)
    if formula.operator == "multiply":
        if len(factors := [*filter(_is_integer, operands)]) > 1:
            yield apply("multiply", *factors), pieces
    elif formula.operator in ("divide", "power", "factorial") and _is_integer(formula):
        yield formula, pieces


def _is_integer(formula: Expression) -> bool:
    """By type, and not just by value. A constant too long for 32 bits is taken for a double."""
    if isinstance(formula, Apply):
        return formula.operator in _INTEGER_OPERATORS and all(map(_is_integer, formula.operands))
    return isinstance(formula, Count) or (isinstance(formula, int) and not too_wide(formula, 31))
