"""Writing formulas and models back out as text."""

import json
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from math import factorial

from ssaref.core.errors import LimitError, located
from ssaref.core.exact.rationals import Rational, exact_text, rounded_text
from ssaref.core.model import Amounts, Intervention, Model
from ssaref.core.model.expressions import TIME, Apply, Count, Expression, Symbol, apply, symbols_in
from ssaref.core.model.operators import COMPARISONS
from ssaref.formats.models.doses import in_amounts

MAX_SPELT_OUT = 1000

_SUM, _PRODUCT, _ATOM = 1, 2, 3
_FUNCTION_NAMES = {"power": "pow", "log": "log_base"}
_INFIX = {
    "add": ("+", _SUM),
    "subtract": ("-", _SUM),
    "multiply": ("*", _PRODUCT),
    "divide": ("/", _PRODUCT),
    **{sign: (sign, 0) for sign in COMPARISONS},
}


def number_text(value: Rational) -> str:
    """A rational exactly: as a short decimal if it is one, or else as a fraction."""
    text = rounded_text(value)
    return text if Fraction(text) == value else exact_text(value)


def without_choose(formula: Expression) -> Expression:
    """The same formula with each binomial coefficient written out, as in k * X * (X - 1) / 2."""
    if not isinstance(formula, Apply):
        return formula
    if not _is_mass_action(formula):
        return apply(formula.operator, *map(without_choose, formula.operands))
    factors, divisor = _factors(formula)
    product = apply("multiply", *factors)
    return product if divisor == 1 else apply("divide", product, divisor)


def _factors(formula: Expression) -> tuple[list[Expression], int]:
    """The factors and the divisor of a mass-action rate. A user's own brackets are kept."""
    match formula:
        case Apply("choose", (count, int() as amount)):
            if amount > MAX_SPELT_OUT:
                raise LimitError(f"mass action is past the limit of order {MAX_SPELT_OUT}")
            falling = [apply("subtract", count, step) for step in range(1, amount)]
            return [count, *falling], factorial(amount)
        case Apply("multiply", operands) if _is_mass_action(formula):
            factors, divisor = [], 1
            for more, further in map(_factors, operands):
                factors += more
                divisor *= further
            return factors, divisor
    return [without_choose(formula)], 1


def _is_mass_action(formula: Expression) -> bool:
    if isinstance(formula, Apply) and formula.operator == "multiply":
        return any(map(_is_mass_action, formula.operands))
    return isinstance(formula, Apply) and formula.operator == "choose"


def formula_text(
    formula: Expression, names: Sequence[str], number: Callable[[Rational], str] = number_text
) -> str:
    """A formula in the syntax of a TOML model, with powers as `pow`."""

    def write(part: Expression, least: int) -> str:
        text, level = spell(part)
        return text if level >= least else f"({text})"

    def spell(part: Expression) -> tuple[str, int]:
        if isinstance(part, Count):
            return names[part.index], _ATOM
        if isinstance(part, Symbol):
            return "time" if part == TIME else part.name, _ATOM
        if isinstance(part, int | Fraction):
            text = number(part)
            return text, _SUM if part < 0 or "/" in text else _ATOM
        first, *others = part.operands
        if part.operator in _INFIX:
            sign, level = _INFIX[part.operator]
            texts = [write(first, max(level, _SUM)), *(write(other, level + 1) for other in others)]
            return f" {sign} ".join(texts), level
        if part.operator == "negate":
            return f"-{write(first, _ATOM)}", _SUM
        if part.operator in ("min", "max") and len(others) > 1:  # The protocol allows two.
            half = len(part.operands) // 2
            sides = part.operands[:half], part.operands[half:]
            return spell(apply(part.operator, *(apply(part.operator, *side) for side in sides)))
        name = _FUNCTION_NAMES.get(part.operator, part.operator)
        return f"{name}({', '.join(write(operand, 0) for operand in part.operands)})", _ATOM

    return write(without_choose(formula), 0)


def reaction_text(reactants: Amounts, products: Amounts, names: Sequence[str]) -> str:
    """A reaction like `S + I -> 2 I`."""

    def side(amounts: Amounts) -> str:
        return " + ".join(names[i] if n == 1 else f"{n} {names[i]}" for i, n in amounts)

    return f"{side(reactants)} -> {side(products)}".strip()


def toml_text(model: Model) -> str:
    """A model as a TOML file."""
    keys = list(map(key_text, model.names))
    counts = zip(keys, model.initial, strict=True)
    lines = ["[species]", *(f"{key} = {exact_text(count)}" for key, count in counts)]
    assigned = dict(model.parameters)
    sections = {
        "parameters": {name: number_text(value) for name, value in model.parameters},
        "variables": {
            n: _text(model, formula) for n, formula in model.variables if n not in assigned
        },
    }
    for title, texts in sections.items():
        if texts:
            lines += ["", f"[{title}]", *(f"{key_text(n)} = {quoted(x)}" for n, x in texts.items())]
    for channel in model.channels:
        lines += ["", "[[channels]]"]
        if channel.name:
            lines.append(f"name = {quoted(channel.name)}")
        reaction = reaction_text(channel.reactants, channel.products, model.names)
        lines.append(f"reaction = {quoted(reaction)}")
        if channel.constant is None:
            lines.append(f"propensity = {quoted(_text(model, channel.propensity))}")
        else:
            lines.append(f"constant = {quoted(number_text(channel.constant))}")
    with located(model.source):
        interventions = in_amounts(model.interventions)
    for each in interventions:
        lines += ["", "[[interventions]]", *intervention_lines(each, partial(_text, model))]
    bounds = [
        f"{key} = {species.bounds_text()}"
        for key, species in zip(keys, model.species, strict=True)
        if (species.low, species.high) != (0, None)
    ]
    return "\n".join([*lines, *(["", "[bounds]", *bounds] if bounds else []), ""])


def intervention_lines(intervention: Intervention, write: Callable[[Expression], str]) -> list[str]:
    """Those of an intervention that assigns amounts."""
    texts = {"name": intervention.name}
    match intervention.trigger:
        case Apply(">=", (first, second)) if (
            first == TIME and isinstance(second, Rational) and second >= 0
        ):
            texts["at"] = write(second)
        case trigger:
            texts["when"] = write(trigger)
    if intervention.delay != 0:
        texts["delay"] = write(intervention.delay)
    if intervention.priority is not None:
        texts["priority"] = write(intervention.priority)
    lines = [f"{key} = {quoted(text)}" for key, text in texts.items() if text]
    values = [
        f"{key_text(write(each.target))} = {quoted(write(each.formula))}"
        for each in intervention.assignments
    ]
    flags = {  # Each with its default.
        "persistent": (intervention.is_persistent, True),
        "initial_value": (intervention.was_true, "when" in texts),
        "values_from_trigger_time": (intervention.uses_trigger_values, True),
    }
    lines += [
        f"{key} = {json.dumps(flag)}" for key, (flag, usual) in flags.items() if flag != usual
    ]
    return [*lines, f"set = {{ {', '.join(values)} }}"]


def _text(model: Model, formula: Expression) -> str:
    if TIME in symbols_in(formula) and "time" in (*model.names, *dict(model.variables)):
        raise LimitError(f"{model.source}: TOML cannot name the time, since time is a name here")
    return formula_text(formula, model.names)


def key_text(name: str) -> str:
    return name if name.isascii() else quoted(name)


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
