"""Inputs: the parts of rates and triggers that read parameters or the time, but no count.

Each is constant in an episode, so the kernel holds it as an interval beside the counts.
"""

from ssaref.core.model import Model
from ssaref.core.model.expressions import Apply, Count, Expression, apply, species_in, symbols_in


class Inputs:
    """A model's rates and triggers, which read the inputs as if they were further species."""

    def __init__(self, model: Model) -> None:
        self._species = len(model.species)
        self.formulas: dict[Expression, Count] = {}
        self.rates = {  # Only those that read an input, by their channel from 0.
            number: self._replace(channel.propensity)
            for number, channel in enumerate(() if model.is_plain else model.channels)
            if symbols_in(channel.propensity)
        }
        self.triggers = {  # Only those that an event can change.
            number: self._replace(each.trigger)
            for number, each in enumerate(model.interventions)
            if species_in(each.trigger)
        }

    def _replace(self, formula: Expression) -> Expression:
        if not symbols_in(formula):
            return formula
        if isinstance(formula, Apply) and species_in(formula):
            return apply(formula.operator, *map(self._replace, formula.operands))
        return self.formulas.setdefault(formula, Count(self._species + len(self.formulas)))
