"""`ssaref run`: one exact path."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from ssaref.arguments import MAX_DIGITS, positive_number, whole_number
from ssaref.cli import options
from ssaref.cli.failures import INTERRUPTED
from ssaref.cli.streaming import HeldOutput, deferred_interrupt, destination, spare_name
from ssaref.core.errors import InputError, SsarefError
from ssaref.core.path import APPROXIMATE_LAW, Step, Trial
from ssaref.formats.models.loading import load
from ssaref.report import path_text
from ssaref.report.figures import figure_file
from ssaref.report.path_text import CsvWriter, JsonWriter, PathWriter, TableWriter
from ssaref.report.text import printable
from ssaref.simulation import trace

STEPS_BETWEEN_REPORTS = 256


def run(
    model_file: options.ModelFile,
    horizon: options.Horizon,
    budget: options.EventBudget = None,
    changes: options.Set = None,
    seed: Annotated[int | None, Option(metavar="S", help="Seed the random draws.")] = None,
    index: Annotated[int, Option("--run", metavar="I", help="Which run of the seed, from 0.")] = 0,
    draws: Annotated[
        str | None, Option(metavar="FILE", help="Use a table of draws: E,U or V,U or U1,U2.")
    ] = None,
    method: Annotated[str, Option(metavar="NAME", help="direct or sequential.")] = "direct",
    dt: Annotated[
        str | None, Option("--dt", metavar="DT", help="The sequential method's time step.")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Show each step's exact values, and the clauses applied.")
    ] = False,
    digits: Annotated[int, Option(metavar="N", help="Significant digits of each time.")] = 17,
    json: options.Json = False,
    csv: options.Csv = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write to a file; .json or .csv sets the format.")
    ] = None,
    plot: options.Plot = None,
) -> None:
    """Simulate one path exactly, from a seed or from given draws."""
    writer_type = _writer_type(json, csv, out, explain)
    if out and out.resolve() in {Path(str(f)).resolve() for f in (model_file, draws, plot) if f}:
        raise InputError(f"{out}: is another file of this run, so --out needs another name")
    end, digits = positive_number("horizon", horizon), whole_number("digits", digits, 1, MAX_DIGITS)
    step = None if dt is None else positive_number("dt", dt)
    model = load(model_file, set=options.settings(changes))
    steps = trace(
        model, end, seed=seed, run=index, draws=draws, budget=budget, method=method, dt=step
    )
    writer = writer_type(model, end, budget, seed, index, step, digits, explain)
    caveat = "" if step is None else APPROXIMATE_LAW  # [implements SEQ-7]

    spares: dict[Path, Path] = {}

    def spare(path: Path | None) -> Path | None:
        """Where an interrupted path goes, if its file holds an earlier result."""
        if path and writer.status == path_text.INTERRUPTED and path.exists():
            return spares.setdefault(path, spare_name(path))
        return None

    with figure_file(plot, instead=partial(spare, plot)) as figure:
        if figure:
            from ssaref.report.path_plots import Outline

            outline = Outline(model)
            steps = outline.following(steps)
        with destination(out, partial(spare, out)) as file:
            _stream(steps, writer, HeldOutput(file))
        if figure:
            outline.draw(figure, writer.status, writer.reached, caveat)

    if caveat and writer_type is CsvWriter:
        print(f"note: {caveat}", file=sys.stderr)
    for old, new in spares.items():
        print(printable(f"Kept {old} as it was. The path so far is in {new}."), file=sys.stderr)
    if out is not None:
        print(printable(f"Wrote {spares.get(out, out)}. {writer.summary()}"), file=sys.stderr)
    if writer.status == path_text.INTERRUPTED:
        raise Exit(INTERRUPTED)


def _writer_type(json: bool, csv: bool, out: Path | None, explain: bool) -> type[PathWriter]:
    if json and csv:
        raise InputError("give either --json or --csv, and not both")
    if out is not None and not (json or csv):
        json, csv = out.suffix.lower() == ".json", out.suffix.lower() == ".csv"
    if csv and explain:
        raise InputError("--explain has no CSV form; use the table or --json")
    return JsonWriter if json else CsvWriter if csv else TableWriter


def _stream(steps: Iterator[Step | Trial], writer: PathWriter, output: HeldOutput) -> None:
    """Write the steps until the procedure ends or the user interrupts. [implements EXACT-6]"""
    failure = None
    with deferred_interrupt() as interrupted:
        output.write(writer.start())
        try:
            with output.progress() as advance:
                for number, step in enumerate(steps, start=1):
                    output.write(writer.step(step))
                    if interrupted.is_set():
                        break
                    if number % STEPS_BETWEEN_REPORTS == 0:
                        advance(writer.share_done(step.time), f"{writer.events:,} events")
        except SsarefError as error:
            # An explanation is printed however short it is, since it shows what led to the error.
            if not (output.is_released or (writer.explain and isinstance(writer, TableWriter))):
                raise
            writer.status, failure = path_text.FAILED, error
        output.release()
        output.file.writelines(writer.end())
        output.file.flush()
    if failure:
        raise failure
