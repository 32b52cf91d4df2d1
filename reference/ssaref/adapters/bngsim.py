"""bngsim's `ssa` method, on the model's SBML."""

from typing import Any

import bngsim

from ssaref.adapters.driver import Answer, drive


def samples(sbml: str, species: list[str], times: list[float], runs: int, seed: int) -> Answer:
    simulator = bngsim.Simulator(bngsim.Model.from_sbml_string(sbml), method="ssa")
    results: Any = simulator.run_replicates(runs, (0, times[-1]), len(times), seed=seed)
    # bngsim puts a prefix on the names that it reserves, such as `t`.
    names = [name.removeprefix("_ant_") for name in results[0].species_names]
    columns = [names.index(name) for name in species]
    return {"samples": [result.species[:, columns].tolist() for result in results]}


if __name__ == "__main__":
    refusals = (bngsim.ModelError, bngsim.NotSupportedError, bngsim.SsaValidationError)
    drive("bngsim", "bngsim", [samples], refusals=refusals, interventions=True)
