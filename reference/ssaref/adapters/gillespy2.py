"""GillesPy2's two exact solvers, on a model built through its Python interface."""

import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any

import gillespy2
import numpy as np

from ssaref.adapters.driver import Answer, Counts, Reaction, drive, scratch
from ssaref.protocol.messages import UnsupportedError


def build(initial: Counts, reactions: list[Reaction], times: list[float]) -> Any:
    model = gillespy2.Model()
    for name, count in initial.items():
        model.add_species(gillespy2.Species(name, count, mode="discrete"))
    for number, (reactants, products, constant, formula) in enumerate(reactions, start=1):
        if constant is None or sum(reactants.values()) > 2:  # Its mass action stops at order 2.
            rate = {"propensity_function": formula}
        else:
            model.add_parameter(gillespy2.Parameter(f"k{number}", constant))
            rate = {"rate": f"k{number}"}
        model.add_reaction(gillespy2.Reaction(f"r{number}", reactants, products, **rate))
    model.timespan(gillespy2.TimeSpan.linspace(times[-1], len(times)))
    return model


class CompiledSolver(gillespy2.SSACSolver):  # type: ignore[misc]
    """SSACSolver with one build folder for all models, so that SCons compiles only what changed."""

    def _build(self, *arguments: Any) -> Any:
        if self.build_engine is None:
            self.output_directory = scratch().name
            shutil.rmtree(Path(scratch().name, "gillespy2_template"), ignore_errors=True)
            # In a virtual environment, GillesPy2 finds SCons only if it is on PATH.
            if (programs := sysconfig.get_path("scripts")) not in os.get_exec_path():
                os.environ["PATH"] = os.pathsep.join([programs, *os.get_exec_path()])
        try:
            return super()._build(*arguments)
        except gillespy2.BuildError as failure:
            if complaint := re.search(r"template\S*: error: (.*)", str(failure)):
                raise UnsupportedError(f"the model does not compile: {complaint[1]}") from None
            raise


def samples(
    solver: str,
    initial: Counts,
    reactions: list[Reaction],
    times: list[float],
    runs: int,
    seed: int,
) -> Answer:
    kind = {"cpp": CompiledSolver, "numpy": gillespy2.NumPySSASolver}[solver]
    results = kind(build(initial, reactions, times)).run(number_of_trajectories=runs, seed=seed)
    return {
        "samples": [np.column_stack([run[name] for name in initial]).tolist() for run in results]
    }


if __name__ == "__main__":
    refusals = (gillespy2.ModelError, gillespy2.TimespanError, SyntaxError)
    drive(f"gillespy2-{sys.argv[1]}", "gillespy2", [samples], refusals=refusals, solver=sys.argv[1])
