"""Reading a model from TOML."""

import re
import tomllib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from typing import Any

from ssaref.core.errors import InputError, LimitError, located
from ssaref.core.exact.rationals import MAX_NUMBER_LENGTH
from ssaref.core.model import Amounts, Channel, Model, Species, mass_action
from ssaref.core.model.expressions import (
    TIME,
    Count,
    Expression,
    Symbol,
    apply,
    constant_value,
    species_in,
    symbols_in,
    whole_value,
)
from ssaref.core.model.system import ways
from ssaref.formats.models.changes import Changes, require_known
from ssaref.formats.models.counts import initial_count, whole_amount
from ssaref.formats.models.definitions import Definitions
from ssaref.formats.models.formula_parser import NAME, names_in, parse_formula
from ssaref.formats.models.toml_interventions import assigned_names, interventions_of
from ssaref.formats.models.toml_values import Names, fields_of, formula_of, listed, name_of
from ssaref.formats.wording import unknown

FORMAT_VERSION = 1

_SECTIONS = ("species", "parameters", "variables", "channels", "interventions", "bounds")
_LABELS = ("version", "name", "title", "description")
_CHANNEL_KEYS = ("name", "reaction", "propensity", "constant")
_WORDS_FOR_NOTHING = ("null", "none", "nothing", "empty", "emptyset", "ø", "φ")
_ARROW, _TWO_WAYS = re.compile("[-−–]-?>|=>|[→⟶]"), re.compile("<[-=]|[⇌↔]")
_TERM = re.compile(rf"(?:([0-9.]+)\s*(?:\*\s*)?)?({NAME})")

_Bounds = dict[str, tuple[Expression | None, Expression | None]]


def parse_toml_model(text: str, source: str, changes: Changes) -> Model:
    """The model in a TOML text. Decimals never pass through a float. [implements EXACT-3]"""
    document, counts, parameters, variables = read_sections(text, changes)
    indices = {name: index for index, name in enumerate(counts)}
    counted: dict[str, Expression] = {name: Count(index) for name, index in indices.items()}
    at_start = _names({"time": 0, **counted}, parameters, {})
    species = _species(counts, bounds_of(document, counts, at_start), at_start)
    targets = assigned_names(document)
    assigned = {name: Symbol(name) for name in parameters if name in targets}
    others = {name: value for name, value in parameters.items() if name not in assigned}
    names = _names({"time": TIME, **counted, **assigned}, others, variables)

    # A large network repeats many sides and a few constants, so each text is read once.
    side, constant = cache(partial(_side, indices)), cache(partial(_constant, names))
    channels = []
    for place, table in listed(document, "channel"):
        with located(place):
            channels.append(_channel(channel_fields(table), names, side, constant))
    interventions = interventions_of(document, names, counted | assigned)
    reported = tuple((name, names[name]) for name in [*variables, *assigned])
    if not (species or reported):
        raise InputError("has no species; list their initial counts under [species]")
    initial = tuple((name, constant_value(at_start[name])) for name in assigned)
    return Model(species, tuple(channels), reported, source, initial, interventions)


def read_sections(text: str, changes: Changes) -> tuple[dict[str, Any], ...]:
    """The document, and its species, parameters and variables with the changes made."""
    # Checked first, since Python takes quadratic time to read a long integer.
    if re.search(rf"(?<!\w)[0-9]\w{{{MAX_NUMBER_LENGTH}}}", text):
        raise LimitError(f"a number is longer than the limit of {MAX_NUMBER_LENGTH} characters")
    try:
        document = fields_of(
            tomllib.loads(text, parse_float=Decimal), _SECTIONS + _LABELS, "section"
        )
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"is not valid TOML: {error}{_quoted_line(text, str(error))}") from None

    if document.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"its version is not {FORMAT_VERSION}, the format that this release reads")

    counts, parameters, variables = (_section(document, title) for title in _SECTIONS[:3])
    for name, uses in Counter([*counts, *parameters, *variables]).items():
        if uses > 1:
            kinds = {"species": counts, "parameter": parameters, "variable": variables}
            first, second, *_ = (kind for kind, table in kinds.items() if name in table)
            raise InputError(f"{name!r} names both a {first} and a {second}")
    require_known(changes, [*counts, *parameters])
    for name, value in changes.items():
        (counts if name in counts else parameters)[name] = value
    return document, counts, parameters, variables


def _quoted_line(text: str, message: str) -> str:
    """Quote the bad line, with a hint. tomllib gives its number only as part of the message."""
    match = re.search(r"at line (\d+), column", message)
    lines = text.split("\n")
    if not match and "at end of document" not in message:
        return ""
    line = lines[int(match[1]) - 1 if match else -1].strip()
    key, equals, value = line.partition("=")
    hint = ""
    if not line.replace("\t", " ").isprintable():
        hint = "; retype its invisible characters as plain spaces"
    elif equals and "overwrite" not in message:
        if any(letter.isalpha() and not letter.isascii() for letter in key):
            hint = "; put a name with letters outside A to Z in quotes"
        elif value.strip() and not re.search("[\"'\\[{]", value):
            hint = '; write a number like 0.5, and anything else in straight quotes, like "1/5"'
    return f": {line!r:.100}{hint}" if line else ""


def _names(given: Names, parameters: dict[str, Any], variables: dict[str, Any]) -> Names:
    """The meaning of every name. Parameters and variables may use each other in any order."""
    names, written = dict(given), parameters | variables

    def needs(name: str) -> list[str]:
        value = written[name]
        used = names_in(value) if isinstance(value, str) else []
        return [other for other in used if other in written]

    def define(name: str) -> Expression:
        with located(f"{'variable' if name in variables else 'parameter'} {name}"):
            formula = formula_of(written[name], names)
            may_vary = name in variables or (symbols_in(formula) and not species_in(formula))
            names[name] = formula if may_vary else constant_value(formula)
        return names[name]

    definitions = Definitions(needs, define)
    for name in written:
        definitions.look_up(name)
    return names


def _section(document: dict[str, Any], title: str) -> dict[str, Any]:
    table = document.get(title, {})
    if not isinstance(table, dict):
        raise InputError(f"[{title}] must be a table of lines like X = ...")
    for name in table:
        if not re.fullmatch(NAME, name):
            raise InputError(
                f"[{title}]: {name!r} is not a name; use letters, digits and _, with no digit first"
            )
    return table


def _species(counts: dict[str, Any], bounds: _Bounds, names: Names) -> tuple[Species, ...]:
    species = []
    for name, count in counts.items():
        with located(f"the initial count of {name}"):
            initial = initial_count(formula_of(count, names))
        with located(f"the bounds of {name}"):
            low, high = (x if x is None else whole_value(x) for x in bounds.get(name, (0, None)))
        species.append(Species(name, initial, low, high))
    return tuple(species)


def bounds_of(document: dict[str, Any], species: Collection[str], names: Names) -> _Bounds:
    """The bounds that are given. None is infinite."""
    bounds = {}
    for name, pair in _section(document, "bounds").items():
        if name not in species:
            raise unknown("species in [bounds]", name, species)
        with located(f"the bounds of {name}"):
            if not isinstance(pair, list) or len(pair) != 2:
                raise InputError("must be a pair like [0, 10] or [-inf, inf]")
            bounds[name] = _bound(pair[0], "-", names), _bound(pair[1], "", names)
    return bounds


def _bound(value: Any, sign: str, names: Names) -> Expression | None:
    text = "" if isinstance(value, int) else str(value).lower().lstrip("+")
    return None if text in (f"{sign}inf", f"{sign}infinity") else formula_of(value, names)


def channel_fields(table: Any) -> dict[str, Any]:
    fields = fields_of(table, _CHANNEL_KEYS, "key")
    if not isinstance(fields.get("reaction"), str):
        raise InputError('needs a reaction, like reaction = "S + I -> 2 I"')
    if ("propensity" in fields) == ("constant" in fields):
        raise InputError("needs either a propensity or a constant, and not both")
    return fields


def _channel(
    table: dict[str, Any],
    names: Names,
    side: Callable[[str], Amounts],
    constant: Callable[[Any], Expression],
) -> Channel:
    name = name_of(table)
    with located("reaction"):
        reactants, products = map(side, sides_of(table["reaction"]))
    if "propensity" in table:
        with located("propensity"):
            return Channel(name, reactants, products, formula_of(table["propensity"], names))
    with located("constant"):
        value = table["constant"]
        factor = constant(value) if isinstance(value, str) else _constant(names, value)
    if isinstance(factor, int | Fraction):
        return mass_action(name, reactants, products, factor)
    return Channel(name, reactants, products, apply("multiply", factor, ways(reactants)))


def _constant(names: Names, value: Any) -> Expression:
    """A number, unless it reads the time or a parameter that is assigned."""
    formula = formula_of(value, names)
    if species_in(formula):
        raise InputError("depends on a species; give the whole rate as a propensity")
    if symbols_in(formula):
        return formula
    if (constant := constant_value(formula)) < 0:
        raise InputError("is negative, which would make a negative propensity")
    return constant


def sides_of(text: str) -> list[str]:
    if _TWO_WAYS.search(text):
        raise InputError("a channel goes one way; write a reversible reaction as two channels")
    sides = _ARROW.split(text)
    if len(sides) != 2:
        raise InputError(f"{text!r} needs exactly one ->")
    return [side.strip() for side in sides]


def _side(indices: Mapping[str, int], text: str) -> Amounts:
    amounts: dict[int, int] = {}
    for name, written in terms_of(text, indices):
        with located(f"the amount of {name}"):
            if amount := whole_amount(written):
                amounts[indices[name]] = amounts.get(indices[name], 0) + amount
    return tuple(sorted(amounts.items()))


def terms_of(text: str, species: Collection[str]) -> Iterator[tuple[str, Expression]]:
    """Each species on one side of a reaction, with its amount."""
    if text in ("", "0", "∅"):
        return
    for term in map(str.strip, text.split("+")):
        match = _TERM.fullmatch(term)
        if not match:
            raise InputError(f"{term!r} is not a species with an optional amount, like 2 X")
        if match[2] not in species:
            if match[2].lower() in _WORDS_FOR_NOTHING:
                raise InputError(f"unknown species {match[2]!r}; for nothing, leave the side empty")
            raise unknown("species", match[2], species)
        with located(f"the amount of {match[2]}"):
            amount = parse_formula(match[1], {}) if match[1] else 1
        yield match[2], amount
