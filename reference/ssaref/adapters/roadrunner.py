"""libRoadRunner's `gillespie` integrator, on the model's SBML."""

from typing import Any

import numpy as np
import roadrunner

from ssaref.adapters.driver import Answer, drive, logged_events
from ssaref.protocol.messages import EndpointSeed, UnsupportedError

# The log stops at 100,000 rows unless it is allowed more.
MOST_ROWS = 2**31 - 1


def load(sbml: str, species: list[str], seed: int) -> Any:
    try:
        runner = roadrunner.RoadRunner(sbml)
    except RuntimeError as refusal:
        raise UnsupportedError(f"RoadRunner does not load the model: {refusal}") from None
    runner.setIntegrator("gillespie")
    runner.integrator.seed = seed
    runner.timeCourseSelections = ["time", *species]
    return runner


def restart(runner: Any, is_plain: bool) -> None:
    """`reset` alone keeps the values that the last run gave to parameters."""
    runner.reset() if is_plain else runner.resetAll()


def samples(
    sbml: str, species: list[str], is_plain: bool, times: list[float], runs: int, seed: int
) -> Answer:
    runner = load(sbml, species, seed)
    runner.integrator.variable_step_size = False
    tables = []
    for _ in range(runs):
        restart(runner, is_plain)
        tables.append(np.asarray(runner.simulate(0, times[-1], len(times)))[:, 1:].tolist())
    return {"samples": tables}


def events(
    sbml: str, species: list[str], is_plain: bool, horizon: float, runs: int, seed: int
) -> Answer:
    runner = load(sbml, species, seed)
    runner.integrator.variable_step_size = True
    runner.integrator.max_output_rows = MOST_ROWS
    paths = []
    for _ in range(runs):
        restart(runner, is_plain)
        paths.append(
            {"events": logged_events(runner.simulate(0, horizon).tolist(), horizon, is_plain)}
        )
    return {"paths": paths}


def witness(sbml: str, species: list[str], horizon: float, seed: int, count: int) -> Answer:
    # The integrator divides each word of MT19937 by the largest word, and draws the wait first.
    words = np.random.RandomState(seed).randint(2**32, size=(count, 2), dtype=np.uint32)
    [path] = events(sbml, species, True, horizon, 1, seed)["paths"]
    return {**path, "draws": (words / (2**32 - 1)).tolist()}


# Found by trying seeds in order for an early word of MT19937 that is 0 or 2^32 − 1.
ENDPOINT_SEEDS = [
    EndpointSeed(765332060, 5, "V = 0"),
    EndpointSeed(726175548, 1, "V = 1"),
    EndpointSeed(257678572, 3, "U = 0"),
    EndpointSeed(147791615, 4, "U = 1"),
]

if __name__ == "__main__":
    drive(
        "roadrunner",
        "libroadrunner",
        [samples, events, witness],
        interventions=True,
        endpoint_seeds=ENDPOINT_SEEDS,
        options=[f"max_output_rows = {MOST_ROWS}"],
    )
