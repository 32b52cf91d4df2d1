"""Turning a model into the message that the protocol sends."""

import keyword
import re
import sys
from fractions import Fraction

from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import Amounts, Model
from ssaref.core.model.expressions import Apply, Expression
from ssaref.formats.models.sbml_writer import sbml_text
from ssaref.formats.models.toml_writer import formula_text
from ssaref.protocol.messages import ChannelMessage, ModelMessage

# The operators that the protocol's formulas can express.
_PLAIN = {"add", "subtract", "negate", "multiply", "divide", "power", "min", "max", "choose"}
_LEAST, _GREATEST = Fraction(sys.float_info.min), Fraction(sys.float_info.max)


def model_message(model: Model) -> ModelMessage:
    """The model with each number as its nearest double, and with names that are safe in code."""
    model.require_plain("the protocol")
    if any(abs(count) >= 2**53 for count in model.initial):
        raise LimitError(f"{model.source}: the protocol carries counts only below 2^53")
    names = _safe_names(model.names)

    def dense(amounts: Amounts) -> list[int]:
        vector = [0] * len(names)
        for index, amount in amounts:
            vector[index] = amount
        return vector

    channels = []
    for number, channel in enumerate(model.channels, start=1):
        rate, name = channel.propensity, channel.name or f"channel{number}"
        parts = _parts(rate)
        sizes = (max(x, -x) for x in parts if isinstance(x, Rational) and x)
        if not all(_LEAST <= size <= _GREATEST for size in sizes):
            raise LimitError(f"{model.source}: a rate has a number outside the range of a double")
        is_plain = all(part.operator in _PLAIN for part in parts if isinstance(part, Apply))
        text = formula_text(rate, names, _double_text) if is_plain else None
        constant = None if channel.constant is None else float(channel.constant)
        sides = dense(channel.reactants), dense(channel.products)
        channels.append(ChannelMessage(name, *sides, text, constant))
    signed = any(species.low is None or species.low < 0 for species in model.species)
    return ModelMessage(names, list(model.initial), channels, sbml_text(model, names), signed)


def _safe_names(names: tuple[str, ...]) -> list[str]:
    """Replace names such as `lambda`. That is safe, since replies list species by position."""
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
    is_small_integer = value.denominator == 1 and abs(value.numerator) < 2**31
    return str(value) if is_small_integer else repr(float(value))


def _parts(formula: Expression) -> list[Expression]:
    """A formula and everything inside it."""
    parts = [formula]
    for part in parts:  # The list grows as it is read.
        parts += part.operands if isinstance(part, Apply) else ()
    return parts
