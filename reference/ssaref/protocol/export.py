"""Turning a model into the message that the protocol sends."""

import keyword
import re
import sys
from dataclasses import replace
from fractions import Fraction

from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational
from ssaref.core.exact.times import Time
from ssaref.core.model import Amounts, Intervention, Model
from ssaref.core.model.expressions import (
    TIME,
    Apply,
    Count,
    Expression,
    Symbol,
    apply,
    species_in,
    substitute,
    symbols_in,
)
from ssaref.core.model.operators import COMPARISONS
from ssaref.core.model.phases import Phases
from ssaref.formats.models.doses import in_amounts
from ssaref.formats.models.sbml_writer import sbml_text
from ssaref.formats.models.toml_writer import formula_text
from ssaref.protocol.messages import ChannelMessage, InterventionMessage, ModelMessage

# The operators that the protocol's formulas can express.
_PLAIN = {"add", "subtract", "negate", "multiply", "divide", "power", "min", "max", "choose"}
# A model that is not plain may use these too.
_SWITCHING = {*COMPARISONS, "floor", "piecewise"}
_MOST_SWITCHES = 200
_LEAST, _GREATEST = Fraction(sys.float_info.min), Fraction(sys.float_info.max)


def model_message(model: Model) -> ModelMessage:
    """The model with each number as its nearest double, and with names that are safe in code."""
    if any(abs(count) >= 2**53 for count in model.initial):
        raise LimitError(f"{model.source}: the protocol carries counts only below 2^53")
    writer = _FormulaWriter(model)
    names = writer.names[: len(model.species)]

    def dense(amounts: Amounts) -> list[int]:
        vector = [0] * len(names)
        for index, amount in amounts:
            vector[index] = amount
        return vector

    channels = []
    for number, channel in enumerate(model.channels, start=1):
        name, text = channel.name or f"channel{number}", writer.text(channel.propensity)
        constant = None if channel.constant is None else float(channel.constant)
        sides = dense(channel.reactants), dense(channel.products)
        channels.append(ChannelMessage(name, *sides, text, constant))
    signed = any(species.low is None or species.low < 0 for species in model.species)
    message = ModelMessage(names, list(model.initial), channels, sbml_text(model, names), signed)
    if not model.is_plain:
        values = map(float, model.initial_values)
        message.parameters = dict(zip(writer.names[len(names) : -1], values, strict=True))
        numbered = enumerate(in_amounts(model.interventions), start=1)
        written = [writer.intervention(*each) for each in numbered]
        message.interventions = list(filter(None, written)) if all(written) else None
        message.switches = _switches(model)
    return message


class _FormulaWriter:
    """`names` are those of the species, then of the parameters, and then of the time."""

    def __init__(self, model: Model) -> None:
        self.model, self.allowed = model, _PLAIN if model.is_plain else _PLAIN | _SWITCHING
        parameters = [name for name, _ in model.parameters]
        reserved = {
            "pow",
            "min",
            "max",
            *(() if model.is_plain else ("time", "floor", "piecewise")),
        }
        self.names = [*_safe_names([*model.names, *parameters], reserved), "time"]
        symbols = enumerate([*map(Symbol, parameters), TIME], start=len(model.species))
        self._places = {symbol: Count(index) for index, symbol in symbols}

    def text(self, formula: Expression) -> str | None:
        """None if the formula needs more than the protocol's operators."""
        if not self.model.is_plain:
            formula = _without_logic(substitute(formula, self._places))
        parts = _parts(formula)
        sizes = (max(x, -x) for x in parts if isinstance(x, Rational) and x)
        if not all(_LEAST <= size <= _GREATEST for size in sizes):
            kind = "rate" if self.model.is_plain else "formula"
            problem = f"a {kind} has a number outside the range of a double"
            raise LimitError(f"{self.model.source}: {problem}")
        is_allowed = all(part.operator in self.allowed for part in parts if isinstance(part, Apply))
        return formula_text(formula, self.names, _double_text) if is_allowed else None

    def intervention(self, number: int, each: Intervention) -> InterventionMessage | None:
        values, at = [one.formula for one in each.assignments], _time_of(each)
        formulas = [each.trigger, at or 0, each.delay, each.priority or 0, *values]
        texts = list(filter(None, map(self.text, formulas)))
        if len(texts) < len(formulas):
            return None
        targets = (self.text(assignment.target) or "" for assignment in each.assignments)
        return InterventionMessage(
            name=each.name or f"intervention{number}",
            trigger=texts[0],
            at=None if at is None else texts[1],
            delay=texts[2],
            priority=None if each.priority is None else texts[3],
            set=dict(zip(targets, texts[4:], strict=True)),
            persistent=each.is_persistent,
            initial_value=each.was_true,
            values_from_trigger_time=each.uses_trigger_values,
        )


def _time_of(intervention: Intervention) -> Expression | None:
    match intervention.trigger:
        case Apply(">=", (first, second)) if first == TIME and TIME not in symbols_in(second):
            return second
    return None


def _switches(model: Model) -> list[float] | None:
    """Every threshold but those of `at`, if they are few and nothing in a run can move them."""
    others = tuple(each for each in model.interventions if _time_of(each) is None)
    phases, times = Phases(replace(model, interventions=others)), [Fraction(0)]
    if any(species_in(each) or symbols_in(each) != {TIME} for each, _ in phases.thresholds):
        return None
    while (
        end := phases.at(Time() + times[-1], model.initial, model.initial_values).end
    ) is not None:
        if len(times) > _MOST_SWITCHES or end > _GREATEST:
            return None
        times.append(end)
    # A model with neither list would be taken for a plain one.
    return [float(time) for time in times[bool(model.interventions or times[1:]) :]]


def _without_logic(formula: Expression) -> Expression:
    """The logical operators in terms of comparisons, `min` and `max`, which every language has."""
    if not isinstance(formula, Apply):
        return formula
    operator, operands = formula.operator, list(map(_without_logic, formula.operands))
    if operator == "not":
        return apply("==", operands[0], 0)
    if operator in ("and", "or"):
        is_truth = (isinstance(each, Apply) and each.operator in COMPARISONS for each in operands)
        operands = [each if next(is_truth) else apply("!=", each, 0) for each in operands]
    return apply({"and": "min", "or": "max"}.get(operator, operator), *operands)


def _safe_names(names: list[str], reserved: set[str]) -> list[str]:
    """Replace names such as `lambda`. That is safe, since replies list species by position."""
    taken, safe = set(names), []
    for index, name in enumerate(names, start=1):
        is_reserved = keyword.iskeyword(name) or name in reserved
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
