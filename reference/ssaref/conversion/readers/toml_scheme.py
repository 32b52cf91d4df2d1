"""A TOML model as a scheme."""

from collections import defaultdict
from dataclasses import replace
from math import factorial, prod
from typing import Any

from ssaref.conversion.scheme import Quantity, Reaction, Scheme, Side, names_needed, names_read
from ssaref.core.errors import InputError, located
from ssaref.core.exact.rationals import Rational
from ssaref.core.model.expressions import TIME, Expression, Symbol, apply, constant_value
from ssaref.formats.models import toml_reader
from ssaref.formats.models.changes import Changes
from ssaref.formats.models.counts import snapped
from ssaref.formats.models.toml_interventions import assigned_names, interventions_of
from ssaref.formats.models.toml_values import Names, formula_of, listed, name_of
from ssaref.formats.models.toml_writer import MAX_SPELT_OUT


def read_scheme(text: str, changes: Changes) -> Scheme:
    document, counts, parameters, variables = toml_reader.read_sections(text, changes)
    targets: Names = {name: Symbol(name) for name in [*counts, *parameters]}
    names = {"time": TIME, **targets, **{name: Symbol(name) for name in variables}}
    quantities = {}
    for name, value in (counts | parameters | variables).items():
        with located(f"the initial count of {name}" if name in counts else f"the value of {name}"):
            formula = formula_of(value, names)
            if name not in variables and not counts.keys().isdisjoint(names_read(formula)):
                raise InputError("must be a constant, but depends on a species")
        if name in counts:
            formula = snapped(formula) if isinstance(formula, Rational) else formula
        quantities[name] = Quantity(
            "species" if name in counts else "parameter", formula, name in variables
        )
    # A parameter follows those that it reads.
    changing = {*assigned_names(document), TIME.name}
    for name in parameters.keys() - changing:
        if not changing.isdisjoint(names_needed([Symbol(name)], quantities)):
            quantities[name] = replace(quantities[name], has_rule=True)
    title = document.get("title", document.get("name", ""))
    interventions = list(interventions_of(document, names, targets))
    scheme = Scheme(quantities, [], interventions, label=str(title))
    at_start = scheme.expansion(lambda _: True, lambda _: 0)
    for name, ends in toml_reader.bounds_of(document, counts, names).items():
        with located(f"the bounds of {name}"):
            low, high = (None if end is None else constant_value(at_start(end)) for end in ends)
        quantities[name] = replace(quantities[name], low=low, high=high)
    for place, table in listed(document, "channel"):
        with located(place):
            scheme.reactions.append(_reaction(toml_reader.channel_fields(table), counts, names))
    return scheme


def _reaction(table: dict[str, Any], species: dict[str, Any], names: Names) -> Reaction:
    with located("reaction"):
        sides = toml_reader.sides_of(table["reaction"])
        reactants, products = (_side(side, species) for side in sides)
    key = "constant" if "constant" in table else "propensity"
    with located(key):
        law = formula_of(table[key], names)
        if key == "constant":
            law = _mass_action_limit(law, reactants)
    return Reaction(name_of(table), reactants, products, law, is_mass_action=key == "constant")


def _side(text: str, species: dict[str, Any]) -> Side:
    amounts: dict[str, Rational] = defaultdict(int)
    for name, amount in toml_reader.terms_of(text, species):
        amounts[name] += constant_value(amount)
    return {name: amount for name, amount in amounts.items() if amount}


def _mass_action_limit(constant: Expression, reactants: Side) -> Expression:
    """What a constant times the number of ways tends to, for large counts."""
    if any(order.denominator > 1 or order > MAX_SPELT_OUT for order in reactants.values()):
        raise InputError(
            f"needs whole amounts of reactants, up to {MAX_SPELT_OUT}; give a propensity instead"
        )
    powers = (apply("power", Symbol(name), order) for name, order in reactants.items())
    orderings = prod(factorial(int(order)) for order in reactants.values())
    return apply("divide", apply("multiply", constant, *powers), orderings)
