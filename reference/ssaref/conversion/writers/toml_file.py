"""A converted scheme as a TOML model."""

from math import factorial

from ssaref.conversion.products import Product, tidy
from ssaref.conversion.scheme import Quantity, Reaction, Scheme, Side, claim
from ssaref.core.exact.rationals import Rational
from ssaref.core.model.expressions import TIME, Expression, Symbol, apply, symbols_in
from ssaref.formats.models.counts import is_whole
from ssaref.formats.models.toml_writer import (
    formula_text,
    intervention_lines,
    key_text,
    number_text,
    quoted,
    reaction_text,
)


def scheme_text(scheme: Scheme) -> str:
    if "time" in scheme.quantities and any(TIME in symbols_in(x) for x in scheme.formulas()):
        name = claim("time", scheme.taken_names())
        scheme.rename({"time": name})
        scheme.record("renamed", "time", f"is now {name}, since TOML's time is the clock")
    counted, changing = _counted(scheme), scheme.changing()

    def is_open(name: str) -> bool:
        return name in counted or name in changing or scheme.quantities[name].has_rule

    # Here, an initial value may read only parameters that never change.
    at_start = scheme.expansion(is_open, lambda x: x if x.name in scheme.quantities else 0)
    sections: dict[str, list[str]] = {"species": [], "parameters": [], "variables": []}
    for name, each in scheme.quantities.items():
        title = "variables" if each.has_rule else "species" if name in counted else "parameters"
        formula = each.formula if each.has_rule else tidy(at_start(each.formula))
        sections[title].append(f"{key_text(name)} = {_value(formula)}{_comment(each.label, name)}")
        if title == "parameters" and each.kind == "species":
            scheme.record("parameter", name, "is a parameter, since no reaction changes its amount")
    lines = [f"title = {quoted(scheme.label)}"] if scheme.label else []
    for title, entries in sections.items():
        lines += ["", f"[{title}]", *entries] if entries else []
    for reaction in scheme.reactions:
        lines += ["", "[[channels]]", *_channel_lines(reaction, scheme, counted)]
    for intervention in scheme.interventions:
        lines += ["", "[[interventions]]", *intervention_lines(intervention, _text)]
    bounds = [
        f"{key_text(name)} = {_bounds(each)}"
        for name, each in scheme.species().items()
        if name in counted and (each.low, each.high) != (0, None)
    ]
    notes = [f"# {' '.join(line.split())}" for line in scheme.provenance()]
    return "\n".join([*notes, *lines, *(["", "[bounds]", *bounds] if bounds else []), ""])


def _counted(scheme: Scheme) -> set[str]:
    """The species that react, and any others that are always counts."""
    initial, counted = scheme.initial_values(), scheme.reacting()
    species = {name: each for name, each in scheme.species().items() if not each.has_rule}
    others = {
        name
        for name, each in species.items()
        if initial[name].denominator == 1 and (initial[name] >= 0 or each.low != 0)
    }
    while doubtful := {
        name
        for name, formula in scheme.assignments()
        if name in others - counted
        and not is_whole(formula, counted | others, is_signed=species[name].low != 0)
    }:
        others -= doubtful
    return counted | others


def _channel_lines(reaction: Reaction, scheme: Scheme, counted: set[str]) -> list[str]:
    sides = [reaction.reactants, reaction.products]
    fixed = [name for side in sides for name in side if scheme.quantities[name].is_fixed]
    # TOML has no fixed species. Where mass action reads one, it is given back.
    kept = {n: x for n, x in sides[0].items() if n in fixed and n in counted}
    kept = kept if reaction.is_mass_action else {}
    reactants, products = (
        {n: x for n, x in side.items() if n not in fixed} | kept for side in sides
    )
    names = list(reactants | products)
    amounts = (
        tuple((names.index(name), int(amount)) for name, amount in side.items() if amount)
        for side in (reactants, products)
    )
    lines = [f"name = {quoted(reaction.name)}{_comment(reaction.label, reaction.name)}"]
    lines.append(f"reaction = {quoted(reaction_text(next(amounts), next(amounts), names))}")
    if reaction.is_mass_action:
        constant = _constant(reaction.law, reactants)
        if all(_is_parameter(symbol.name, scheme, counted) for symbol in symbols_in(constant)):
            return [*lines, f"constant = {_value(constant)}"]
    return [*lines, f"propensity = {quoted(_text(reaction.law))}"]


def _is_parameter(name: str, scheme: Scheme, counted: set[str]) -> bool:
    return (
        name in scheme.quantities and name not in counted and not scheme.quantities[name].has_rule
    )


def _constant(law: Expression, reactants: Side) -> Expression:
    """A law divided by the number of ways to pick the reactants."""
    product = Product().include(law)
    for name, amount in reactants.items():
        product.include(factorial(int(amount))).include(Symbol(name), -1)
        for step in range(1, int(amount)):
            product.include(apply("subtract", Symbol(name), step), -1)
    return product.formula()


def _bounds(species: Quantity) -> str:
    low, high = species.low, species.high
    return f"[{'-inf' if low is None else _value(low)}, {'inf' if high is None else _value(high)}]"


def _text(formula: Expression) -> str:
    return formula_text(formula, ())


def _value(formula: Expression) -> str:
    """A number without quotes, where TOML has such a number."""
    if isinstance(formula, Rational) and "/" not in (text := number_text(formula)):
        return text if abs(formula.numerator) < 2**63 or not text.isdigit() else quoted(text)
    return quoted(_text(formula))


def _comment(label: str, name: str) -> str:
    text = "".join(filter(str.isprintable, " ".join(label.split())))
    return f"  # {text}" if text and text != name else ""
