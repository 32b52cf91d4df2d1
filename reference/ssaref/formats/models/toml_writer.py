"""Writing formulas and models back out as text."""

import json
from collections.abc import Callable, Sequence
from fractions import Fraction
from math import factorial

from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational, exact_text, rounded_text
from ssaref.core.model import Amounts, Model
from ssaref.core.model.expressions import Apply, Count, Expression, apply

MAX_SPELT_OUT = 1000

_SUM, _PRODUCT, _ATOM = 1, 2, 3
_FUNCTION_NAMES = {"power": "pow", "log": "log_base"}
_INFIX = {
    "add": ("+", _SUM),
    "subtract": ("-", _SUM),
    "multiply": ("*", _PRODUCT),
    "divide": ("/", _PRODUCT),
    **{sign: (sign, 0) for sign in ("<", "<=", ">", ">=", "==", "!=")},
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
    """A model's species and channels as a TOML file."""
    keys = [name if name.isascii() else _quoted(name) for name in model.names]
    counts = zip(keys, model.initial, strict=True)
    lines = ["[species]", *(f"{key} = {exact_text(count)}" for key, count in counts)]
    for channel in model.channels:
        lines += ["", "[[channels]]"]
        if channel.name:
            lines.append(f"name = {_quoted(channel.name)}")
        reaction = reaction_text(channel.reactants, channel.products, model.names)
        lines.append(f"reaction = {_quoted(reaction)}")
        if channel.constant is None:
            lines.append(f"propensity = {_quoted(formula_text(channel.propensity, model.names))}")
        else:
            lines.append(f"constant = {_quoted(number_text(channel.constant))}")
    bounds = [
        f"{key} = {species.bounds_text()}"
        for key, species in zip(keys, model.species, strict=True)
        if (species.low, species.high) != (0, None)
    ]
    return "\n".join([*lines, *(["", "[bounds]", *bounds] if bounds else []), ""])


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
