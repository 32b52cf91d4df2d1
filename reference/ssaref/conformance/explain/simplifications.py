"""The moves of shrinking: each gives models that are simpler than a model in one respect."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from ssaref.analysis.structure import species_read
from ssaref.conformance.cases.editing import (
    at_rate,
    scaled,
    simpler_formulas,
    species_used,
    usual_rate,
    with_channel,
    with_counts,
    with_species,
)
from ssaref.core.exact.rationals import rounded_text
from ssaref.core.model import Amounts, Channel, Model, Species, State, mass_action
from ssaref.core.model.expressions import species_in, terms_in

# Past this many channels or species, they are removed only in blocks.
FEW = 16
_PLAIN_NAMES = "XYZWVU"
_NUMBERED_NAMES = [f"X{number:02}" for number in range(100)]


class Specimen(NamedTuple):
    model: Model
    horizon: Fraction


def is_coupled(model: Model) -> bool:
    """Whether some channel changes a count that a rate reads."""
    read = species_read(model)
    return any(index in read for channel in model.channels for index, _ in channel.change)


def complexity(model: Model) -> tuple[int, ...]:
    """Every move must lower this, so shrinking ends."""
    literal = [channel for channel in model.channels if channel.constant is None]
    return (
        not model.is_plain,
        len(model.interventions),
        sum(terms_in(formula) for each in model.interventions for formula in each.formulas),
        sum(bool(each.delay) + (each.priority is not None) for each in model.interventions),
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
    count, copies = len(model.channels), Counter(model.channels)
    if len(copies) < count:  # Copies of a channel may serve as well when merged into one.
        yield replace(model, channels=tuple(scaled(each, n) for each, n in copies.items()))
    size = count // 2
    while size >= (1 if count <= FEW else count // FEW):
        for start in reversed(range(0, count, size)):
            yield replace(model, channels=model.channels[:start] + model.channels[start + size :])
        size //= 2


def simpler_interventions(model: Model) -> Iterator[Model]:
    """With none, or without one intervention or one of its assignments, its delay or priority."""
    yield without_interventions(model)
    listed = model.interventions
    for index, old in enumerate(listed):
        assignments = old.assignments
        fewer = (assignments[:n] + assignments[n + 1 :] for n in range(len(assignments)))
        simpler = [replace(old, delay=0), replace(old, priority=None)]
        simpler += [replace(old, assignments=each) for each in fewer if each]
        for new in [(), *zip(simpler)]:
            yield replace(model, interventions=listed[:index] + new + listed[index + 1 :])


def without_interventions(model: Model) -> Model:
    """The plain model whose rates have the parameters and the time of the start."""
    if model.is_plain:
        return model
    rates = (model.fixed(each.propensity, model.initial_values, 0) for each in model.channels)
    channels = (replace(each, propensity=next(rates)) for each in model.channels)
    return Model(model.species, tuple(channels), source=model.source)


def fewer_species(model: Model) -> Iterator[Model]:
    """Without the species that no channel uses, or else with one species held constant."""
    used, count = species_used(model.channels), len(model.species)
    if 0 < len(used) < count:
        yield with_species(model, sorted(used))
    for index in range(count) if 1 < count <= FEW else ():
        smaller = with_species(model, [other for other in range(count) if other != index])
        channels = tuple(each for each in smaller.channels if each.change)
        # A simulator may refuse a model with nothing in it, which is no part of the fault.
        if channels or smaller.interventions:
            yield replace(smaller, channels=channels)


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
    counted, counter = with_spare_species(model), ((len(model.species), 1),)
    yield counted, mass_action(channel.name, (), counter, 1)
    yield counted, with_sides(channel.reactants, channel.reactants + counter)

    if channel.constant is None:
        yield model, mass_action(channel.name, channel.reactants, channel.products, 1)
        for read in (((index, 1),) for index in sorted(species_in(channel.propensity))):
            yield counted, mass_action(channel.name, read, read + counter, 1)
        yield from (
            (model, replace(channel, propensity=f)) for f in simpler_formulas(channel.propensity)
        )
    for index, _ in channel.reactants:
        yield model, with_sides(_less(channel.reactants, index), _less(channel.products, index))
    for index, amount in channel.products:
        yield model, with_sides(channel.reactants, _less(channel.products, index, amount))


def with_spare_species(model: Model) -> Model:
    """With one more species, which has a count of 1 and which no channel uses."""
    name = next(f"N{n}" for n in range(1, len(model.species) + 2) if f"N{n}" not in model.names)
    return replace(model, species=(*model.species, Species(name, 1)))


def with_counters(model: Model, counted: Iterable[int]) -> Model:
    """Each channel at these indices also adds 1 to a new species of its own."""
    for index in counted:
        channel = model.channels[index]
        products = (*channel.products, (len(model.species), 1))
        model = with_channel(with_spare_species(model), index, replace(channel, products=products))
    return model


def frozen_at(model: Model, state: State) -> Model:
    """The rates of a state, for ever: each channel only counts its own events."""
    channels = tuple(replace(each, products=each.reactants) for each in model.channels)
    start = with_counts(replace(model, channels=channels), dict(enumerate(state)))
    return with_counters(start, range(len(channels)))


def _less(amounts: Amounts, species: int, fewer: int = 1) -> Amounts:
    lowered = ((index, amount - fewer * (index == species)) for index, amount in amounts)
    return tuple(entry for entry in lowered if entry[1] > 0)


def with_plain_names(model: Model) -> Model:
    """With names of which none is part of another, unless there are too many for that."""
    count = len(model.species)
    if count > len(_NUMBERED_NAMES):
        return model
    names = _PLAIN_NAMES if count <= len(_PLAIN_NAMES) else _NUMBERED_NAMES
    species = (replace(each, name=name) for each, name in zip(model.species, names, strict=False))
    return replace(model, species=tuple(species))


def with_plain_constant(model: Model, index: int) -> Iterator[Model]:
    """With a mass-action constant of 1, if it is near that, or else with one digit."""
    channel = model.channels[index]
    if channel.constant is not None:
        ones = [Fraction(1)] * (Fraction(1, 30) < channel.constant < 30)
        for constant in dict.fromkeys([*ones, Fraction(rounded_text(channel.constant, 1))]):
            plain = mass_action(channel.name, channel.reactants, channel.products, constant)
            yield with_channel(model, index, plain)
