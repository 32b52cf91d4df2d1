"""`ssaref report`: saved results as a page, or as JUnit XML."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ssaref.cli.verdict_output import Html, Junit, report_files
from ssaref.core.errors import InputError


def report(
    results: Annotated[
        list[Path],
        Argument(metavar="RESULT.json...", help="What check --json or audit --json printed."),
    ],
    html: Html = None,
    junit: Junit = None,
) -> None:
    """Turn saved results into a page. Several give a table of simulators against clauses."""
    from ssaref.conformance.stored import load_report

    if html is None and junit is None:
        raise InputError("there is nothing to write: give --html FILE, --junit FILE or both")
    reports = [load_report(path) for path in results]
    with report_files(html, junit, results) as save:
        save(*reports)
