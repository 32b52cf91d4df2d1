"""The moves of shrinking: each gives models that are simpler than a model in one respect."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from ssaref.analysis.structure import species_read
from ssaref.conformance.cases.editing import (
    at_rate,
    simpler_formulas,
    species_used,
    usual_rate,
    with_channel,
    with_counts,
    with_species,
)
from ssaref.core.exact.rationals import rounded_text
from ssaref.core.model import Amounts, Channel, Model, Species, mass_action
from ssaref.core.model.expressions import terms_in

# Past this many channels or species, they are removed only in blocks.
FEW = 16
_PLAIN_NAMES = "XYZWVU"


def is_coupled(model: Model) -> bool:
    """Whether some channel changes a count that a rate reads."""
    read = species_read(model)
    return any(index in read for channel in model.channels for index, _ in channel.change)


def complexity(model: Model) -> tuple[int, ...]:
    """Every move must lower this, so shrinking ends."""
    literal = [channel for channel in model.channels if channel.constant is None]
    return (
        len(model.channels),
        is_coupled(model),
        len(literal),
        sum(amount for channel in model.channels for _, amount in channel.reactants),
        len(model.species),
        sum(terms_in(channel.propensity) for channel in literal),
        sum(amount for channel in model.channels for _, amount in channel.products),
        model.initial.count(0),
    )


def plainest(channels: int) -> Model:
    """Channels at rate 1 that each add to a count of their own."""
    species = (Species(name, 1) for name in _PLAIN_NAMES[:channels])
    arrivals = (mass_action("", (), ((index, 1),), 1) for index in range(channels))
    return Model(tuple(species), tuple(arrivals))


def fewer_channels(model: Model) -> Iterator[Model]:
    """Without one block of channels, the largest blocks first, as in delta debugging."""
    count = len(model.channels)
    size = count // 2
    while size >= (1 if count <= FEW else count // 8):
        for start in reversed(range(0, count, size)):
            yield replace(model, channels=model.channels[:start] + model.channels[start + size :])
        size //= 2


def fewer_species(model: Model) -> Iterator[Model]:
    """Without the species that no channel uses, or else with one species held constant."""
    used, count = species_used(model.channels), len(model.species)
    if 0 < len(used) < count:
        yield with_species(model, sorted(used))
    for index in range(count) if 1 < count <= FEW else ():
        smaller = with_species(model, [other for other in range(count) if other != index])
        yield replace(smaller, channels=tuple(each for each in smaller.channels if each.change))


def simpler_channels(model: Model) -> Iterator[Model]:
    """With one channel made plainer, at about the same rate."""
    # A count of 0 is special, so 1 is plainer.
    if len(model.species) <= FEW:
        yield from (
            with_counts(model, {i: 1}) for i, count in enumerate(model.initial) if not count
        )
    for index, channel in enumerate(model.channels if len(model.channels) <= FEW else ()):
        rate = usual_rate(model, channel)
        for base, other in _simpler(model, channel):
            if other.change:
                yield with_channel(base, index, at_rate(base, other, rate))


def _simpler(model: Model, channel: Channel) -> Iterator[tuple[Model, Channel]]:
    def with_sides(reactants: Amounts, products: Amounts) -> Channel:
        if channel.constant is None:
            return replace(channel, reactants=reactants, products=products)
        return mass_action(channel.name, reactants, products, channel.constant)

    # The channel changes only a new count, which no rate reads.
    name = next(f"N{n}" for n in range(1, FEW * FEW) if f"N{n}" not in model.names)
    counted = replace(model, species=(*model.species, Species(name, 1)))
    counter = ((len(model.species), 1),)
    yield counted, mass_action(channel.name, (), counter, 1)
    yield counted, with_sides(channel.reactants, channel.reactants + counter)

    if channel.constant is None:
        yield model, mass_action(channel.name, channel.reactants, channel.products, 1)
        yield from (
            (model, replace(channel, propensity=f)) for f in simpler_formulas(channel.propensity)
        )
    for index, _ in channel.reactants:
        yield model, with_sides(_less(channel.reactants, index), _less(channel.products, index))
    for index, amount in channel.products:
        yield model, with_sides(channel.reactants, _less(channel.products, index, amount))


def _less(amounts: Amounts, species: int, fewer: int = 1) -> Amounts:
    lowered = ((index, amount - fewer * (index == species)) for index, amount in amounts)
    return tuple(entry for entry in lowered if entry[1] > 0)


def with_plain_names(model: Model) -> Model:
    if len(model.species) > len(_PLAIN_NAMES):
        return model
    species = (
        replace(each, name=name) for each, name in zip(model.species, _PLAIN_NAMES, strict=False)
    )
    return replace(model, species=tuple(species))


def with_plain_constant(model: Model, index: int) -> Iterator[Model]:
    """With a mass-action constant of 1, if it is near that, or else with one digit."""
    channel = model.channels[index]
    if channel.constant is not None:
        ones = [Fraction(1)] * (Fraction(1, 30) < channel.constant < 30)
        for constant in dict.fromkeys([*ones, Fraction(rounded_text(channel.constant, 1))]):
            plain = mass_action(channel.name, channel.reactants, channel.products, constant)
            yield with_channel(model, index, plain)
