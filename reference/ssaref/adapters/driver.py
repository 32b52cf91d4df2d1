"""What the adapters of outside simulators share.

Such an adapter is a few plain functions, each named after the op that it answers. Each takes, by
name, the fields of the request that it needs, and returns the reply as lists and dictionaries. So
the same source answers a request and, with literal arguments, is the script that repeats it.
"""

import inspect
import re
import sys
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from importlib.metadata import version
from math import factorial, isclose, prod
from tempfile import TemporaryDirectory
from typing import Any

from msgspec.structs import asdict

from ssaref.adapters.standalone import script
from ssaref.protocol import messages
from ssaref.protocol.messages import ModelMessage, Reply, Request, UnsupportedError
from ssaref.protocol.serving import serve

Answer = dict[str, Any]
Counts = dict[str, int]
# Reactants, products, a constant k or None, and a formula. With k, 2X has the rate k·X·(X − 1).
Reaction = tuple[Counts, Counts, float | None, str]

MOST_LISTED = 10**6
_REPLIES: dict[str, type[Reply]] = {
    "samples": messages.SamplesReply,
    "events": messages.EventsReply,
    "witness": messages.WitnessReply,
}


def drive(
    name: str,
    package: str,
    operations: Sequence[Callable[..., Answer]],
    *,
    refusals: tuple[type[Exception], ...] = (),
    endpoint_seeds: Sequence[messages.EndpointSeed] = (),
    dialect: Callable[[str], str] = str,
    **settings: str,
) -> None:
    """Serve `operations`, which may also take `settings` by name.

    `refusals` are the exceptions by which the simulator declines a model, and `dialect` respells a
    formula in the simulator's syntax.
    """
    offered = {operation.__name__: operation for operation in operations}

    def answer(request: Request) -> Reply:
        if isinstance(request, messages.HelloRequest):
            return messages.HelloReply(
                [*offered], name, version(package), scripts=True, endpoint_seeds=[*endpoint_seeds]
            )
        asked = request.request if isinstance(request, messages.ScriptRequest) else request
        op = str(asked.__struct_config__.tag)
        if op not in offered:
            raise UnsupportedError(f"{name} does not offer {op}")
        if getattr(asked, "budget", None) is not None:
            raise UnsupportedError(f"{name} has no event budget")
        arguments = _arguments(offered[op], asked, dialect, settings)
        if asked is not request:
            return messages.ScriptReply(script(offered[op], arguments))
        try:
            return _REPLIES[op](**offered[op](**arguments))
        except refusals as refusal:
            raise UnsupportedError(f"{type(refusal).__name__}: {refusal}") from None

    serve(answer)


def _arguments(
    operation: Callable[..., Answer],
    request: messages.SimulationRequest,
    dialect: Callable[[str], str],
    settings: dict[str, str],
) -> dict[str, Any]:
    wanted = inspect.signature(operation).parameters
    fields = {**asdict(request), **asdict(request.model), **settings}
    if "reactions" in wanted:
        fields["initial"], fields["reactions"] = _reaction_list(request.model, dialect)
    return {name: fields[name] for name in wanted}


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
        formula = re.sub(r"\b[A-Za-z]\w*", lambda m: names.get(m[0], m[0]), channel.propensity)
        reactants, products = side(channel.reactants), side(channel.products)
        reactions.append((reactants, products, _unhalved(channel), dialect(formula)))
    return dict(zip(names.values(), model.initial, strict=True)), reactions


def _unhalved(channel: messages.ChannelMessage) -> float | None:
    """The constant for mass action that has no 1/n! for nX, if a double can hold it.
    [implements IN-9]"""
    if channel.constant is None:
        return None
    constant = float(Fraction(channel.constant) / prod(map(factorial, channel.reactants)))
    return constant if channel.constant == 0 or constant >= sys.float_info.min else None


def listed(side: Counts) -> list[str]:
    """A side of a reaction with one name for each molecule."""
    if sum(side.values()) > MOST_LISTED:
        raise UnsupportedError("a reaction has too many molecules to list one by one")
    return [name for name, amount in side.items() for _ in range(amount)]


def logged_events(rows: list[list[float]], horizon: float) -> list[Any]:
    """The events in a log of [time, *counts], without its opening row or closing ones at T."""
    end = len(rows)
    # A closing row's time may be t + (T − t), rounded, and then one at T itself may follow.
    while end > 1 and rows[end - 1][1:] == rows[end - 2][1:]:
        if not isclose(rows[end - 1][0], horizon, rel_tol=1e-13):
            break
        end -= 1
    return [[row[0], None, row[1:]] for row in rows[1:end]]


@cache
def scratch() -> TemporaryDirectory[str]:
    """A folder that is removed when the process ends."""
    return TemporaryDirectory(prefix="simulator-")
