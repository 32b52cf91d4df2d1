"""COPASI's direct method, on the model's SBML as basico loads it."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

import basico
import COPASI

from ssaref.adapters.driver import Answer, drive, logged_events
from ssaref.protocol.messages import UnsupportedError

# A run stops at a million events between two outputs unless it is allowed more.
MOST_STEPS = 2**31 - 1
ERRORS = (COPASI.CCopasiMessage.ERROR, COPASI.CCopasiMessage.EXCEPTION)


def time_course(model: Any, horizon: float, steps: int, seed: int) -> Any:
    # A model of the default type, deterministic, has its higher-order rate laws rewritten.
    model.getModel().setModelType(COPASI.CModel.ModelType_stochastic)
    COPASI.CCopasiMessage.clearDeque()  # Drop its notices from loading, as about missing units.
    model.getModel().forceCompile()  # A change of type does not mark the model as changed.
    # It only logs that it cannot compile a rate law, and would then run with no events.
    if COPASI.CCopasiMessage.getHighestSeverity() in ERRORS:
        raise UnsupportedError(messages())
    task = model.getTask("Time-Course")
    task.setMethodType(COPASI.CTaskEnum.Method_directMethod)
    method, problem = task.getMethod(), task.getProblem()
    method.getParameter("Max Internal Steps").setIntValue(MOST_STEPS)
    method.getParameter("Random Seed").setUIntValue(seed)
    problem.setStepNumber(steps or 1)
    problem.setDuration(horizon)
    problem.setAutomaticStepSize(steps == 0)
    problem.setTimeSeriesRequested(True)
    return task


def logs(
    sbml: str, species: list[str], horizon: float, steps: int, runs: int, seed: int
) -> Iterator[list[list[float]]]:
    """The rows of [time, *counts] of each run. With 0 steps there is a row for each event."""
    earlier_laws = rate_law_keys()
    model = basico.load_model_from_string(sbml)
    try:
        task = time_course(model, horizon, steps, seed)
        initial = {
            each.getSBMLId(): each.getInitialValue() for each in model.getModel().getMetabolites()
        }
        # These are the calls inside run_time_course, which spends far longer on its DataFrame.
        for run in range(runs):
            # Only the first run seeds the generator.
            task.getMethod().getParameter("Use Random Seed").setBoolValue(run == 0)
            if not task.initializeRaw(task.OUTPUT_UI):
                raise UnsupportedError(messages())
            COPASI.CCopasiMessage.clearDeque()  # Drop its notice that no report file was named.
            if not task.processRaw(True):
                raise UnsupportedError(messages())
            if COPASI.CCopasiMessage.size():
                warnings.warn(messages(), stacklevel=1)
            series = task.getTimeSeries()
            columns = {series.getSBMLId(n, model): n for n in range(series.getNumVariables())}
            # A species that no reaction changes has no column.
            yield [
                [series.getData(row, 0)]
                + [series.getData(row, columns[s]) if s in columns else initial[s] for s in species]
                for row in range(series.getRecordedSteps())
            ]
    finally:
        basico.remove_datamodel(model)
        # Rate laws outlive their model, and one that did not compile would crash the next import.
        for key in rate_law_keys() - earlier_laws:
            COPASI.CRootContainer.getFunctionList().removeFunction(key)


def rate_law_keys() -> set[str]:
    laws = COPASI.CRootContainer.getFunctionList().loadedFunctions()
    return {laws.get(index).getKey() for index in range(laws.size())}


def messages() -> str:
    """What COPASI has logged, without its time stamps."""
    return " ".join(re.sub(r"(?m)^>.*<$", "", COPASI.CCopasiMessage.getAllMessageText()).split())


def samples(sbml: str, species: list[str], times: list[float], runs: int, seed: int) -> Answer:
    tables = logs(sbml, species, times[-1], len(times) - 1, runs, seed)
    return {"samples": [[row[1:] for row in table] for table in tables]}


def events(
    sbml: str, species: list[str], is_plain: bool, horizon: float, runs: int, seed: int
) -> Answer:
    tables = logs(sbml, species, horizon, 0, runs, seed)
    return {"paths": [{"events": logged_events(table, horizon, is_plain)} for table in tables]}


if __name__ == "__main__":
    # There is no witness: COPASI reorders its channels as it runs, so its U is not the procedure's.
    options = ["model type = stochastic", f"Max Internal Steps = {MOST_STEPS}"]
    drive("copasi", "python-copasi", [samples, events], options=options, interventions=True)
