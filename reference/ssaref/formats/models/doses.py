"""Interventions for a file that has only amounts, where an assignment has no scale of its own."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ssaref.core.errors import LimitError
from ssaref.core.model import Assignment, Intervention
from ssaref.core.model.expressions import Count, Symbol, read_by


def in_amounts(
    interventions: Sequence[Intervention], changing: Callable[..., set[Count | Symbol]] = read_by
) -> list[Intervention]:
    """The same interventions, with each scale multiplied into its formula.

    A scale is read at the execution, so this fails if the formula is read earlier and both vary.
    `changing` gives the counts and symbols that some formulas read, and that can change in a run.
    """
    results = []
    for each in interventions:
        sizes = changing(*(one.scale for one in each.assignments))
        if sizes and each.delay == 0:  # Only the executions that come first can change them.
            moved = set().union(*(other.targets for other in interventions if other is not each))
            is_repeated = each.is_persistent and moved & changing(each.trigger)
            sizes &= moved | each.targets if is_repeated else moved
        is_early = each.uses_trigger_values
        if is_early and sizes and changing(*(one.formula for one in each.assignments)):
            raise LimitError(
                f"the event {each.name} sets a concentration from the trigger's time in a "
                "compartment whose size changes, which cannot be written with amounts; if "
                'values from its execution will do, give it useValuesFromTriggerTime="false"'
            )
        amounts = tuple(Assignment(one.target, one.value) for one in each.assignments)
        is_early = is_early and not sizes  # Constant formulas may as well be read late.
        results.append(replace(each, assignments=amounts, uses_trigger_values=is_early))
    return results
