"""Runs a real simulator as its own guide does, and audits whatever it returns or writes.

python -m tests.audit.real_simulators NAME, in an empty folder, prints a line of JSON. Each entry
is a kind of output, with its verdicts against the right model and against a faster one.
"""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import ssaref
from tests.engine.sbml_drafts import Draft, fill

RUNS, HORIZON, POINTS = 120, 2, 5
# Reactants, a product, and the constant of mass action. Src is a boundary species.
REACTIONS = [(["Src", "X"], "Y", 0.25), (["Y"], "Z", 1.5), (["Z"], "X", 2), (["Z"], "", 0.5)]
INITIAL = {"Src": 4, "X": 6, "Y": 3, "Z": 0, "Idle": 7}


def sbml(speed=1):
    """The model, with compartments of sizes 2.3 and 0.5, and names that are awkward to print."""
    draft = Draft(3, 1)
    fill(draft.model, Id="m", SubstanceUnits="item", ExtentUnits="item")
    fill(draft.cell, Size=2.3, Name="the cell").setSpatialDimensions(3)
    nucleus = fill(draft.model.createCompartment(), Id="nucleus", Size=0.5, Constant=True)
    nucleus.setSpatialDimensions(3)
    draft.model.removeSpecies("X")
    draft.species("Src", InitialAmount=4, BoundaryCondition=True, Name="source")
    draft.species("X", InitialAmount=6, Name="free protein")
    draft.concentration("Y", InitialAmount=3, Name="P (bound), 2")
    draft.concentration("Z", InitialAmount=0, Name="free protein").setCompartment("nucleus")
    draft.species("Idle", InitialAmount=7)
    for name, formula in {"Total": "X + Y * cell", "Late": "Y * cell", "In": "Z * nucleus"}.items():
        draft.parameter(name)
        draft.rule(name, formula)
    for used, made, constant in REACTIONS:
        amounts = [{"Y": "Y * cell", "Z": "Z * nucleus"}.get(name, name) for name in used]
        law = " * ".join([str(speed * constant), *amounts])
        draft.reaction(law, [(name, 1) for name in used], [(made, 1)] * bool(made))
    return draft.text()


def products(used, made):
    """For a simulator without boundary species, where Src must be a catalyst."""
    return [made] * bool(made) + ["Src"] * ("Src" in used)


def folder(name):
    Path(name).mkdir()
    return Path(name)


def roadrunner():
    import roadrunner

    for mode, grid in (("events", ()), ("samples", (POINTS,))):
        runner = roadrunner.RoadRunner(sbml())
        runner.setIntegrator("gillespie")
        runner.integrator.seed, runner.integrator.variable_step_size = 1, not grid
        arrays, files = [], folder(mode)
        for _ in range(RUNS):
            runner.reset()
            arrays.append(runner.simulate(0, HORIZON, *grid))
        for run in range(RUNS):  # Once it is given a file, it returns no more arrays.
            runner.reset()
            runner.simulate(0, HORIZON, *grid, output_file=str(files / f"{run}.csv"))
        yield mode, "arrays", arrays
        yield mode, "files", files


def copasi():
    import basico

    basico.load_model_from_string(sbml())
    task = basico.get_current_model().getTask("Time-Course")
    for mode in ("events", "samples"):
        settings = {"duration": HORIZON, "method": "directMethod", "use_seed": True}
        settings |= {"automatic": mode == "events", "intervals": POINTS - 1}
        for kind in ("concentrations", "use_numbers", "use_sbml_id"):
            options = settings | ({} if kind == "concentrations" else {kind: True})
            frames, saved, exported = [], folder(mode + kind), folder(f"{mode}{kind}.csv")
            for run in range(RUNS):
                frames.append(basico.run_time_course(seed=run + 1, **options))
                frames[-1].to_csv(exported / f"{run}.csv")
                task.getTimeSeries().save(str(saved / f"{run}.txt"), kind == "use_numbers", "\t")
            yield mode, f"frames, {kind}", frames
            yield mode, f"frames as CSV, {kind}", exported
            yield mode, f"files, {kind}", saved


def gillespy2():
    import gillespy2

    model = gillespy2.Model()
    for name, count in INITIAL.items():
        model.add_species(gillespy2.Species(name, count, mode="discrete"))
    for number, (used, made, constant) in enumerate(REACTIONS):
        sides = dict.fromkeys(used, 1), dict.fromkeys(products(used, made), 1)
        model.add_parameter(gillespy2.Parameter(f"k{number}", constant))
        model.add_reaction(gillespy2.Reaction(f"r{number}", *sides, rate=f"k{number}"))
    model.timespan(np.linspace(0, HORIZON, POINTS))
    results = model.run(solver=gillespy2.NumPySSASolver, number_of_trajectories=RUNS, seed=1)
    results.to_csv(path=".", nametag="runs", stamp="1")
    yield "samples", "results", results
    yield "samples", "files", next(Path().glob("runs*"))


def rebop():
    import rebop
    import xarray

    system, random = rebop.Gillespie(), np.random.default_rng(1)
    for used, made, constant in REACTIONS:
        system.add_reaction(constant, used, products(used, made))
    initial = {name: count for name, count in INITIAL.items() if name != "Idle"}
    for mode, steps in (("events", 0), ("samples", POINTS - 1)):
        datasets = [system.run(initial, HORIZON, steps, rng=random) for _ in range(RUNS)]
        files = folder(mode)
        for run, dataset in enumerate(datasets):
            dataset.to_dataframe().to_csv(files / f"{run}.csv")
        yield mode, "datasets", datasets
        yield mode, "files", files
    yield "samples", "one dataset", xarray.concat(datasets, "run")


def stochpy():
    os.environ["HOME"] = os.getcwd()  # StochPy writes there when it is imported.
    os.environ["MPLBACKEND"] = "agg"
    import stochpy

    lines = ["FIX: Src Idle"]
    for number, (used, made, constant) in enumerate(REACTIONS, start=1):
        reaction, law = f"{' + '.join(used)} > {made or '$pool'}", "*".join([str(constant), *used])
        lines += [f"R{number}:", f"    {reaction}", f"    {law}"]
    lines += [f"{name} = {count}" for name, count in INITIAL.items()]
    Path("model.psc").write_text("\n".join(lines) + "\n")
    simulator = stochpy.SSA("direct", "model.psc", os.getcwd(), IsInteractive=False)
    np.random.seed(1)
    simulator.DoStochSim(mode="time", end=HORIZON, trajectories=RUNS)
    simulator.Export2File(directory=str(Path("events").absolute()))
    yield "events", "files", "events"
    yield "events", "simulator", simulator
    pairs = []
    for run in range(RUNS):
        simulator.GetTrajectoryData(run + 1)
        pairs.append(simulator.data_stochsim.getSpecies(lbls=True))
    yield "events", "arrays with labels", pairs
    simulator.GetRegularGrid(POINTS)
    yield "samples", "grid", simulator.data_stochsim_grid


def bionetgen():
    program = Path(find_spec("bionetgen").origin).parent / "bng-linux" / "bin" / "run_network"
    numbers = {"": "0"} | {name: str(number) for number, name in enumerate(INITIAL, start=1)}
    species = [f"{'$' * (x == 'Src')}{x}() {count}" for x, count in INITIAL.items()]
    sections = {
        "parameters": [f"k{n} {constant}" for n, (*_, constant) in enumerate(REACTIONS)],
        "species": species,
        "reactions": [
            f"{','.join(map(numbers.get, a))} {numbers[b]} k{n}"
            for n, (a, b, _) in enumerate(REACTIONS)
        ],
        "groups": ["Total 2,3", "Late 3", "In 4"],
    }
    with open("model.net", "w") as file:
        for name, lines in sections.items():
            numbered = (f"{number} {line}" for number, line in enumerate(lines, start=1))
            print(f"begin {name}", *numbered, f"end {name}", sep="\n", file=file)
    for mode, options, steps in (("events", ["-I", 1], 1), ("samples", [], POINTS - 1)):
        files = folder(mode)
        for run in range(RUNS):
            line = [program, "-o", files / str(run), "-p", "ssa", "-h", run + 1, *options]
            line += ["-g", "model.net", "model.net", HORIZON / steps, steps]
            subprocess.run(list(map(str, line)), check=True, capture_output=True)
        for ending in ("cdat", "gdat"):
            yield mode, ending, sorted(files.glob(f"*.{ending}"))
        yield mode, "folder", files


def main(name):
    models, results = [ssaref.loads(sbml(speed)) for speed in (1, 2)], {}
    for mode, kind, table in globals()[name]():
        reports = [ssaref.audit(model, horizon=HORIZON, **{mode: table}) for model in models]
        results[f"{mode}: {kind}"] = [
            {
                "verdict": report.verdict,
                "title": report.cases[0].title,
                "findings": [finding.summary for finding in report.findings],
                "not_tested": report.not_tested,
                "problems": report.problems,
            }
            for report in reports
        ]
    print("\n" + json.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1])
