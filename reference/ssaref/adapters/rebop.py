"""rebop's direct method, on a model built through its Python interface."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import rebop

from ssaref.adapters.driver import Answer, Counts, Reaction, drive, listed, logged_events
from ssaref.protocol.messages import UnsupportedError


def logs(
    initial: Counts, reactions: list[Reaction], horizon: float, steps: int, runs: int, seed: int
) -> Iterator[Any]:
    """The rows of [time, *counts] of each run. With 0 steps there is a row for each event."""
    system = rebop.Gillespie()
    for reactants, products, constant, formula in reactions:
        try:
            rate = formula if constant is None else constant
            system.add_reaction(rate, listed(reactants), listed(products))
        except ValueError as refusal:
            raise UnsupportedError(f"{refusal}: {formula}") from None
    generator = np.random.default_rng(seed)
    try:
        table = system.run(initial, horizon, steps, rng=generator)
    except OverflowError as refusal:
        raise UnsupportedError(f"rebop declines the initial counts: {refusal}") from None
    yield np.column_stack([table["time"], *(table[name] for name in initial)])
    # Later runs make the call inside `run` directly, since building its Dataset takes far longer.
    for word in generator.integers(2**64 - 1, size=runs - 1, dtype=np.uint64):
        times, counts = system.gillespie.run(horizon, steps, params={}, seed=word)
        yield np.column_stack([times, *(counts[name] for name in initial)])


def samples(
    initial: Counts, reactions: list[Reaction], times: list[float], runs: int, seed: int
) -> Answer:
    tables = logs(initial, reactions, times[-1], len(times) - 1, runs, seed)
    return {"samples": [table[:, 1:].tolist() for table in tables]}


def events(
    initial: Counts, reactions: list[Reaction], horizon: float, runs: int, seed: int
) -> Answer:
    paths = []
    for table in logs(initial, reactions, horizon, 0, runs, seed):
        if table[-1, 0] > horizon:
            warnings.warn("the log's closing row lies after T, and is left out", stacklevel=1)
            table = table[:-1]
        paths.append({"events": logged_events(table.tolist(), horizon)})
    return {"paths": paths}


def dialect(formula: str) -> str:
    """A formula in rebop's syntax, which has ^ for pow, and no unary minus."""
    tokens, brackets = [], []
    for token in re.split(r"(\bpow\(|[(),])", re.sub(r"(^|\(|, )-", r"\g<1>0 - ", formula)):
        if token.endswith("("):
            brackets.append(token)
        if brackets[-1:] == ["pow("]:
            token = {"pow(": "((", ",": ")^(", ")": "))"}.get(token, token)
        if token.endswith(")"):
            brackets.pop()
        tokens.append(token)
    return "".join(tokens).replace("( ", "(")


if __name__ == "__main__":
    drive("rebop", "rebop", [samples, events], dialect=dialect)
