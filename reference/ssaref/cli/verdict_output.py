"""What `check`, `audit` and `report` share: their options, and delivering a report."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from ssaref.core.errors import InputError
from ssaref.formats.files import FilePath, replacing

if TYPE_CHECKING:
    from ssaref.conformance.results import Report

Alpha = Annotated[
    float, Option("--alpha", help="The most chance that a right simulator fails the whole run.")
]
KitSeed = Annotated[int, Option("--seed", help="Decides the kit's own random choices.")]
Strict = Annotated[bool, Option("--strict", help="Fail on conventions as well as on faults.")]
Html = Annotated[Path | None, Option("--html", metavar="FILE", help="Also write a web page.")]
Junit = Annotated[Path | None, Option("--junit", metavar="FILE", help="Also write JUnit XML.")]

# `--html *.csv` makes the first table the output, and leaves it out of the inputs.
_INPUT_SUFFIXES = (".json", ".toml", ".csv", ".tsv", ".txt", ".dat")


def require_separate(inputs: Sequence[FilePath], html: Path | None, junit: Path | None) -> None:
    """Refuse a report that would replace the other, or what was to be read: a file or a folder."""
    for output in filter(None, (html, junit)):
        is_input = output.suffix.lower() in _INPUT_SUFFIXES or any(
            os.path.samefile(path, place)
            for path in filter(os.path.exists, inputs if os.path.isfile(output) else ())
            for place in (output, output.parent)
        )
        if is_input:
            raise InputError(f"{output}: looks like an input; write to a file like report.html")
    if html and junit and html.resolve() == junit.resolve():
        raise InputError(f"{html}: is given for both --html and --junit")


@contextmanager
def delivering(
    as_json: bool, html: Path | None, junit: Path | None, inputs: Sequence[FilePath]
) -> Iterator[Callable[[Report], None]]:
    """Yield the function that prints and saves a report; then exit with the report's status.

    Enter it before the work, so that a file that cannot be written is refused at once.
    """
    import msgspec

    from ssaref.cli import INTERRUPTED
    from ssaref.conformance.results import EXIT_STATUS
    from ssaref.report.verdict_text import verdict_text

    require_separate(inputs, html, junit)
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
