"""Reading a model from SBML Level 2 or 3. A species' amount is its count, whatever its units."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from ssaref.core.errors import InputError, located
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import Amounts, Channel, Model, Species
from ssaref.core.model.expressions import (
    Count,
    Expression,
    apply,
    constant_value,
    species_in,
    symbols_in,
)
from ssaref.formats.models.changes import Changes
from ssaref.formats.models.counts import whole_amount
from ssaref.formats.models.reversibility import can_be_negative, without_overdrafts
from ssaref.formats.models.rewriting import rewritten
from ssaref.formats.models.sbml_documents import parse_document
from ssaref.formats.models.sbml_events import interventions_of, may_be_no_counts
from ssaref.formats.models.sbml_symbols import Reference, Symbols, has_symbol, stated_value
from ssaref.formats.models.sbml_units import substance_unit
from ssaref.formats.wording import NOTES, abridged, unknown


def parse_sbml_model(text: str, source: str, changes: Changes) -> Model:
    """The model that an SBML text describes."""
    document, stand_ins = parse_document(text)  # Its elements live only as long as it does.
    model, uncounted = document.getModel(), set[str]()
    while True:  # Each species that turns out not to be a count can make another so.
        symbols = Symbols(model, stand_ins, changes, uncounted)
        interventions = interventions_of(model, symbols)
        if not (more := may_be_no_counts(interventions, symbols)):
            break
        uncounted |= more
    species = tuple(_species(name, symbols) for name in symbols.initial_counts)
    channels = tuple(_channel(name, symbols) for name in symbols.reactions)
    parameters = symbols.parameters()
    others = [name for name in symbols.species if name not in symbols.indices]
    variables = {name: symbols.amount_in_run(name) for name in others}
    variables |= {n: symbols.in_run(n) for n in [*symbols.rules, *parameters] if n not in variables}
    if not (species or variables or model.getNumEvents()):
        raise InputError("has no species to count")
    loaded = Model(
        species,
        channels,
        tuple(variables.items()),
        source,
        tuple(parameters.items()),
        interventions,
    )
    _refuse_net_rates(loaded, symbols)
    _note_units(source, symbols)
    return loaded


def _refuse_net_rates(model: Model, symbols: Symbols) -> None:
    """Such a law has the wrong noise, even on a path where it never turns negative."""
    # An event may switch a backward rate on later.
    moments = {(model.initial_values, 0), (tuple(v or 1 for v in model.initial_values), 10**40)}
    unchanged = (symbols.inert - symbols.assigned.keys()) & symbols.indices.keys()
    constants: dict[Expression, int] = {
        Count(symbols.indices[name]): symbols.initial_counts[name] for name in unchanged
    }
    for reaction, channel in zip(symbols.reactions.values(), model.channels, strict=True):
        for values, time in moments if reaction.getReversible() else ():
            rate = model.fixed(channel.propensity, values, time)
            rate = rewritten(rate, lambda count: constants.get(count, count)) if constants else rate
            if _is_net_rate(rate, dict(channel.reactants), reaction):
                raise InputError(
                    f"line {reaction.getLine()}: the reaction {channel.name} is reversible, and "
                    "its law is a net rate, which can be negative; `ssaref convert` splits it into "
                    'two channels; if it goes only one way, give it reversible="false"'
                )


def _is_net_rate(rate: Expression, consumed: Collection[int], reaction: Any) -> bool:
    if not can_be_negative(rate, consumed):
        return False
    # libSBML shows that Level 2's default was used only by leaving it out of what it writes.
    is_declared = ' reversible="' in reaction.toSBML().partition(">")[0]
    return is_declared or can_be_negative(without_overdrafts(rate), consumed)


def _note_units(source: str, symbols: Symbols) -> None:
    units = {substance_unit(species) for species in symbols.species.values()}
    if others := sorted({unit.text for unit in units if unit.text and unit.molecules != 1}):
        NOTES.info(
            f"{source}: each amount is taken as a count, although its unit is {abridged(others)} "
            "and not item; `ssaref convert` scales amounts to molecules"
        )


def _species(name: str, symbols: Symbols) -> Species:
    element = symbols.species[name]
    home = element.getCompartment()
    compartment = element.getModel().getCompartment(home)
    return Species(
        name,
        symbols.initial_counts[name],
        label=element.getName(),
        compartment=(compartment and compartment.getName()) or home,
        size=_size(home, symbols),
    )


def _size(compartment: str, symbols: Symbols) -> Rational | None:
    """What a simulator divides a count by to give a concentration, or None if that varies."""
    try:
        size = symbols.in_run(compartment)
        return None if species_in(size) or symbols_in(size) else constant_value(size) or 1
    except InputError:  # No rate needs the size, and simulators take a missing one as 1.
        return 1


def _channel(name: str, symbols: Symbols) -> Channel:
    """The kinetic law is the propensity, just as it is written. [implements IN-8]"""
    with located(f"line {symbols.reactions[name].getLine()}: the reaction {name}"):
        reactants, products = (_side(side, symbols) for side in symbols.sides[name])
    return Channel(name, reactants, products, symbols.law(name))


def _side(references: Iterable[Reference], symbols: Symbols) -> Amounts:
    """One side of a reaction, without the species that reactions do not change."""
    amounts: dict[int, int] = {}
    for reference in changed_references(references, symbols):
        with located(f"the stoichiometry of {reference.species}"):
            if (amount := whole_amount(stoichiometry_of(reference, symbols))) < 0:
                raise InputError("is negative; `ssaref convert` moves it to the other side")
        if amount:
            index = symbols.indices[reference.species]
            amounts[index] = amounts.get(index, 0) + amount
    return tuple(sorted(amounts.items()))


def changed_references(references: Iterable[Reference], symbols: Symbols) -> Iterator[Reference]:
    """Those of a reaction's references whose species are not fixed."""
    for reference in references:
        name = reference.species
        if name not in symbols.species:
            raise unknown("species", name, symbols.species)
        if name in symbols.fixed:
            continue
        if name in symbols.rules:
            raise InputError(f"changes {name}, which an assignment rule also sets")
        yield reference


def stoichiometry_of(reference: Reference, symbols: Symbols) -> Expression:
    """The stoichiometry, times any conversion factor."""
    amount = _stated_stoichiometry(reference.element, symbols) if reference.element else 1
    if factor := symbols.conversion_factors[reference.species]:
        amount = apply("multiply", amount, symbols.in_run(factor))
    return amount


def _stated_stoichiometry(element: Any, symbols: Symbols) -> Expression:
    if not element.isSetStoichiometryMath():
        return symbols.in_run(element.getId()) if has_symbol(element) else stated_value(element)
    if element.getStoichiometry() != 1:
        raise InputError("is given both as a number and as a formula")
    return symbols.formula(element.getStoichiometryMath(), symbols.in_run)
