"""`ssaref audit`."""

import shlex
import sys
from typing import Annotated

from typer import Argument, Option

import ssaref
from ssaref.cli.options import Json, ModelFile, Set, settings
from ssaref.cli.verdict_output import Alpha, Html, Junit, KitSeed, Strict, delivering

# A command longer than this, as from a glob, is left out of the report.
_MOST_WORDS_REPEATED = 40


def audit(
    model_file: ModelFile,
    # An option takes one value, so the other files that a glob matches arrive as arguments.
    more_files: Annotated[list[str] | None, Argument(metavar="FILE", hidden=True)] = None,
    events: Annotated[
        list[str] | None, Option(metavar="FILE...", help="Event tables, or a folder of them.")
    ] = None,
    samples: Annotated[
        list[str] | None, Option(metavar="FILE...", help="Sample tables, or a folder of them.")
    ] = None,
    horizon: Annotated[
        str | None, Option(metavar="T", help="The end time of the runs. Required with --events.")
    ] = None,
    runs: Annotated[
        int | None, Option(metavar="N", help="How many runs were made, if some have no rows.")
    ] = None,
    columns: Annotated[
        str, Option(metavar="NAME,...", help="Name the columns, in place of the header.")
    ] = "",
    times: Annotated[
        str | None,
        Option(metavar="0,0.5,...,T", help="The times of samples that have no time column."),
    ] = None,
    exact_times: Annotated[
        bool, Option("--exact-times", help="The times were not rounded, however short they look.")
    ] = False,
    changes: Set = None,
    seed: KitSeed = 1,
    alpha: Alpha = 1e-6,
    strict: Strict = False,
    as_json: Json = False,
    html: Html = None,
    junit: Junit = None,
) -> None:
    """Test whether saved event logs or samples conform to the direct method."""
    inputs = [model_file, *(events or []), *(samples or []), *(more_files or [])]
    with delivering(as_json, html, junit, inputs) as deliver:
        report = ssaref.audit(
            model_file,
            events=events and events + (more_files or []),
            samples=samples and samples + (more_files or []),
            horizon=horizon,
            alpha=alpha,
            strict=strict,
            seed=seed,
            runs=runs,
            columns=columns or (),
            exact_times=exact_times,
            times=times,
            set=settings(changes),
        )
        if len(sys.argv) <= _MOST_WORDS_REPEATED:
            report.command = shlex.join(["ssaref", *sys.argv[1:]])
            for finding in report.findings:
                finding.command = report.command
        deliver(report)
