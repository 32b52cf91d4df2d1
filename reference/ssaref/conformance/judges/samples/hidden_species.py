"""A model as a table with only some of its species shows it."""

from collections.abc import Collection
from dataclasses import replace

from ssaref.analysis.structure import index_by_species
from ssaref.core.model import Channel, Model
from ssaref.core.model.expressions import species_in


def visible_part(model: Model, observed: Collection[int]) -> tuple[Model, list[int]]:
    """The model without what cannot affect the observed species, and the hidden species that can.

    The law of the observed species is the same. Species and channels keep their numbers.
    """
    if len(observed) == len(model.species):
        return model, []
    movers = index_by_species(dict(channel.change) for channel in model.channels)
    needed, waiting = set(observed), list(observed)
    while waiting:
        for position in movers.get(waiting.pop(), ()):
            read = species_in(model.channels[position].propensity) - needed
            needed |= read
            waiting += read

    def reduced(channel: Channel) -> Channel:
        reactants, products = (
            tuple(entry for entry in side if entry[0] in needed)
            for side in (channel.reactants, channel.products)
        )
        part = Channel(channel.name, reactants, products, channel.propensity)
        return part if part.change else Channel(channel.name, (), (), 0)

    hidden = sorted(needed.difference(observed).intersection(movers))
    return replace(model, channels=tuple(map(reduced, model.channels))), hidden
