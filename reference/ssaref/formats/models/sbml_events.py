"""Reading SBML's events as interventions. A part without math is as if it were not there."""

from typing import Any

from ssaref.core.errors import InputError, located
from ssaref.core.model import Assignment, Intervention
from ssaref.core.model.expressions import Count, Expression, Symbol, apply
from ssaref.core.model.timing import as_condition
from ssaref.formats.models.counts import is_whole
from ssaref.formats.models.sbml_symbols import Symbols


def interventions_of(model: Any, symbols: Symbols) -> tuple[Intervention, ...]:
    """[implements INT-1]"""
    interventions = []
    for event in model.getListOfEvents():
        with located(f"line {event.getLine()}: the event {event.getId()}".strip()):
            if (trigger := _formula(event.getTrigger(), "trigger", symbols)) is not None:
                interventions.append(_intervention(event, as_condition(trigger), symbols))
    return tuple(interventions)


def _intervention(event: Any, trigger: Expression, symbols: Symbols) -> Intervention:
    """For Level 2, libSBML gives the flags that have the same meaning in Level 3."""
    assignments = {}
    for entry in event.getListOfEventAssignments():
        name = entry.getVariable()
        if name in assignments:
            raise InputError(f"sets {name} twice")
        if (formula := _formula(entry, f"value for {name}", symbols)) is not None:
            target = Count(symbols.indices[name]) if name in symbols.indices else Symbol(name)
            assignments[name] = Assignment(target, formula, symbols.scale(name))
    return Intervention(
        event.getId(),
        trigger,
        tuple(assignments.values()),
        _formula(event.getDelay(), "delay", symbols) or 0,
        _formula(event.getPriority(), "priority", symbols),
        is_persistent=event.getTrigger().getPersistent(),
        was_true=event.getTrigger().getInitialValue(),
        uses_trigger_values=event.getUseValuesFromTriggerTime(),
    )


def _formula(element: Any, part: str, symbols: Symbols) -> Expression | None:
    if element is None or not element.isSetMath():
        return None
    with located(f"its {part}"):
        return symbols.formula(element, symbols.in_run)


def may_be_no_counts(interventions: tuple[Intervention, ...], symbols: Symbols) -> set[str]:
    """The counted species that no reaction changes, and that an event may set to another number."""
    names = list(symbols.indices)
    return symbols.inert & {
        names[each.target.index]
        for intervention in interventions
        for each in intervention.assignments
        if isinstance(each.target, Count)
        and not is_whole(apply("multiply", each.formula, each.scale), is_signed=False)
    }
