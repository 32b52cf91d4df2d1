"""`ssaref run`: one exact path."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from ssaref.arguments import MAX_DIGITS, positive_number, whole_number
from ssaref.cli import INTERRUPTED, options
from ssaref.cli.streaming import HeldOutput, deferred_interrupt, destination
from ssaref.core.errors import InputError, SsarefError
from ssaref.core.exact.times import Time
from ssaref.core.path import APPROXIMATE_LAW, Status, Step, Trial, end_time
from ssaref.formats.models.loading import load
from ssaref.report import path_text
from ssaref.simulation import trace

if TYPE_CHECKING:
    from ssaref.report.path_plots import Outline

STEPS_BETWEEN_REPORTS = 256


def run(
    model_file: options.ModelFile,
    horizon: options.Horizon,
    budget: options.Budget = None,
    seed: Annotated[int | None, Option(metavar="S", help="Use the seeded source.")] = None,
    index: Annotated[int, Option("--run", metavar="I", help="Which run of the seed.")] = 0,
    draws: Annotated[
        str | None, Option(metavar="FILE", help="Use a table of draws: E,U or V,U or U1,U2.")
    ] = None,
    method: Annotated[str, Option(metavar="NAME", help="direct or sequential.")] = "direct",
    dt: Annotated[
        str | None, Option("--dt", metavar="DT", help="The sequential method's step.")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Show each step's exact values and deciding clauses.")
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
    _refuse_overwriting(out, model_file, draws, plot)
    end, digits = positive_number("horizon", horizon), whole_number("digits", digits, 1, MAX_DIGITS)
    step = None if dt is None else positive_number("dt", dt)
    model = load(model_file)
    steps = trace(
        model, end, seed=seed, run=index, draws=draws, budget=budget, method=method, dt=step
    )
    writer = writer_type(path_text.Run(model, end, budget, seed, index, step, digits, explain))
    caveat = "" if step is None else APPROXIMATE_LAW  # [implements SEQ-7]

    with ExitStack() as stack:
        outline = None
        if plot is not None:
            from ssaref.report.figures import figure_file
            from ssaref.report.path_plots import Outline

            figure, outline = stack.enter_context(figure_file(plot)), Outline(model)
        with destination(out) as file, deferred_interrupt() as interrupted:
            status, reached = _stream(steps, writer, HeldOutput(file), interrupted, outline)
        if outline is not None:
            outline.draw(figure, status, reached, caveat)

    if caveat and writer_type is path_text.CsvWriter:
        print(f"note: {caveat}", file=sys.stderr)
    if out is not None:
        print(f"Wrote {out}. {writer.summary(status, reached)}", file=sys.stderr)
    if status == path_text.INTERRUPTED:
        raise Exit(INTERRUPTED)


def _writer_type(json: bool, csv: bool, out: Path | None, explain: bool) -> type[path_text.Writer]:
    if json and csv:
        raise InputError("give either --json or --csv, and not both")
    if out is not None and not (json or csv):
        json, csv = out.suffix.lower() == ".json", out.suffix.lower() == ".csv"
    if csv and explain:
        raise InputError("--explain has no CSV form; use the table or --json")
    return path_text.JsonWriter if json else path_text.CsvWriter if csv else path_text.TableWriter


def _refuse_overwriting(out: Path | None, *others: str | Path | None) -> None:
    for name in others:
        if out is not None and name is not None and out.resolve() == Path(name).resolve():
            raise InputError(f"{out}: is another file of this run, so --out needs another name")


def _stream(
    steps: Iterator[Step | Trial],
    writer: path_text.Writer,
    output: HeldOutput,
    interrupted: threading.Event,
    outline: "Outline | None",
) -> tuple[str, Time]:
    """Write the steps until the procedure or the user stops. [implements EXACT-6]"""
    status, last, failure = None, Time(), None
    output.write(writer.start())
    with output.progress() as advance:
        try:
            for number, step in enumerate(steps, start=1):
                output.write(writer.step(step))
                if isinstance(step.outcome, Status):
                    status = step.outcome
                    break
                if step.outcome is not None:
                    last = step.outcome.time
                    if outline is not None:
                        outline.add(last, step.outcome.state)
                if interrupted.is_set():
                    break
                if number % STEPS_BETWEEN_REPORTS == 0:
                    advance(writer.share_done(step.time), f"{writer.events:,} events")
        except SsarefError as error:
            if not (output.is_released or writer.shows_failure):
                raise
            failure = error

    ending = status or (path_text.FAILED if failure else path_text.INTERRUPTED)
    reached = end_time(status, last, writer.run.horizon)
    output.release()
    output.file.writelines(writer.end(ending, reached))
    if failure:
        output.file.flush()
        raise failure
    return ending, reached
