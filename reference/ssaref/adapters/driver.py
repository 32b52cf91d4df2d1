"""What the adapters of outside simulators share.

Such an adapter is a few plain functions, each named after the op that it answers. Each takes the
fields of the request that it needs as keyword arguments, and returns the reply as lists and
dictionaries. So its source, with a call on literal arguments, is also a standalone script.
"""

import inspect
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from importlib.metadata import version
from math import factorial, prod
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import to_builtins
from msgspec.structs import asdict

from ssaref.adapters.standalone import script
from ssaref.core.errors import LimitError
from ssaref.core.model import Model
from ssaref.protocol import messages
from ssaref.protocol.importing import message_model
from ssaref.protocol.marker_rows import without_markers
from ssaref.protocol.messages import ModelMessage, Reply, Request, UnsupportedError
from ssaref.protocol.serving import refusing, serve

Answer = dict[str, Any]
Counts = dict[str, int]
# Reactants, products, a constant k or None, and a formula. With k, 2X has the rate k·X·(X − 1).
Reaction = tuple[Counts, Counts, float | None, str]

MOST_MOLECULES = 10**6


def drive(
    name: str,
    package: str,
    operations: Sequence[Callable[..., Answer]],
    *,
    refusals: tuple[type[Exception], ...] = (),
    endpoint_seeds: Sequence[messages.EndpointSeed] = (),
    options: Sequence[str] = (),
    dialect: Callable[[str], str] = str,
    release: str = "",
    interventions: bool = False,
    writers: Mapping[str, Callable[[Model], str]] = {},
    **settings: str,
) -> None:
    """Serve `operations`, which may also take `settings` by name.

    `refusals` are the exceptions by which the simulator declines a model, and `dialect` rewrites a
    formula in the simulator's syntax. `release` is its version, if that is not the package's.
    `writers` make further fields, each the text of a model, or raise LimitError to decline it.
    `options` are the departures from its defaults, in words. It may ask for `interventions`.
    """
    offered = {operation.__name__: operation for operation in operations}

    def answer(request: Request) -> Reply:
        if isinstance(request, messages.HelloRequest):
            return messages.HelloReply(
                [*offered],
                name,
                release or version(package),
                scripts=True,
                endpoint_seeds=[*endpoint_seeds],
                interventions=interventions,
                options=[*options],
            )
        asked = request.request if isinstance(request, messages.ScriptRequest) else request
        op = str(asked.__struct_config__.tag)
        if op not in offered:
            raise UnsupportedError(f"{name} does not offer {op}")
        if getattr(asked, "budget", None) is not None:
            raise UnsupportedError(f"{name} has no event budget")
        wanted = inspect.signature(offered[op]).parameters
        fields = {**asdict(asked), **to_builtins(asked.model), **settings}
        fields["is_plain"] = asked.model.is_plain
        if "changes" in wanted:
            fields["parameters"], fields["changes"] = _intervention_list(asked.model, dialect)
        if "reactions" in wanted:
            fields["initial"], fields["reactions"] = _reaction_list(asked.model, dialect)
        with refusing(LimitError):
            fields |= {field: write(message_model(asked.model)) for field, write in writers.items()}
        arguments = {field: fields[field] for field in wanted}
        if asked is not request:
            return messages.ScriptReply(script(offered[op], arguments))
        try:
            return messages.REPLY_TYPES[type(asked)](**offered[op](**arguments))
        except refusals as refusal:
            raise UnsupportedError(f"{type(refusal).__name__}: {refusal}") from None

    serve(answer)


def _reaction_list(
    model: ModelMessage, dialect: Callable[[str], str]
) -> tuple[Counts, list[Reaction]]:
    """The model for a simulator that is not given SBML.

    Names get a prefix, since such simulators reserve some of their own, like `t` and `vol`.
    """
    names = {name: f"s_{name}" for name in model.species}

    def side(amounts: list[int]) -> Counts:
        return {name: n for name, n in zip(names.values(), amounts, strict=True) if n}

    reactions = []
    for channel in model.channels:
        if channel.propensity is None:
            raise UnsupportedError(f"the rate of {channel.name} is given only as SBML")
        formula = _prefixed(channel.propensity, model)
        sides = side(channel.reactants), side(channel.products)
        reactions.append((*sides, _constant_without_factorials(channel), dialect(formula)))
    return dict(zip(names.values(), model.initial, strict=True)), reactions


def _intervention_list(
    model: ModelMessage, dialect: Callable[[str], str]
) -> tuple[dict[str, float], list[dict[str, Any]]]:
    """The parameters, and the protocol's fields for each intervention, with the same prefix."""
    if model.interventions is None:
        raise UnsupportedError("an intervention is given only as SBML")

    def written(formula: str | None) -> str | None:
        return formula and dialect(_prefixed(formula, model))

    changes = [
        asdict(each)
        | {key: written(getattr(each, key)) for key in ("trigger", "at", "delay", "priority")}
        | {"set": {f"s_{name}": written(formula) for name, formula in each.set.items()}}
        for each in model.interventions
    ]
    return {f"s_{name}": value for name, value in model.parameters.items()}, changes


def _prefixed(formula: str, model: ModelMessage) -> str:
    def renamed(word: re.Match[str]) -> str:
        is_function = formula.startswith("(", word.end())
        return (
            word[0] if is_function or (word[0] == "time" and not model.is_plain) else f"s_{word[0]}"
        )

    return re.sub(r"\b[A-Za-z]\w*", renamed, formula)


def _constant_without_factorials(channel: messages.ChannelMessage) -> float | None:
    """The constant for a simulator whose mass action does not divide by n! for nX.

    It is None where a double cannot hold it, so that the formula is used. [implements IN-9]
    """
    if channel.constant is None:
        return None
    constant = float(Fraction(channel.constant) / prod(map(factorial, channel.reactants)))
    return constant if channel.constant == 0 or constant >= sys.float_info.min else None


def listed(side: Counts) -> list[str]:
    """A side of a reaction with one name for each molecule."""
    if sum(side.values()) > MOST_MOLECULES:
        raise UnsupportedError("a reaction has too many molecules to list one by one")
    return [name for name, amount in side.items() for _ in range(amount)]


def logged_events(rows: list[list[float]], horizon: float, is_plain: bool = True) -> list[Any]:
    """The events in a log of [time, *counts], which opens with the initial state.

    With interventions every row is kept, since one that changes nothing can still show a fault.
    """
    events = [[row[0], None, row[1:]] for row in rows]
    return without_markers(events, rows[0][1:], horizon) if is_plain else events


@cache
def scratch() -> TemporaryDirectory[str]:
    """A folder that is removed when the process ends."""
    return TemporaryDirectory(prefix="simulator-")
