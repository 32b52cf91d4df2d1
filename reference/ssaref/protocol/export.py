"""A model as the protocol carries it."""

import keyword
import re
import sys

from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import Amounts, Model
from ssaref.core.model.expressions import Apply, Count, Expression
from ssaref.formats.models.sbml_writer import sbml_text
from ssaref.formats.models.toml_writer import formula_text
from ssaref.protocol.messages import ChannelMessage, ModelMessage

_PLAIN_OPERATORS = {
    "add",
    "subtract",
    "negate",
    "multiply",
    "divide",
    "power",
    "min",
    "max",
    "choose",
}


def model_message(model: Model) -> ModelMessage:
    """The model with each number as its nearest double, and with names that are safe in code."""
    if any(abs(count) >= 2**53 for count in model.initial):
        raise LimitError(f"{model.source}: the protocol carries counts only below 2^53")
    if not all(_fits_doubles(channel.propensity) for channel in model.channels):
        raise LimitError(f"{model.source}: a rate has a number outside the range of a double")
    names = _safe_names(model.names)

    def dense(amounts: Amounts) -> list[int]:
        vector = [0] * len(names)
        for index, amount in amounts:
            vector[index] = amount
        return vector

    channels = [
        ChannelMessage(
            name=channel.name or f"channel{number}",
            reactants=dense(channel.reactants),
            products=dense(channel.products),
            propensity=formula_text(channel.propensity, names, _double_text)
            if _is_plain(channel.propensity)
            else None,
            constant=None if channel.constant is None else float(channel.constant),
        )
        for number, channel in enumerate(model.channels, start=1)
    ]
    return ModelMessage(names, list(model.initial), channels, sbml_text(model, names))


def _safe_names(names: tuple[str, ...]) -> list[str]:
    """Replies go by position, so a name such as `lambda` can be changed on the way out."""
    taken, safe = set(names), []
    for index, name in enumerate(names, start=1):
        is_reserved = keyword.iskeyword(name) or name in ("pow", "min", "max")
        if is_reserved or not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
            name = f"species{index}"
            while name in taken:
                name += "x"
        safe.append(name)
    return safe


def _double_text(value: Rational) -> str:
    return (
        str(value)
        if value.denominator == 1 and abs(value.numerator) < 2**31
        else repr(float(value))
    )


def _is_plain(formula: Expression) -> bool:
    if not isinstance(formula, Apply):
        return True
    return formula.operator in _PLAIN_OPERATORS and all(map(_is_plain, formula.operands))


def _fits_doubles(formula: Expression) -> bool:
    if isinstance(formula, Apply):
        return all(map(_fits_doubles, formula.operands))
    if isinstance(formula, Count) or formula == 0:
        return True
    return sys.float_info.min <= max(formula, -formula) <= sys.float_info.max
