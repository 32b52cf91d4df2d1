"""The tables and the formulas inside a TOML model."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from ssaref.core.errors import InputError
from ssaref.core.exact.rationals import Rational, parse_rational, simplest
from ssaref.core.model.expressions import Expression
from ssaref.formats.models.formula_parser import parse_formula
from ssaref.formats.wording import unknown

Names = Mapping[str, Expression]


def listed(document: dict[str, Any], kind: str) -> Iterator[tuple[str, Any]]:
    """Each table of a kind such as "channel", with its place for messages."""
    tables = document.get(f"{kind}s", [])
    if not isinstance(tables, list):
        raise InputError(f"each {kind} must start with [[{kind}s]], in double brackets")
    return ((f"{kind} {number}", table) for number, table in enumerate(tables, start=1))


def name_of(table: dict[str, Any]) -> str:
    name = table.get("name", "")
    if not isinstance(name, str):
        raise InputError("its name must be text in quotes")
    return name


def fields_of(table: Any, allowed: tuple[str, ...], kind: str) -> dict[str, Any]:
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


def formula_of(value: Any, names: Names) -> Expression:
    if isinstance(value, Decimal) and not value.is_finite():
        raise InputError(f"must be finite, not {value}")
    if isinstance(value, bool) or not isinstance(value, Rational | Decimal | str):
        raise InputError("must be a number, or a formula in quotes")
    if isinstance(value, str):
        return parse_formula(value, names)
    return simplest(parse_rational(str(value))) if isinstance(value, Decimal) else value
