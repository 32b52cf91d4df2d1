"""The sizes along which a fault may begin. Each has a ladder, from a plain value to the case's."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import log10
from typing import NamedTuple

from ssaref.conformance.cases.editing import (
    at_rate,
    scaled,
    species_used,
    usual_rate,
    with_channel,
    with_counts,
    with_species,
)
from ssaref.conformance.explain.simplifications import FEW, Specimen
from ssaref.conformance.explain.triggers import total_rates
from ssaref.core.model import Amounts, Model, mass_action
from ssaref.core.model.expressions import species_in

# Up to these values a size is ordinary, so a fault that needs it is not said to have a boundary.
_ORDINARY = {"count": 20, "amount": 2, "order": 2, "events": 1000}
_ORDINARY_DECADES = 2


class Dimension(NamedTuple):
    quantity: str  # as a boundary names it
    trigger: str  # a key of TRIGGERS, or "" where the values are all ordinary
    values: Sequence[float]  # from the plainest to the specimen's own
    at: Callable[[int], Specimen]  # the specimen at an index of `values`
    gain: int = 0  # how far one event may take a path past the value that it starts at


def dimensions(specimen: Specimen) -> Iterator[Callable[[Specimen, float], Dimension | None]]:
    """Ways to make each dimension from a specimen and its events, which change in the search."""
    channels, species = len(specimen.model.channels), len(specimen.model.species)
    yield _time_unit
    yield from (partial(_count, index) for index in range(species * (species <= FEW)))
    yield from (partial(_channel_rate, index) for index in range(channels * (1 < channels <= FEW)))
    yield from (partial(_amount, index) for index in range(channels * (channels <= FEW)))
    yield _length


def nearby(specimen: Specimen, index: int) -> Iterator[Specimen]:
    """With one number a few times smaller or larger: the horizon, a rate or a count, by index."""
    model, horizon = specimen
    channel, species, counts = index - 1, index - 1 - len(model.channels), model.initial
    for factor in (Fraction(1, 3), Fraction(3)):
        if index == 0:
            yield Specimen(model, horizon * factor)
        elif species < 0:
            other = scaled(model.channels[channel], factor)
            yield Specimen(with_channel(model, channel, other), horizon)
        elif species < len(counts) and 0 < round(counts[species] * factor) <= _ORDINARY["count"]:
            yield Specimen(with_counts(model, {species: round(counts[species] * factor)}), horizon)


def _ladder(top: int) -> list[int]:
    """The whole numbers with two significant digits below `top`, and then `top`."""
    steps = (digits * 10**power for power in range(len(str(top))) for digits in range(1, 100))
    return [*sorted({step for step in steps if step < top}), top]


def _decades(level: float) -> list[Fraction]:
    """The factors that bring a number to about 1, then a decade nearer to itself each time."""
    exponent = round(log10(level)) if level > 0 else 0
    side = 1 if exponent > 0 else -1
    return [Fraction(10) ** (step - exponent) for step in range(0, exponent + side, side)]


def _sized(quantity: str, values: list[int], at: Callable[[int], Specimen]) -> Dimension:
    trigger = quantity if values[-1] > _ORDINARY[quantity] else ""
    return Dimension(quantity, trigger, values, lambda index: at(values[index]))


def is_ordinary(dimension: Dimension, index: int) -> bool:
    """Whether a fault that begins at this index of the ladder needs no unusual size."""
    if dimension.quantity in ("rate", "horizon"):
        return index <= _ORDINARY_DECADES
    return not index or dimension.values[index] <= _ORDINARY.get(dimension.quantity, FEW)


def many_channels(specimen: Specimen, events: float = 0) -> Dimension | None:
    """The channels that can never fire go first, and then the others, each from the end."""
    model, counts = specimen.model, range(1, len(specimen.model.channels) + 1)
    made = {index for channel in model.channels for index, n in channel.change if n > 0}

    def is_idle(place: int) -> bool:
        reactants = model.channels[place].reactants
        return any(model.initial[index] < n and index not in made for index, n in reactants)

    def at(index: int) -> Specimen:
        kept = sorted(sorted(range(len(counts)), key=is_idle)[: counts[index]])
        return specimen._replace(
            model=replace(model, channels=tuple(model.channels[n] for n in kept))
        )

    return Dimension("channels", "channels", counts, at) if len(counts) > FEW else None


def many_species(specimen: Specimen, events: float) -> Dimension | None:
    """The species that no channel uses are there only to give the others high indices."""
    model, used = specimen.model, species_used(specimen.model.channels)
    idle = [index for index in range(len(model.species)) if index not in used]
    counts = [count for count in _ladder(len(model.species)) if count >= len(used)]

    def at(index: int) -> Specimen:
        kept = sorted([*used, *idle[: counts[index] - len(used)]])
        return specimen._replace(model=with_species(model, kept))

    return Dimension("species", "species", counts, at) if len(model.species) > FEW else None


def faster(model: Model, factor: Fraction) -> Model:
    return replace(model, channels=tuple(scaled(channel, factor) for channel in model.channels))


def plain_unit(specimen: Specimen) -> Fraction:
    """The factor that brings the least positive total rate to about 1."""
    return _decades(min(total_rates(*specimen), default=1))[0]


def _time_unit(specimen: Specimen, events: float) -> Dimension:
    """The same paths in another unit of time."""
    slowest = min(total_rates(*specimen), default=1)
    factors = _decades(slowest)

    def at(index: int) -> Specimen:
        return Specimen(faster(specimen.model, factors[index]), specimen.horizon / factors[index])

    values = [float(Fraction(slowest) * factor) for factor in factors]
    return Dimension("rate", "tiny rates" if slowest < 1 else "huge rates", values, at)


def _channel_rate(index: int, specimen: Specimen, events: float) -> Dimension:
    """One channel's rate, against the pace at which the path moves."""
    model, channel = specimen.model, specimen.model.channels[index]
    rate = usual_rate(model, channel)
    level = float(rate) / min(total_rates(*specimen), default=1)
    factors = _decades(level)

    def at(step: int) -> Specimen:
        return specimen._replace(model=with_channel(model, index, scaled(channel, factors[step])))

    values = [float(rate * factor) for factor in factors]
    return Dimension("rate", "rare channel" if level < 1 else "fast channel", values, at)


def _amount(index: int, specimen: Specimen, events: float) -> Dimension | None:
    """The most molecules of one species that a channel consumes or makes."""
    model, channel = specimen.model, specimen.model.channels[index]
    order = max((amount for _, amount in channel.reactants), default=0)
    top = max((amount for _, amount in channel.reactants + channel.products), default=0)

    def at(most: int) -> Specimen:
        def capped(amounts: Amounts) -> Amounts:
            return tuple((species, min(amount, most)) for species, amount in amounts)

        sides = capped(channel.reactants), capped(channel.products)
        if channel.constant is None:
            other = replace(channel, reactants=sides[0], products=sides[1])
        else:
            other = at_rate(model, mass_action(channel.name, *sides, 1), usual_rate(model, channel))
        return specimen._replace(model=with_channel(model, index, other))

    is_order = order == top and channel.constant is not None
    return _sized("order" if is_order else "amount", _ladder(top), at) if top > 1 else None


def _count(index: int, specimen: Specimen, events: float) -> Dimension | None:
    """One initial count. If a path hardly changes it, the rates that read it are kept.

    If a long path would bring it back up, any such rates are kept too, on a path cut to match.
    """
    model, top = specimen.model, specimen.model.initial[index]
    changes = [dict(channel.change).get(index, 0) for channel in model.channels]
    reads = [index in species_in(channel.propensity) for channel in model.channels]
    is_fed = any(change > 0 and not read for change, read in zip(changes, reads, strict=True))
    is_shortened = (
        is_fed and any(reads) and _ORDINARY["events"] < events < 100 * top < 10_000 * events
    )

    def at(count: int) -> Specimen:
        smaller = with_counts(model, {index: count})
        channels = (
            at_rate(smaller, channel, usual_rate(model, channel))
            if read and not change
            else scaled(channel, Fraction(top, count))
            if read and (is_shortened or top > 100 * events)
            else channel
            for channel, change, read in zip(model.channels, changes, reads, strict=True)
        )
        horizon = specimen.horizon * (Fraction(count, top) if is_shortened else 1)
        return Specimen(replace(smaller, channels=tuple(channels)), horizon)

    return _sized("count", _ladder(top), at)._replace(gain=max(0, *changes)) if top > 1 else None


def _length(specimen: Specimen, events: float) -> Dimension:
    """The events on a path; or, where they have ended long before it, the horizon itself."""
    model, horizon = specimen
    mean_waits = float(horizon) * min(total_rates(*specimen), default=1)
    if mean_waits < 0.01 or mean_waits > 100 * (events + 1):
        factors = _decades(mean_waits)
        values = [float(horizon * factor) for factor in factors]
        return Dimension(
            "horizon", "horizon", values, lambda i: Specimen(model, horizon * factors[i])
        )
    top = max(round(events), 1)
    lengths = [count for count in _ladder(top) if count >= min(top, 3)]
    return _sized("events", lengths, lambda count: Specimen(model, horizon * count / top))
