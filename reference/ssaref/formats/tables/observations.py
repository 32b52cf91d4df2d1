"""The species that a table gives, and the others that follow from them."""

from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from math import gcd

import numpy as np

from ssaref.analysis.conservation import Weights, determined_species
from ssaref.analysis.structure import possible_changes, rational_gcd
from ssaref.array_types import Floats
from ssaref.core.errors import LimitError
from ssaref.core.model import Assignment, Channel, Intervention, Model, Species
from ssaref.core.model.expressions import TIME, Count, apply, species_in, symbols_in
from ssaref.core.model.polynomials import linear_form

# A sum of species with a larger weight than this is no count of anything, and is not read.
_MOST_WEIGHT = 1000


@dataclass(frozen=True)
class Observation:
    """What a table shows of a model's state."""

    # It has a further species for each sum of species that is read, such as a BioNetGen group.
    model: Model = field(compare=False)
    quantities: tuple[int, ...]  # as the columns number them: the species, then the variables
    given: tuple[int, ...]  # the same, as species of `model`
    # For each species that follows from those, the conservation law that gives it.
    laws: dict[int, Weights] = field(compare=False)
    # Its last species stand for any other variables that are read. This gives the variable of each.
    gauged: dict[int, int] = field(compare=False, default_factory=dict)

    @cached_property
    def observed(self) -> frozenset[int]:
        return frozenset((*self.given, *self.laws))

    @cached_property
    def species(self) -> list[Species]:
        return [self.model.species[index] for index in self.given]

    @cached_property
    def spacings(self) -> list[int]:
        """For each given species, the largest number that divides all its changes, or 0."""
        spacings = dict.fromkeys(self.given, 0)
        for channel in possible_changes(self.model).channels:
            for index, amount in channel.change:
                if index in spacings:
                    spacings[index] = gcd(spacings[index], amount)
        return list(spacings.values())

    def states(self, counts: Floats) -> Floats:
        """Whole states, from the given counts. A species that is not observed never changes."""
        initial = np.array(self.model.initial, np.float64)
        states = np.tile(initial, (len(counts), 1))
        states[:, self.given] = counts
        for index, law in self.laws.items():
            if others := [other for other in law if other != index]:
                weights = np.array([law[other] for other in others], np.float64)
                with np.errstate(invalid="ignore", over="ignore"):  # A count may be infinite.
                    states[:, index] -= (states[:, others] - initial[others]) @ weights / law[index]
        return states


def observe(model: Model, offered: Set[int], for_events: bool = False) -> Observation:
    """What to read of these quantities. A variable is read only if it may show more than the rest.

    Events are followed by their counts, so an event table's variables count only if they are sums.
    """
    count = len(model.species)
    quantities = tuple(sorted(index for index in offered if index < count))
    # Each sum is also added to `changes`, where it stays tied to the species that are assigned.
    changes, given, others = possible_changes(model), quantities, sorted(offered - {*quantities})
    laws = determined_species(changes, given)
    for quantity in others if len({*given, *laws}) < count else ():
        if wider := _with_sum(model, quantity - count):
            changes = (
                _with_sum(changes, quantity - count) if model.interventions else None
            ) or wider
            model, quantities, given = wider, (*quantities, quantity), (*given, len(model.species))
    if len(model.species) > count:
        laws = determined_species(changes, given)
    known, gauged = {*given, *laws}, {}
    for quantity in () if for_events else (each for each in others if each not in quantities):
        name, formula = model.variables[quantity - count]
        if species_in(formula) - known or symbols_in(formula) - {TIME}:
            gauged[len(model.species)] = quantity - count
            quantities, given = (*quantities, quantity), (*given, len(model.species))
            model = replace(model, species=(*model.species, Species(name, 0)))
    return Observation(model, quantities, given, laws, gauged)


def _with_sum(model: Model, variable: int) -> Model | None:
    """The model with a species that counts a variable, if that is a weighted sum of species."""
    name, formula = model.variables[variable]
    terms = None
    with suppress(LimitError):
        terms = None if symbols_in(formula) else linear_form(formula)
    if not terms or not any(terms):
        return None
    # A sum of concentrations has fractions for weights, and is a concentration itself.
    unit = rational_gcd([Fraction(weight) for weight in terms.values()])
    size = 1 if unit.denominator == 1 else 1 / unit
    weights = {key[0]: int(weight * size) for key, weight in terms.items() if key}
    if max(map(abs, weights.values())) > _MOST_WEIGHT:
        return None
    offset = int(terms.get((), 0) * size)
    initial = offset + sum(w * model.initial[i] for i, w in weights.items())
    position = len(model.species)

    def counting(channel: Channel) -> Channel:
        amount = sum(weights.get(index, 0) * amount for index, amount in channel.change)
        if amount < 0:  # The rate stays as it is, so it is no longer mass action.
            reactants = (*channel.reactants, (position, -amount))
            return replace(channel, reactants=reactants, constant=None)
        return replace(channel, products=channel.products + ((position, amount),) * (amount > 0))

    def setting(one: Intervention) -> Intervention | None:
        """It sets the sum too. That needs the other terms as they are at the execution."""
        new = {each.target: each for each in one.assignments}
        unset = {index for index in weights if Count(index) not in new}
        if len(unset) == len(weights):
            return one
        others = replace(model, interventions=tuple(e for e in model.interventions if e is not one))
        is_stale = unset and (one.delay != 0 or unset & others.assigned)
        is_scaled = any(symbols_in(each.scale) or species_in(each.scale) for each in new.values())
        if one.uses_trigger_values and (is_stale or is_scaled):
            return None
        parts = (
            (Count(i),) if i in unset else (new[Count(i)].formula, new[Count(i)].scale)
            for i in weights
        )
        sums = (
            apply("multiply", w, *part) for w, part in zip(weights.values(), parts, strict=True)
        )
        total = Assignment(Count(position), apply("add", offset, *sums))
        return replace(one, assignments=(*one.assignments, total))

    if not all(interventions := [setting(each) for each in model.interventions]):
        return None
    return replace(
        model,
        species=(*model.species, Species(name, initial, low=None, size=size)),
        channels=tuple(map(counting, model.channels)),
        interventions=tuple(filter(None, interventions)),
    )
