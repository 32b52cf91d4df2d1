"""`ssaref report`: saved results as a page or as JUnit XML, and the difference between two."""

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
    """Turn saved results into a page, or show what changed from OLD.json to NEW.json.

    Several results give a table of simulators against clauses.
    """
    from ssaref.conformance.stored import load_report

    has_files = html is not None or junit is not None
    if not has_files and len(results) != 2:
        raise InputError(
            "there is nothing to write: give --html FILE, --junit FILE, or two results to compare"
        )
    reports = [load_report(path) for path in results]
    compared = None
    if len(reports) == 2:
        # These take longer to import than all the rest.
        from ssaref.conformance.baseline import Baseline
        from ssaref.report.difference_text import difference_text

        compared = Baseline(reports[0], str(results[0])).compare(reports[1])
    with report_files(html, junit, results) as save:
        save(*reports, compared=compared)
    if compared:
        print(difference_text(reports[0], compared))
