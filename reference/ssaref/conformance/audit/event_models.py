"""The part of a model that an event table can show."""

from dataclasses import replace

from ssaref.conformance.judges.samples.hidden_species import setting_only
from ssaref.core.errors import InputError
from ssaref.core.model import Amounts, Channel, Model
from ssaref.core.model.expressions import species_in
from ssaref.formats.tables.table import Table


def visible_model(table: Table) -> Model:
    """The model of the rows. A channel whose events may have no rows is given a rate of 0.

    Without a channel column, a log may or may not have rows for events that change nothing. Nor
    need it have them for events that change only species that it leaves out. Such channels do not
    affect the law of the rest, as long as no other rate reads a species that is left out.
    """
    model, observed = setting_only(table.model, table.observed), set(table.observed)

    def shown(amounts: Amounts) -> Amounts:
        return tuple(pair for pair in amounts if pair[0] in observed)

    def visible(number: int, channel: Channel) -> Channel:
        if not shown(channel.change) and (channel.change or not table.has_channels):
            return Channel(channel.name, (), (), 0)
        for index in sorted(species_in(channel.propensity) - observed):
            raise InputError(
                f"{table.names[0]}: has no column for {model.names[index]}, which the rate of "
                f"{model.channel_text(number)} reads; add one, or audit samples"
            )
        if shown(channel.change) == channel.change:
            return channel
        sides = shown(channel.reactants), shown(channel.products)
        return Channel(channel.name, *sides, channel.propensity)

    for number, each in enumerate(model.interventions, start=1):
        for index in sorted(set().union(*map(species_in, each.formulas)) - observed):
            raise InputError(
                f"{table.names[0]}: has no column for {model.names[index]}, which "
                f"{model.intervention_text(number)} reads; add one, or audit samples"
            )
    channels = tuple(visible(*pair) for pair in enumerate(model.channels, start=1))
    is_same = all(new is old for new, old in zip(channels, model.channels, strict=True))
    return model if is_same else replace(model, channels=channels)
