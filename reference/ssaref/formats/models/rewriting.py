"""Replacing the names and counts in a formula."""

from collections.abc import Callable

from ssaref.core.model.expressions import Apply, Count, Expression, Symbol, apply


def rewritten(formula: Expression, meaning: Callable[[Count | Symbol], Expression]) -> Expression:
    """The formula, with each count and each symbol replaced by its meaning."""
    if isinstance(formula, Apply):
        return apply(formula.operator, *(rewritten(part, meaning) for part in formula.operands))
    return meaning(formula) if isinstance(formula, Count | Symbol) else formula
