"""The species that a table gives, and the others that follow from them."""

from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from math import gcd

import numpy as np

from ssaref.analysis.conservation import Weights, determined_species
from ssaref.analysis.structure import rational_gcd
from ssaref.array_types import Floats
from ssaref.core.errors import LimitError
from ssaref.core.model import Channel, Model, Species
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
        for channel in self.model.channels:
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


def observe(model: Model, offered: Set[int]) -> Observation:
    """What to read of these quantities. Variables are read only if the species leave a gap."""
    count = len(model.species)
    given = tuple(sorted(index for index in offered if index < count))
    plain = Observation(model, given, given, determined_species(model, given))
    if len(plain.observed) == count:
        return plain
    quantities = given
    for quantity in sorted(offered - set(given)):
        if wider := _with_sum(model, quantity - count):
            model, quantities = wider, (*quantities, quantity)
    if quantities == given:
        return plain
    given = (*given, *range(count, len(model.species)))
    return Observation(model, quantities, given, determined_species(model, given))


def _with_sum(model: Model, variable: int) -> Model | None:
    """The model with a species that counts a variable, if that is a weighted sum of species."""
    name, formula = model.variables[variable]
    terms = None
    with suppress(LimitError):
        terms = linear_form(formula)
    if not terms or not any(terms):
        return None
    # A sum of concentrations has fractions for weights, and is a concentration itself.
    unit = rational_gcd([Fraction(weight) for weight in terms.values()])
    size = 1 if unit.denominator == 1 else 1 / unit
    weights = {key[0]: int(weight * size) for key, weight in terms.items() if key}
    if max(map(abs, weights.values())) > _MOST_WEIGHT:
        return None
    initial = int(terms.get((), 0) * size) + sum(w * model.initial[i] for i, w in weights.items())
    position = len(model.species)

    def counting(channel: Channel) -> Channel:
        amount = sum(weights.get(index, 0) * amount for index, amount in channel.change)
        if amount < 0:  # The rate stays as it is, so it is no longer mass action.
            reactants = (*channel.reactants, (position, -amount))
            return replace(channel, reactants=reactants, constant=None)
        return replace(channel, products=channel.products + ((position, amount),) * (amount > 0))

    species = (*model.species, Species(name, initial, low=None, size=size))
    return replace(model, species=species, channels=tuple(map(counting, model.channels)))
