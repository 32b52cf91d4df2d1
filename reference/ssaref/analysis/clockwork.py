"""The part of a model that the clock alone drives, which is the same on every path."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from ssaref.analysis.domains.box_intervals import Interval
from ssaref.core.errors import LimitError, SsarefError
from ssaref.core.interventions import intervened_method
from ssaref.core.model import Intervention, Model
from ssaref.core.model.expressions import TIME, Expression, Symbol, species_in, symbols_in
from ssaref.core.path import Execution, Triggered


class Clockwork(NamedTuple):
    """What that part does up to a horizon."""

    ranges: dict[Symbol, Interval]  # Of the time, and of each parameter that no count affects.
    # For each intervention whose times no count affects, by number, how often it is triggered.
    triggerings: dict[int, int]


def clockwork(model: Model, horizon: Fraction) -> Clockwork:
    """Run that part. If it needs a lot or fails, only the range of the time is known."""
    timed, symbols = _timed_part(model)
    part = Model((), (), parameters=model.parameters, interventions=tuple(timed.values()))
    counts, seen = Counter[int](), {model.initial_values}
    try:
        for outcome, *_ in intervened_method(part, iter(()), _no_lots(), horizon):
            if isinstance(outcome, Triggered):
                counts[outcome.intervention] += 1
            elif isinstance(outcome, Execution):
                seen.add(outcome.values)
    except SsarefError:
        return Clockwork({TIME: (0, horizon)}, {})
    columns = zip(dict(model.parameters), zip(*seen, strict=True), strict=True)
    ranges: dict[Symbol, Interval] = {
        Symbol(name): (min(values), max(values))
        for name, values in columns
        if Symbol(name) in symbols
    }
    triggerings = {number: counts[place] for place, number in enumerate(timed, start=1)}
    return Clockwork(ranges | {TIME: (0, horizon)}, triggerings)


def _timed_part(model: Model) -> tuple[dict[int, Intervention], set[Symbol]]:
    """Those interventions by number, with only their assignments to those symbols; and these."""
    symbols = {TIME, *(Symbol(name) for name, _ in model.parameters)}

    def are_timed(*formulas: Expression) -> bool:
        return not any(species_in(each) or symbols_in(each) - symbols for each in formulas)

    while affected := symbols.intersection(
        assignment.target
        for each in model.interventions
        for assignment in each.assignments
        if not are_timed(*each.formulas[:3], assignment.formula, assignment.scale)
    ):
        symbols -= affected
    timed = {}
    for number, each in enumerate(model.interventions, start=1):
        if are_timed(each.trigger, each.delay):
            kept = tuple(one for one in each.assignments if one.target in symbols)
            # The place in the order of one that sets nothing here changes nothing here.
            timed[number] = replace(
                each, assignments=kept, priority=each.priority if kept else None
            )
    return timed, symbols


def _no_lots() -> Iterator[Fraction]:
    yield from ()
    raise LimitError("the order of the executions is random")
