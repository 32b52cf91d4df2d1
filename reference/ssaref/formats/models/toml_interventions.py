"""Reading the `[[interventions]]` of a TOML model. [implements INT-1]"""

from decimal import Decimal
from typing import Any

from ssaref.core.errors import InputError, located
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import Assignment, Intervention
from ssaref.core.model.expressions import TIME, Apply, Count, Expression, Symbol, apply
from ssaref.core.model.operators import COMPARISONS
from ssaref.core.model.timing import as_condition
from ssaref.formats.models.toml_values import Names, fields_of, formula_of, listed, name_of
from ssaref.formats.wording import unknown

_FORMULAS = ("at", "when", "delay", "priority")
_FLAGS = ("persistent", "initial_value", "values_from_trigger_time")


def assigned_names(document: dict[str, Any]) -> set[str]:
    """The names that any intervention sets."""
    names = set()
    for place, table in listed(document, "intervention"):
        with located(place):
            names |= _fields(table)["set"].keys()
    return names


def interventions_of(
    document: dict[str, Any], names: Names, targets: Names
) -> tuple[Intervention, ...]:
    interventions = []
    for place, table in listed(document, "intervention"):
        with located(place):
            interventions.append(_intervention(_fields(table), names, targets))
    return tuple(interventions)


def _fields(table: Any) -> dict[str, Any]:
    fields = fields_of(table, ("name", "set", *_FORMULAS, *_FLAGS), "key")
    if not isinstance(fields.get("set"), dict):
        raise InputError("needs a table of new values, like set = { X = 50 }")
    if ("at" in fields) == ("when" in fields):
        raise InputError('needs either a time, like at = 25, or a test, like when = "X > 30"')
    for flag in _FLAGS:
        if not isinstance(fields.get(flag, True), bool):
            raise InputError(f"{flag} must be true or false, without quotes")
    return fields


def _intervention(fields: dict[str, Any], names: Names, targets: Names) -> Intervention:
    formulas: dict[str, Expression] = {}
    for key in filter(fields.__contains__, _FORMULAS):
        with located(key):
            formulas[key] = formula_of(fields[key], names)
            if key in ("at", "delay") and _is_negative(formulas[key]):
                raise InputError("is negative")
    if isinstance(fields.get("when", ""), int | Decimal):
        raise InputError(f"when takes a test; for a time, write at = {fields['when']}")
    if isinstance(at := formulas.get("at"), Apply) and at.operator in (*COMPARISONS, "and", "or"):
        raise InputError("at takes a time; for a test, write when in its place")
    assignments = []
    for name, value in fields["set"].items():
        if not isinstance(target := targets.get(name), Count | Symbol):
            if name in names and name != "time":
                raise InputError(f"cannot set the variable {name}, which follows its formula")
            raise unknown("species or parameter", name, names.keys() - {"time"})
        with located(f"the value set for {name}"):
            assignments.append(Assignment(target, formula_of(value, names)))
    is_timed = "at" in formulas
    return Intervention(
        name_of(fields),
        apply(">=", TIME, formulas["at"]) if is_timed else as_condition(formulas["when"]),
        tuple(assignments),
        formulas.get("delay", 0),
        formulas.get("priority"),
        is_persistent=fields.get("persistent", True),
        was_true=fields.get("initial_value", not is_timed),  # So `at = 0` takes effect.
        uses_trigger_values=fields.get("values_from_trigger_time", True),
    )


def _is_negative(formula: Expression) -> bool:
    return isinstance(formula, Rational) and formula < 0
