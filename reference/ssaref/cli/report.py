"""`ssaref report`: saved results as a page, or as JUnit XML."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ssaref.cli.verdict_output import require_separate
from ssaref.core.errors import InputError
from ssaref.formats.files import replacing


def report(
    results: Annotated[
        list[Path],
        Argument(metavar="RESULT.json...", help="What check --json or audit --json printed."),
    ],
    html: Annotated[
        Path | None, Option("--html", metavar="FILE", help="Write one self-contained page.")
    ] = None,
    junit: Annotated[
        Path | None, Option("--junit", metavar="FILE", help="Write JUnit XML for a CI system.")
    ] = None,
) -> None:
    """Turn saved results into a page. Several give a table of simulators against clauses."""
    from ssaref.conformance.stored import load_report
    from ssaref.report.junit import junit_xml
    from ssaref.report.pages import comparison_page, report_page

    if html is None and junit is None:
        raise InputError("there is nothing to write: give --html FILE, --junit FILE or both")
    reports = [load_report(path) for path in results]
    require_separate(results, html, junit)
    with ExitStack() as files:  # Neither is written unless both can be.
        if html:
            page = comparison_page(reports) if len(reports) > 1 else report_page(reports[0])
            files.enter_context(replacing(html)).write_text(page, encoding="utf-8")
        if junit:
            files.enter_context(replacing(junit)).write_text(junit_xml(*reports), encoding="utf-8")
