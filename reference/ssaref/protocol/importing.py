"""Turning the protocol's message back into a model, to write it in another format."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import simplest
from ssaref.core.model import (
    Amounts,
    Assignment,
    Channel,
    Intervention,
    Model,
    Species,
    mass_action,
)
from ssaref.core.model.expressions import TIME, Count, Symbol
from ssaref.formats.models.formula_parser import parse_formula
from ssaref.formats.models.loading import loads
from ssaref.protocol.messages import InterventionMessage, ModelMessage


def message_model(message: ModelMessage) -> Model:
    """The model, with mass action still declared as such, which its SBML does not keep."""
    is_written = all(channel.propensity for channel in message.channels)
    if not message.is_plain and (message.interventions is None or not is_written):
        model = loads(message.sbml)
        if list(model.names) != message.species:
            raise LimitError("the model's SBML does not show that each species stays a count")
        return replace(model, variables=())
    names: dict[str, Count | Symbol] = {name: Count(i) for i, name in enumerate(message.species)}
    names = {"time": TIME, **names, **{name: Symbol(name) for name in message.parameters}}
    from_sbml = () if is_written else loads(message.sbml).channels
    channels = []
    for index, channel in enumerate(message.channels):
        parts = channel.name, _sparse(channel.reactants), _sparse(channel.products)
        if channel.constant is not None:
            channels.append(mass_action(*parts, Fraction(repr(channel.constant))))
        elif channel.propensity:
            channels.append(Channel(*parts, parse_formula(channel.propensity, names)))
        else:
            channels.append(Channel(*parts, from_sbml[index].propensity))
    starts = zip(message.species, message.initial, strict=True)
    low = None if message.signed or min(message.initial, default=0) < 0 else 0
    species = (Species(name, count, low) for name, count in starts)
    return Model(
        tuple(species),
        tuple(channels),
        parameters=tuple((n, simplest(Fraction(repr(x)))) for n, x in message.parameters.items()),
        interventions=tuple(_intervention(each, names) for each in message.interventions or ()),
    )


def _intervention(each: InterventionMessage, names: Mapping[str, Count | Symbol]) -> Intervention:
    return Intervention(
        each.name,
        parse_formula(each.trigger, names),
        tuple(Assignment(names[n], parse_formula(text, names)) for n, text in each.set.items()),
        parse_formula(each.delay, names),
        None if each.priority is None else parse_formula(each.priority, names),
        each.persistent,
        each.initial_value,
        each.values_from_trigger_time,
    )


def _sparse(amounts: list[int]) -> Amounts:
    return tuple((index, amount) for index, amount in enumerate(amounts) if amount)
