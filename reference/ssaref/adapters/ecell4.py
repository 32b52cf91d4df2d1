"""E-Cell 4's Gillespie simulator, on a network of mass-action rules in a volume of 1.

It is stepped as `run` steps it. Its observers are not used, since they take up to a second a run.
"""

from collections.abc import Iterator
from typing import Any

import ecell4_base

from ssaref.adapters.driver import Answer, Counts, Reaction, drive, listed
from ssaref.protocol.messages import UnsupportedError


def network(reactions: list[Reaction]) -> Any:
    core = ecell4_base.core
    model = core.NetworkModel()
    for reactants, products, constant, _ in reactions:
        if constant is None or sum(reactants.values()) > 2:
            raise UnsupportedError("a rule is mass action, of order 2 at most")
        sides = ([core.Species(name) for name in listed(side)] for side in (reactants, products))
        model.add_reaction_rule(core.ReactionRule(*sides, constant))
    return model


def simulators(initial: Counts, reactions: list[Reaction], runs: int, seed: int) -> Iterator[Any]:
    """One for each run, at the initial state. They share a generator."""
    core, gillespie, model = ecell4_base.core, ecell4_base.gillespie, network(reactions)
    if min(initial.values()) < 0:
        raise UnsupportedError("a count cannot be negative")
    generator = core.GSLRandomNumberGenerator(seed)
    for _ in range(runs):
        world = gillespie.World(core.Real3(1, 1, 1), generator)
        for name, count in initial.items():
            world.add_molecules(core.Species(name), count)
        yield gillespie.Simulator(world, model)


def samples(
    initial: Counts, reactions: list[Reaction], times: list[float], runs: int, seed: int
) -> Answer:
    tables, species = [], [ecell4_base.core.Species(name) for name in initial]
    for simulator in simulators(initial, reactions, runs, seed):
        rows, count = [], simulator.world().num_molecules_exact
        for time in times:
            while simulator.step(time):
                pass
            rows.append(list(map(count, species)))
        tables.append(rows)
    return {"samples": tables}


def events(
    initial: Counts, reactions: list[Reaction], horizon: float, runs: int, seed: int
) -> Answer:
    paths, species = [], [ecell4_base.core.Species(name) for name in initial]
    for simulator in simulators(initial, reactions, runs, seed):
        rows, count = [], simulator.world().num_molecules_exact
        while simulator.step(horizon):
            rows.append([simulator.t(), None, list(map(count, species))])
        paths.append({"events": rows})
    return {"paths": paths}


if __name__ == "__main__":
    drive("ecell4", "ecell4-base", [samples, events])
