"""bioscrape's stochastic simulator, on a model built through its Python interface."""

import numpy as np
from bioscrape.random import py_seed_random
from bioscrape.simulator import ModelCSimInterface, SSASimulator
from bioscrape.types import Model

from ssaref.adapters.driver import Answer, Counts, Reaction, drive, listed


def samples(
    initial: Counts, reactions: list[Reaction], times: list[float], runs: int, seed: int
) -> Answer:
    channels = []
    for reactants, products, constant, formula in reactions:
        rate = (
            ("general", {"rate": formula}) if constant is None else ("massaction", {"k": constant})
        )
        channels.append((listed(reactants), listed(products), *rate))
    model = Model(species=list(initial), reactions=channels, initial_condition_dict=initial)
    columns = [model.get_species_index(name) for name in initial]

    # These are the calls that py_simulate_model(stochastic=True) makes, set up once for all runs.
    interface, simulator, grid = ModelCSimInterface(model), SSASimulator(), np.array(times)
    interface.py_set_dt(times[1])
    py_seed_random(seed)
    results = (simulator.py_simulate(interface, grid).py_get_result() for _ in range(runs))
    return {"samples": [result[:, columns].tolist() for result in results]}


if __name__ == "__main__":
    drive("bioscrape", "bioscrape", [samples], refusals=(SyntaxError,))
