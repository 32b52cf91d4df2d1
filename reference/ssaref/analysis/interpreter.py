"""The one walk over a formula. A domain says in which arithmetic it is evaluated."""

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from typing import Generic, NamedTuple, TypeVar

from ssaref.core.exact.rationals import Rational
from ssaref.core.model.expressions import Apply, Count, Expression, Symbol

_Value = TypeVar("_Value")


class Domain(NamedTuple, Generic[_Value]):
    """An arithmetic: the value of a constant, and of an operator on the values of its operands.

    An operand is evaluated only when `apply` takes it from the iterator. A domain may also have
    `decide`, which says whether a condition is true, false or undecided (None). For "piecewise",
    `apply` then gets only the pieces that may be chosen, or nothing if perhaps no piece applies.
    """

    constant: Callable[[Rational], _Value]
    apply: Callable[[Apply, Iterator[_Value]], _Value]
    decide: Callable[[_Value], bool | None] | None = None


def interpret(
    formula: Expression, domain: Domain[_Value], count: Callable[[int], _Value]
) -> _Value:
    """A formula's value in a domain, where `count` gives the value of the species at an index."""
    if isinstance(formula, Count):
        return count(formula.index)
    assert not isinstance(formula, Symbol)  # `Model.fixed` replaces them first.
    if not isinstance(formula, Apply):
        return domain.constant(formula)
    operands: Sequence[Expression] = formula.operands
    if formula.operator == "piecewise" and domain.decide:
        # Operands alternate between value and condition. A last value with no condition gets 1.
        pieces, operands = zip(operands[::2], [*operands[1::2], 1], strict=False), []
        for value, condition in pieces:
            holds = domain.decide(interpret(condition, domain, count))
            if holds is not False:
                operands.append(value)
            if holds:
                break
        else:
            operands = []
    return domain.apply(formula, map(interpret, operands, repeat(domain), repeat(count)))
