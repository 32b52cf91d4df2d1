"""`ssaref ensemble`: many exact paths on a grid."""

import json as json_text
import os
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ssaref.cli import options
from ssaref.cli.failures import INTERRUPTED
from ssaref.cli.progress import progress_bar
from ssaref.formats.models.loading import load, with_functions
from ssaref.formats.wording import unknown
from ssaref.report.figures import figure_file
from ssaref.report.text import printable

if TYPE_CHECKING:
    from ssaref.fast.blocks import Job, RunBlock
    from ssaref.fast.output.summaries import EnsembleSummary


def ensemble(
    model_file: options.ModelFile,
    horizon: options.Horizon,
    points: options.Points,
    runs: Annotated[int, Option(metavar="N", help="How many paths.")],
    seed: Annotated[int, Option(metavar="S", help="Path I matches `run --seed S --run I`.")],
    budget: options.EventBudget = None,
    changes: options.Set = None,
    jobs: Annotated[
        int | None, Option(metavar="J", help="How many threads. Default: one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write a .csv, .npy, .npz or .parquet file.")
    ] = None,
    plot: options.Plot = None,
    show: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="Summarise and plot this species or variable. May be repeated."
        ),
    ] = None,
    variables: Annotated[
        bool, Option("--variables", help="Add a column for each variable, such as a group.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Simulate many paths on a grid of times, each identical to the exact engine's."""
    model = load(model_file, set=options.settings(changes))
    shown = with_functions(model, show or ())
    names = [*shown.names, *dict(shown.variables)]
    for name in show or ():
        if name not in names:
            raise unknown("species or variable" if model.variables else "species", name, names)
    if scheduler is not None:  # Dask logs tracebacks about failures that we report ourselves.
        import logging

        logging.disable(logging.ERROR)
    try:
        from ssaref.fast.workers import make_job
        from ssaref.report.ensemble_text import summary_document, summary_text

        written = make_job(model, horizon, points, runs, seed, jobs, budget, scheduler, variables)
        # A variable that is shown is computed even if the file has no column for it.
        shows_variable = any(name not in model.names for name in show or ())
        job = replace(written, model=shown, has_variables=True) if shows_variable else written
        species = [index for index, name in enumerate(job.names) if not show or name in show]
        summary = _simulate(job, written, species, out, plot)
    except KeyboardInterrupt:
        # The unfinished files are already gone. [implements ENS-5]
        if json:
            print(json_text.dumps({"status": "interrupted"}), flush=True)
        print("interrupted: any unfinished file has been removed", file=sys.stderr, flush=True)
        os._exit(INTERRUPTED)  # A normal exit would wait for a thread that is still compiling.
    if json:
        print(json_text.dumps(summary_document(job, summary, species)))
    else:
        print(summary_text(job, summary, species))
    if out is not None:
        print(printable(f"Wrote {out}."), file=sys.stderr)


def _simulate(
    job: "Job", written: "Job", species: list[int], out: Path | None, plot: Path | None
) -> "EnsembleSummary":
    from ssaref.fast.output.summaries import EnsembleSummary, excerpt
    from ssaref.fast.output.variables import with_variables
    from ssaref.fast.output.writers import output_file
    from ssaref.fast.workers import blocks

    points = len(job.times)
    watched = {(points - 1, index) for index in species}
    with figure_file(plot) as figure:
        if figure:
            from ssaref.report.ensemble_plots import draw, panels, plotted_points

            watched |= {(at, i) for at in plotted_points(points) for i in panels(job, species)}
        places = sorted(watched)
        summary = EnsembleSummary(places, points)
        with output_file(out, written) as (prepare, write), progress_bar() as advance:

            def finish(block: "RunBlock") -> tuple[object, "RunBlock"]:
                full = with_variables(job, block)
                kept = full if job is written else with_variables(written, block)
                return prepare(kept), excerpt(full, places)

            results = blocks(
                job,
                finish,
                lambda runs, events: advance(runs / job.runs, _done_text(runs, events)),
            )
            with closing(results):
                for prepared, part in results:
                    write(prepared)
                    summary.add(part)
        if figure:
            draw(figure, job, summary, species)
    return summary


def _done_text(runs: int, events: int) -> str:
    """A cluster does not report its number of events."""
    return f"{runs:,} runs" + (f", {events:,} events" if events else "")
