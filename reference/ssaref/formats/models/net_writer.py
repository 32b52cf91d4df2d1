"""Writing a model as a BioNetGen network, the `.net` file that `run_network` reads."""

import re
import sys
from fractions import Fraction
from math import factorial, prod

from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import Amounts, Channel, Model
from ssaref.core.model.expressions import Apply, Count, Expression, Symbol, apply
from ssaref.formats.models.toml_writer import without_choose

MOST_MOLECULES = 10**4  # A reaction lists them one by one, and run_network is slow to read more.
# A formula is divided by a product of this many counts at most, which keeps it within a double.
MOST_CONSUMED = 4

_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "^"}
_FUNCTIONS = ("min", "max", "exp", "ln", "abs")
# The names that BioNetGen's formulas give a meaning to.
_RESERVED = re.compile(
    r"a?(sin|cos|tan)h?|log(2|10)?|ln|exp|sqrt|sign|rint|abs|min|max|sum|avg|if|time|mratio|tfun",
    re.IGNORECASE,
)


def net_text(model: Model) -> str:
    """The network, with a group that counts each species. Raises LimitError if none is exact."""
    require_no_negative_count(model)
    names = _group_names(model)
    parameters, functions, reactions = [], [], []
    for number, channel in enumerate(model.channels, start=1):
        try:
            reactants, products, rate = _reaction(channel)
            name, text = f"_rate{number}", bionetgen_formula(rate, names)
            reactions.append(f"{_side(reactants)} {_side(products)} {name}")
        except LimitError as error:
            raise LimitError(f"a .net file cannot hold channel {number}: {error}") from None
        if isinstance(rate, Apply | Count):
            functions.append(f"{name}() {text}")
        else:
            parameters.append(f"{name} {text}")
    blocks = {
        "parameters": parameters or ["_unused 0"],  # run_network needs one.
        "functions": functions,
        "species": [f"{name}() {n}" for name, n in zip(names, model.initial, strict=True)],
        "reactions": reactions,
        "groups": [f"{name} {number}" for number, name in enumerate(names, start=1)],
    }
    lines = []
    for title, rows in blocks.items():
        numbered = [f"    {number} {row}" for number, row in enumerate(rows, start=1)]
        lines += [f"begin {title}", *numbered, f"end {title}"] if rows else []
    return "\n".join([*lines, ""])


def require_no_negative_count(model: Model) -> None:
    if any(species.low is None or species.low < 0 for species in model.species):
        raise LimitError("BioNetGen has no negative counts")


def _group_names(model: Model) -> list[str]:
    """The species' names, unless BioNetGen would not take one of them as a count in a formula."""
    names = model.names
    if all(re.fullmatch(r"[A-Za-z]\w*", n, re.ASCII) and not _RESERVED.fullmatch(n) for n in names):
        return list(names)
    return [f"S{number + 1}" for number in range(len(names))]


def net_sides(channel: Channel) -> tuple[Amounts, Amounts]:
    """What a channel consumes and what it makes, without its catalysts."""
    consumed = tuple((index, -amount) for index, amount in channel.change if amount < 0)
    return consumed, tuple((index, amount) for index, amount in channel.change if amount > 0)


def _reaction(channel: Channel) -> tuple[Amounts, Amounts, Expression]:
    """BioNetGen multiplies every rate by X(X − 1)... for a reactant nX, and never divides by n!.

    So a formula is divided by that product. Where the product is 0 the formula is too, as the
    channel would otherwise make a count negative. [implements IN-8, IN-9]
    """
    if channel.constant is not None:
        orderings = prod(factorial(amount) for _, amount in channel.reactants)
        return channel.reactants, channel.products, Fraction(channel.constant, orderings)
    consumed, made = net_sides(channel)
    if sum(amount for _, amount in consumed) > MOST_CONSUMED:
        raise LimitError(f"it has a formula, and consumes more than {MOST_CONSUMED} molecules")
    rate = without_choose(channel.propensity)
    factors = [
        apply("subtract", Count(index), step) if step else Count(index)
        for index, amount in consumed
        for step in range(amount)
    ]
    if factors:
        rate = apply("divide", rate, apply("max", apply("multiply", *factors), 1))
    return consumed, made, rate


def _side(amounts: Amounts) -> str:
    if sum(amount for _, amount in amounts) > MOST_MOLECULES:
        raise LimitError(f"it has more than {MOST_MOLECULES:,} molecules on a side")
    # Repeats must be next to each other, and 0 stands for no species.
    return ",".join(str(index + 1) for index, amount in amounts for _ in range(amount)) or "0"


def bionetgen_formula(formula: Expression, names: list[str]) -> str:
    """A formula with brackets around every operation, and without spaces, which end a field."""
    if isinstance(formula, Count):
        return names[formula.index]
    if isinstance(formula, Symbol):
        raise LimitError(f"its rate uses {formula.name}, which changes in a run")
    if not isinstance(formula, Apply):
        return _number(formula)
    operator, operands = formula.operator, [bionetgen_formula(x, names) for x in formula.operands]
    if operator == "negate":
        return f"(-{operands[0]})"
    if operator in _SIGNS:
        return f"({_SIGNS[operator].join(operands)})"
    if operator in _FUNCTIONS:
        return f"{operator}({','.join(operands)})"
    raise LimitError(f"its rate uses {operator}")


def _number(value: Rational) -> str:
    if value and not sys.float_info.min <= max(value, -value) <= sys.float_info.max:
        raise LimitError("its rate needs a number outside the range of a double")
    text = repr(float(value)).removesuffix(".0")
    return f"({text})" if value < 0 else text
