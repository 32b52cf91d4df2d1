"""Reading a model from TOML."""

import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ssaref.core.errors import InputError, LimitError, located
from ssaref.core.exact.rationals import MAX_NUMBER_LENGTH, parse_rational, simplest
from ssaref.core.model import Amounts, Channel, Model, Species, mass_action
from ssaref.core.model.expressions import Count, Expression, constant_value, species_in, whole_value
from ssaref.formats.models.definitions import Definitions
from ssaref.formats.models.formula_parser import NAME, names_in, parse_formula
from ssaref.formats.wording import unknown

FORMAT_VERSION = 1

_SECTIONS = ("species", "parameters", "channels", "bounds")
_LABELS = ("version", "name", "title", "description")
_CHANNEL_KEYS = ("name", "reaction", "propensity", "constant")
_WORDS_FOR_NOTHING = ("null", "none", "nothing", "empty", "emptyset", "ø", "φ")
_TERM = re.compile(rf"(?:([0-9.]+)\s*(?:\*\s*)?)?({NAME})")

Names = Mapping[str, Expression]


def parse_toml_model(text: str, source: str = "the model") -> Model:
    """The model in a TOML text. Decimals never pass through a float. [implements EXACT-3]"""
    # Checked first, since Python takes quadratic time to read a long integer.
    if re.search(rf"(?<!\w)[0-9]\w{{{MAX_NUMBER_LENGTH}}}", text):
        raise LimitError(f"a number is longer than the limit of {MAX_NUMBER_LENGTH} characters")
    try:
        document = _fields(tomllib.loads(text, parse_float=Decimal), _SECTIONS + _LABELS, "section")
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"is not valid TOML: {error}{_quoted_line(text, str(error))}") from None

    if document.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"its version is not {FORMAT_VERSION}, the format that this release reads")

    counts, parameters = _section(document, "species"), _section(document, "parameters")
    if shared := counts.keys() & parameters.keys():
        raise InputError(f"{min(shared)!r} names both a species and a parameter")
    indices = {name: index for index, name in enumerate(counts)}
    names = _names(indices, parameters)
    species = _species(counts, _section(document, "bounds"), names)

    tables = document.get("channels", [])
    if not isinstance(tables, list):
        raise InputError("each channel must start with [[channels]], in double brackets")
    channels = []
    for number, table in enumerate(tables, start=1):
        with located(f"channel {number}"):
            channels.append(_channel(_fields(table, _CHANNEL_KEYS, "key"), indices, names))
    return Model(species, tuple(channels), source=source)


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


def _names(indices: Mapping[str, int], parameters: dict[str, Any]) -> Names:
    """The meaning of each species and parameter. Parameters may use each other in any order."""
    names: dict[str, Expression] = {name: Count(index) for name, index in indices.items()}

    def needs(name: str) -> list[str]:
        value = parameters[name]
        used = names_in(value) if isinstance(value, str) else []
        return [other for other in used if other in parameters]

    def define(name: str) -> Expression:
        with located(f"parameter {name}"):
            names[name] = constant_value(_formula(parameters[name], names))
        return names[name]

    definitions = Definitions(needs, define)
    for name in parameters:
        definitions.look_up(name)
    return names


def _fields(table: Any, allowed: tuple[str, ...], kind: str) -> dict[str, Any]:
    """A table with fixed keys, in any letter case. A misspelt key must not pass unnoticed."""
    if not isinstance(table, dict):
        raise InputError("must be a table")
    fields = {}
    for key, value in table.items():
        if key.lower() not in allowed:
            raise unknown(kind, key, allowed)
        if key.lower() in fields:
            raise InputError(f"the {kind} {key.lower()!r} is given twice")
        fields[key.lower()] = value
    return fields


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


def _formula(value: Any, names: Names) -> Expression:
    if isinstance(value, Decimal) and not value.is_finite():
        raise InputError(f"must be finite, not {value}")
    if isinstance(value, bool) or not isinstance(value, int | Decimal | str):
        raise InputError("must be a number, or a formula in quotes")
    if isinstance(value, str):
        return parse_formula(value, names)
    return simplest(parse_rational(str(Decimal(value))))


def _species(counts: dict[str, Any], bounds: dict[str, Any], names: Names) -> tuple[Species, ...]:
    if not counts:
        raise InputError("has no species; list their initial counts under [species]")
    for name in bounds:
        if name not in counts:
            raise unknown("species in [bounds]", name, counts)
    species = []
    for name, count in counts.items():
        with located(f"the initial count of {name}"):
            initial = whole_value(_formula(count, names))
        with located(f"the bounds of {name}"):
            pair = bounds.get(name, [0, "inf"])
            if not isinstance(pair, list) or len(pair) != 2:
                raise InputError("must be a pair like [0, 10] or [-inf, inf]")
            low, high = _bound(pair[0], "-", names), _bound(pair[1], "", names)
        species.append(Species(name, initial, low, high))
    return tuple(species)


def _bound(value: Any, sign: str, names: Names) -> int | None:
    text = "" if isinstance(value, int) else str(value).lower().lstrip("+")
    if text in (f"{sign}inf", f"{sign}infinity"):
        return None
    return whole_value(_formula(value, names))


def _channel(table: dict[str, Any], indices: Mapping[str, int], names: Names) -> Channel:
    name, reaction = table.get("name", ""), table.get("reaction")
    if not isinstance(name, str):
        raise InputError("its name must be text in quotes")
    if not isinstance(reaction, str):
        raise InputError('needs a reaction, like reaction = "S + I -> 2 I"')
    with located("reaction"):
        reactants, products = _reaction(reaction, indices)
    if ("propensity" in table) == ("constant" in table):
        raise InputError("needs either a propensity or a constant, and not both")
    if "propensity" in table:
        with located("propensity"):
            return Channel(name, reactants, products, _formula(table["propensity"], names))
    with located("constant"):
        formula = _formula(table["constant"], names)
        if species_in(formula):
            raise InputError("depends on a species; give the whole rate as a propensity")
        constant = constant_value(formula)
        if constant < 0:
            raise InputError("is negative, which would make a negative propensity")
    return mass_action(name, reactants, products, constant)


def _reaction(text: str, indices: Mapping[str, int]) -> tuple[Amounts, Amounts]:
    if re.search("<[-=]|[⇌↔]", text):
        raise InputError("a channel goes one way; write a reversible reaction as two channels")
    sides = re.split("[-−–]-?>|=>|[→⟶]", text)
    if len(sides) != 2:
        raise InputError(f"{text!r} needs exactly one ->")
    return _side(sides[0], indices), _side(sides[1], indices)


def _side(text: str, indices: Mapping[str, int]) -> Amounts:
    if text.strip() in ("", "0", "∅"):
        return ()
    amounts: Counter[int] = Counter()
    for term in map(str.strip, text.split("+")):
        match = _TERM.fullmatch(term)
        if not match:
            raise InputError(f"{term!r} is not a species with an optional amount, like 2 X")
        if match[2] not in indices:
            if match[2].lower() in _WORDS_FOR_NOTHING:
                raise InputError(f"unknown species {match[2]!r}; for nothing, leave the side empty")
            raise unknown("species", match[2], indices)
        with located(f"the amount of {match[2]}"):
            amounts[indices[match[2]]] += whole_value(parse_formula(match[1] or "1", {}))
    return tuple(sorted((+amounts).items()))
