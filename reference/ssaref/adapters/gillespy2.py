"""GillesPy2's two exact solvers and its hybrid one, on a model built through its interface."""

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


def build(
    initial: Counts, reactions: list[Reaction], parameters: dict[str, float], times: list[float]
) -> Any:
    model = gillespy2.Model()
    for name, count in initial.items():
        model.add_species(gillespy2.Species(name, count, mode="discrete"))
    for name, value in parameters.items():
        model.add_parameter(gillespy2.Parameter(name, value))
    for number, (reactants, products, constant, formula) in enumerate(reactions, start=1):
        if constant is None or sum(reactants.values()) > 2:  # Its mass action stops at order 2.
            rate = {"propensity_function": formula}
        else:
            model.add_parameter(gillespy2.Parameter(f"k{number}", constant))
            rate = {"rate": f"k{number}"}
        model.add_reaction(gillespy2.Reaction(f"r{number}", reactants, products, **rate))
    model.timespan(gillespy2.TimeSpan.linspace(times[-1], len(times)))
    return model


def event(number: int, change: dict[str, Any]) -> Any:
    trigger = gillespy2.EventTrigger(
        change["trigger"], change["initial_value"], change["persistent"]
    )
    return gillespy2.Event(
        f"e{number}",
        delay=None if change["delay"] == "0" else change["delay"],
        assignments=[
            gillespy2.EventAssignment(variable=n, expression=x) for n, x in change["set"].items()
        ],
        priority=change["priority"] or "0",
        trigger=trigger,
        use_values_from_trigger_time=change["values_from_trigger_time"],
    )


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
    parameters: dict[str, float],
    changes: list[Any],
    times: list[float],
    runs: int,
    seed: int,
) -> Answer:
    kinds = {
        "cpp": CompiledSolver,
        "numpy": gillespy2.NumPySSASolver,
        "hybrid": gillespy2.TauHybridSolver,
    }
    model = build(initial, reactions, parameters, times)
    model.add_event([event(number, change) for number, change in enumerate(changes, start=1)])
    results = kinds[solver](model).run(number_of_trajectories=runs, seed=seed)
    return {
        "samples": [np.column_stack([run[name] for name in initial]).tolist() for run in results]
    }


if __name__ == "__main__":
    refusals = (gillespy2.ModelError, gillespy2.TimespanError, SyntaxError)
    drive(
        f"gillespy2-{sys.argv[1]}",
        "gillespy2",
        [samples],
        refusals=refusals,
        dialect=lambda formula: re.sub(r"\btime\b", "t", formula),
        interventions=sys.argv[1] == "hybrid",  # The exact solvers refuse any event.
        solver=sys.argv[1],
    )
