"""COPASI's direct method, set up through basico, on the model's SBML."""

from collections.abc import Iterator
from typing import Any

import basico
import COPASI

from ssaref.adapters.driver import Answer, drive, logged_events
from ssaref.protocol.messages import UnsupportedError

# A run stops at a million events between two outputs unless it is allowed more.
MOST_STEPS = 2**31 - 1


def logs(
    sbml: str, species: list[str], horizon: float, runs: int, seed: int, **output: Any
) -> Iterator[list[list[float]]]:
    """The rows of [time, *counts] of each run."""
    model = basico.load_model_from_string(sbml)
    try:
        # A model of the default type, deterministic, has its higher-order rate laws rewritten.
        model.getModel().setModelType(COPASI.CModel.ModelType_stochastic)
        method = {"Use Random Seed": True, "Random Seed": seed, "Max Internal Steps": MOST_STEPS}
        problem = {"Duration": horizon, "TimeSeriesRequested": True}
        basico.set_task_settings("Time-Course", {"method": {"name": "Stochastic (Direct method)"}})
        basico.set_task_settings("Time-Course", {"method": method, "problem": problem})
        basico.set_task_settings("Time-Course", {"problem": output})
        model.getModel().compileIfNecessary()
        task = model.getTask("Time-Course")
        # These are the calls inside run_time_course, which spends far longer on its DataFrame.
        for _ in range(runs):
            if not (task.initializeRaw(task.OUTPUT_UI) and task.processRaw(True)):
                raise UnsupportedError(COPASI.CCopasiMessage.getAllMessageText())
            # Later runs go on with the same generator.
            task.getMethod().getParameter("Use Random Seed").setBoolValue(False)
            yield rows(task.getTimeSeries(), model, species)
    finally:
        basico.remove_datamodel(model)


def rows(series: Any, model: Any, species: list[str]) -> list[list[float]]:
    names = [series.getSBMLId(column, model) for column in range(series.getNumVariables())]
    columns = [0, *map(names.index, species)]
    steps = range(series.getRecordedSteps())
    return [[series.getData(step, column) for column in columns] for step in steps]


def samples(sbml: str, species: list[str], times: list[float], runs: int, seed: int) -> Answer:
    tables = logs(sbml, species, times[-1], runs, seed, StepNumber=len(times) - 1)
    return {"samples": [[row[1:] for row in table] for table in tables]}


def events(sbml: str, species: list[str], horizon: float, runs: int, seed: int) -> Answer:
    tables = logs(sbml, species, horizon, runs, seed, AutomaticStepSize=True)
    return {"paths": [{"events": logged_events(table, horizon)} for table in tables]}


if __name__ == "__main__":
    # There is no witness: COPASI reorders its channels as it runs, so its U is not the procedure's.
    drive("copasi", "python-copasi", [samples, events])
