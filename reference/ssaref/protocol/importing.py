"""Turning the protocol's message back into a model, to write it in another format."""

from fractions import Fraction

from ssaref.core.model import Amounts, Channel, Model, Species, mass_action
from ssaref.core.model.expressions import Count
from ssaref.formats.models.formula_parser import parse_formula
from ssaref.formats.models.loading import loads
from ssaref.protocol.messages import ModelMessage


def message_model(message: ModelMessage) -> Model:
    """The model, with mass action still declared as such, which its SBML does not keep."""
    counts = {name: Count(index) for index, name in enumerate(message.species)}
    is_plain = all(channel.propensity for channel in message.channels)
    from_sbml = () if is_plain else loads(message.sbml).channels
    channels = []
    for index, channel in enumerate(message.channels):
        parts = channel.name, _sparse(channel.reactants), _sparse(channel.products)
        if channel.constant is not None:
            channels.append(mass_action(*parts, Fraction(repr(channel.constant))))
        elif channel.propensity:
            channels.append(Channel(*parts, parse_formula(channel.propensity, counts)))
        else:
            channels.append(Channel(*parts, from_sbml[index].propensity))
    starts = zip(message.species, message.initial, strict=True)
    low = None if message.signed or min(message.initial, default=0) < 0 else 0
    species = (Species(name, count, low) for name, count in starts)
    return Model(tuple(species), tuple(channels))


def _sparse(amounts: list[int]) -> Amounts:
    return tuple((index, amount) for index, amount in enumerate(amounts) if amount)
