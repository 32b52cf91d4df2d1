"""What `check` and `audit` share: their options, and delivering a report."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from ssaref.formats.files import replacing

if TYPE_CHECKING:
    from ssaref.conformance.results import Report

Alpha = Annotated[
    float, Option("--alpha", help="The most chance that a right simulator fails the whole run.")
]
KitSeed = Annotated[int, Option("--seed", help="Decides the kit's own random choices.")]
Strict = Annotated[bool, Option("--strict", help="Fail on conventions as well as on faults.")]
Html = Annotated[Path | None, Option("--html", metavar="FILE", help="Also write a web page.")]
Junit = Annotated[Path | None, Option("--junit", metavar="FILE", help="Also write JUnit XML.")]


@contextmanager
def delivering(
    as_json: bool, html: Path | None, junit: Path | None
) -> Iterator[Callable[[Report], None]]:
    """Yield the function that prints and saves a report; then exit with the report's status.

    Enter it before the work, so that a file that cannot be written is refused at once.
    """
    import msgspec

    from ssaref.cli import INTERRUPTED
    from ssaref.conformance.results import EXIT_STATUS
    from ssaref.report.verdicts import verdict_text

    statuses = []
    with ExitStack() as stack:
        page, results = (path and stack.enter_context(replacing(path)) for path in (html, junit))

        def deliver(report: Report) -> None:
            if page:
                from ssaref.report.pages import report_page

                page.write_text(report_page(report), encoding="utf-8")
            if results:
                from ssaref.report.junit import junit_xml

                results.write_text(junit_xml(report), encoding="utf-8")
            stack.close()  # The files are safe before anything can go wrong with the terminal.
            print(msgspec.json.encode(report).decode() if as_json else verdict_text(report))
            is_whole = report.status == "complete"
            statuses.append(EXIT_STATUS[report.verdict] if is_whole else INTERRUPTED)

        yield deliver
    raise Exit(statuses[0])
