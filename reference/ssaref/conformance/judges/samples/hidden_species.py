"""A model as a table with only some of its species shows it."""

from collections.abc import Collection
from dataclasses import replace

from ssaref.analysis.structure import index_by_species
from ssaref.core.model import Assignment, Channel, Model
from ssaref.core.model.expressions import Count, species_in


def visible_part(
    model: Model, observed: Collection[int], read: Collection[int] = ()
) -> tuple[Model, list[int]]:
    """The model without what cannot affect the observed species, and the hidden species that can.

    The law of the observed species is the same. Species and channels keep their numbers. Those
    that a variable in the table has `read` are kept too, as are those that interventions read.
    """
    if len(observed) == len(model.species):
        return model, []
    movers = index_by_species(dict(channel.change) for channel in model.channels)
    formulas = (formula for each in model.interventions for formula in each.formulas)
    needed = {*observed, *read}.union(*map(species_in, formulas))
    waiting = list(needed)
    while waiting:
        for position in movers.get(waiting.pop(), ()):
            more = species_in(model.channels[position].propensity) - needed
            needed |= more
            waiting += more

    def reduced(channel: Channel) -> Channel:
        reactants, products = (
            tuple(entry for entry in side if entry[0] in needed)
            for side in (channel.reactants, channel.products)
        )
        part = Channel(channel.name, reactants, products, channel.propensity)
        return part if part.change else Channel(channel.name, (), (), 0)

    hidden = sorted(needed.difference(observed) & {*movers, *model.assigned})
    part = replace(model, channels=tuple(map(reduced, model.channels)))
    return setting_only(part, needed), hidden


def setting_only(model: Model, species: Collection[int]) -> Model:
    """The model without the assignments to any other species."""

    def is_kept(each: Assignment) -> bool:
        return not isinstance(each.target, Count) or each.target.index in species

    if model.assigned <= set(species):
        return model
    interventions = (
        replace(each, assignments=tuple(filter(is_kept, each.assignments)))
        for each in model.interventions
    )
    return replace(model, interventions=tuple(interventions))
