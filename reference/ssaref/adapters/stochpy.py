"""StochPy's direct method, on the model written as a .psc file."""

import io
import os
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from ssaref.adapters.driver import Answer, Counts, Reaction, drive, scratch
from ssaref.protocol.messages import UnsupportedError

# StochPy draws this many uniforms for waits, then as many for channels.
DRAWN_AT_ONCE = 1000


def event_block(number: int, change: dict[str, Any]) -> str:
    """StochPy's events have a comparison for a trigger, set constants, and have no other field."""
    values = change["set"].values()
    is_simple = "(" not in change["trigger"] and not any("s_" in value for value in values)
    is_usual = change["persistent"] and change["initial_value"] == (change["at"] is None)
    if not (is_simple and is_usual) or change["priority"] or "s_" in change["delay"]:
        raise UnsupportedError("StochPy's events cannot express the intervention")
    trigger = change["trigger"].replace("time", "_TIME_") if change["at"] else change["trigger"]
    lines = [f"{name} = {value}" for name, value in change["set"].items()]
    return "\n".join([f"Event: E{number}, {trigger}, {change['delay']}", "{", *lines, "}"])


def psc_text(initial: dict[str, Any], reactions: list[Reaction], changes: list[Any]) -> str:
    def side(amounts: Counts) -> str:
        return " + ".join(f"{{{n}}}{name}" for name, n in amounts.items()) or "$pool"

    involved = {name for reactants, products, _, _ in reactions for name in reactants | products}
    fixed = [name for name in initial if name not in involved]
    lines = [f"FIX: {' '.join(fixed)}"] if fixed else []
    for number, (reactants, products, _, formula) in enumerate(reactions, start=1):
        if "piecewise" in formula:
            raise UnsupportedError("StochPy's rates cannot switch")
        lines += [f"R{number}:", f"    {side(reactants)} > {side(products)}", f"    {formula}"]
    lines += [event_block(number, change) for number, change in enumerate(changes, start=1)]
    return "\n".join([*lines, *(f"{name} = {count}" for name, count in initial.items()), ""])


def load(initial: dict[str, Any], reactions: list[Reaction], changes: list[Any], seed: int) -> Any:
    # On import, StochPy fills a folder in the home directory and empties another. On Windows it
    # takes HOMEDRIVE for that directory.
    folder = os.environ["HOME"] = os.environ["HOMEDRIVE"] = scratch().name
    plt.switch_backend("agg")
    with redirect_stdout(io.StringIO()):  # Hide its banner.
        import stochpy
    Path(folder, "model.psc").write_text(psc_text(initial, reactions, changes))
    try:
        simulator = stochpy.SSA("direct", "model.psc", folder, IsInteractive=False)
    except (SystemExit, AssertionError):
        raise UnsupportedError("StochPy's parser declines the model") from None
    np.random.seed(seed)
    return simulator


def run_once(simulator: Any, horizon: float) -> None:
    try:
        simulator.DoStochSim(mode="time", end=horizon)
    except AssertionError as error:
        if "negative species amounts" in str(error):  # It says this only of the initial state.
            raise UnsupportedError(str(error)) from None
        raise


def samples(
    initial: Counts,
    reactions: list[Reaction],
    parameters: dict[str, float],
    changes: list[Any],
    times: list[float],
    runs: int,
    seed: int,
) -> Answer:
    simulator, tables = load(initial | parameters, reactions, changes, seed), []
    for _ in range(runs):
        run_once(simulator, times[-1])
        simulator.GetRegularGrid(len(times))
        grid = simulator.data_stochsim_grid
        columns = [grid.species[grid.species_labels.index(name)][0] for name in initial]
        tables.append(np.column_stack(columns).tolist())
    return {"samples": tables}


def events(
    initial: Counts,
    reactions: list[Reaction],
    parameters: dict[str, float],
    changes: list[Any],
    horizon: float,
    runs: int,
    seed: int,
) -> Answer:
    simulator, paths = load(initial | parameters, reactions, changes, seed), []
    for _ in range(runs):
        run_once(simulator, horizon)
        log = simulator.data_stochsim
        states = log.species[:, [log.species_labels.index(name) for name in initial]].tolist()
        rows = zip(log.time.ravel().tolist(), log.fired_reactions.tolist(), states, strict=True)
        # StochPy itself marks the rows that are not events, with the channel 0.
        events = [[time, j or None, x] for time, j, x in rows if j != 0 or changes]
        paths.append({"events": events})
    return {"paths": paths}


def witness(
    initial: Counts, reactions: list[Reaction], horizon: float, seed: int, count: int
) -> Answer:
    uniforms = np.random.RandomState(seed).random((count // DRAWN_AT_ONCE + 1, 2, DRAWN_AT_ONCE))
    [path] = events(initial, reactions, {}, [], horizon, 1, seed)["paths"]
    return {**path, "draws": uniforms.transpose(0, 2, 1).reshape(-1, 2)[:count].tolist()}


if __name__ == "__main__":
    drive("stochpy", "stochpy", [samples, events, witness], interventions=True)
