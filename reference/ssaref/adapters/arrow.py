"""stochastic-arrow's direct method, on a matrix of net changes and mass-action constants."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from stochastic_arrow import StochasticSystem

from ssaref.adapters.driver import Answer, drive
from ssaref.protocol.messages import UnsupportedError

Fields = list[dict[str, Any]]


def logs(
    initial: list[int], channels: Fields, horizon: float, runs: int, seed: int
) -> Iterator[tuple[Any, Any, Any]]:
    """For each run: the events' times, their channels from 0, and the states from the first on."""
    used = np.array([channel["reactants"] for channel in channels], np.int64)
    made = np.array([channel["products"] for channel in channels], np.int64)
    constants = [channel["constant"] for channel in channels]
    if None in constants or np.minimum(used, made).any():
        raise UnsupportedError("a reaction is mass action in what it consumes, with no catalyst")
    if min(initial) < 0:
        raise UnsupportedError("a count cannot be negative")
    changes, start, rates = made - used, np.array(initial, np.int64), np.array(constants)
    system = StochasticSystem(changes, random_seed=seed)
    for _ in range(runs):
        result = system.evolve(horizon, start, rates)
        # It logs no states, so they are added up, and its own last state closes them.
        states = np.vstack([start, changes[result["events"]]]).cumsum(axis=0)
        states[-1] = result["outcome"]
        yield result["time"], result["events"], states


def samples(
    initial: list[int], channels: Fields, times: list[float], runs: int, seed: int
) -> Answer:
    tables = []
    for moments, _, states in logs(initial, channels, times[-1], runs, seed):
        tables.append(states[np.searchsorted(moments, times, side="right")].tolist())
    return {"samples": tables}


def events(initial: list[int], channels: Fields, horizon: float, runs: int, seed: int) -> Answer:
    paths = []
    for moments, fired, states in logs(initial, channels, horizon, runs, seed):
        rows = zip(moments.tolist(), (fired + 1).tolist(), states[1:].tolist(), strict=True)
        paths.append({"events": list(map(list, rows))})
    return {"paths": paths}


if __name__ == "__main__":
    drive("stochastic-arrow", "stochastic-arrow", [samples, events])
