"""How a formula depends on the time, and where it may change its course. [implements INT-2]"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from ssaref.core.model.expressions import TIME, Apply, Expression, apply, symbols_in
from ssaref.core.model.operators import COMPARISONS, LOGICAL

# As a function of the time, a formula is piecewise constant, piecewise linear, or neither.
CONSTANT, LINEAR, CURVED = 0, 1, 2


class Threshold(NamedTuple):
    """A formula that is piecewise linear in the time, on whose value a larger formula switches."""

    formula: Expression
    is_repeated: bool = False  # The switch comes at every whole value, and not only at 0.


def time_degree(formula: Expression) -> int:
    """CONSTANT, LINEAR or CURVED. It goes by the formula's form, so `time - time` is LINEAR."""
    if TIME not in symbols_in(formula):
        return CONSTANT
    if not isinstance(formula, Apply):
        return LINEAR
    operator, degrees = formula.operator, [time_degree(part) for part in formula.operands]
    if max(degrees) != LINEAR:
        return max(degrees)
    if operator in (*COMPARISONS, *LOGICAL, "floor", "ceil"):
        return CONSTANT
    if operator in ("add", "subtract", "negate", "abs", "min", "max"):
        return LINEAR
    if operator == "piecewise":
        return max(degrees[::2])
    if operator == "multiply":
        return min(sum(degrees), CURVED)
    if operator in ("divide", "remainder", "quotient") and degrees[1] == CONSTANT:
        return CONSTANT if operator == "quotient" else LINEAR
    return CURVED


def as_condition(formula: Expression) -> Expression:
    """A number used as a truth value is true unless it is 0. Spell that out if it is LINEAR."""
    return apply("!=", formula, 0) if time_degree(formula) == LINEAR else formula


def thresholds(formula: Expression) -> Iterator[Threshold]:
    """Those of a formula that is not CURVED. Each comes after the thresholds within it."""
    if isinstance(formula, Apply) and TIME in formula.symbols:
        for operand in formula.operands:
            yield from thresholds(operand)
        yield from (each for each in _switches(formula) if time_degree(each.formula) == LINEAR)


def _switches(formula: Apply) -> list[Threshold]:
    operator, operands = formula.operator, formula.operands
    if operator in (*COMPARISONS, "min", "max"):
        return [Threshold(apply("subtract", *pair)) for pair in combinations(operands, 2)]
    if operator in (*LOGICAL, "abs", "piecewise"):
        return list(map(Threshold, operands[1::2] if operator == "piecewise" else operands))
    if operator in ("floor", "ceil"):
        return [Threshold(operands[0], is_repeated=True)]
    if operator in ("quotient", "remainder"):
        return [Threshold(apply("divide", *operands), is_repeated=True)]
    return []
