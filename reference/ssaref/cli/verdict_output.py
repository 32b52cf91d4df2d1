"""What `check`, `audit` and `report` share: their options, and printing and saving reports."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from ssaref.cli.failures import INTERRUPTED
from ssaref.core.errors import InputError
from ssaref.formats.files import FilePath, replacing

if TYPE_CHECKING:
    from ssaref.conformance.results import Report

Alpha = Annotated[float, Option(help="A bound on the chance that a correct simulator fails.")]
KitSeed = Annotated[int, Option(help="The seed for ssaref's own random choices.")]
Strict = Annotated[bool, Option("--strict", help="Fail on conventions as well as on faults.")]
Html = Annotated[Path | None, Option(metavar="FILE", help="Write a self-contained web page.")]
Junit = Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML, for a CI system.")]

# Without this check, the slip `--html *.csv` would overwrite the first table.
_INPUT_SUFFIXES = (".json", ".toml", ".csv", ".tsv", ".txt", ".dat")


@contextmanager
def report_files(
    html: Path | None, junit: Path | None, inputs: Sequence[FilePath]
) -> Iterator[Callable[..., None]]:
    """Yield the function that saves reports. Neither file is written unless both can be.

    Enter it before the work, so that a file that cannot be written is refused at once.
    """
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

    with ExitStack() as stack:
        page, results = (path and stack.enter_context(replacing(path)) for path in (html, junit))

        def save(*reports: "Report", compared: "Report | None" = None) -> None:
            if page:
                from ssaref.report.pages import comparison_page, report_page

                # Two different simulators are only set side by side.
                if compared and compared.simulator.name == reports[0].simulator.name:
                    shown = [reports[0], compared]
                else:
                    shown = list(reports)
                text = comparison_page(shown) if len(shown) > 1 else report_page(*shown)
                page.write_text(text, encoding="utf-8")
            if results:
                from ssaref.report.junit import junit_xml

                results.write_text(junit_xml(*reports), encoding="utf-8")
            stack.close()

        yield save


@contextmanager
def delivering(
    as_json: bool, html: Path | None, junit: Path | None, inputs: Sequence[FilePath]
) -> Iterator[Callable[["Report"], None]]:
    """Yield the function that saves and prints a report, then exit with the report's status."""
    import msgspec

    from ssaref.report.verdict_text import verdict_text

    statuses = []
    with report_files(html, junit, inputs) as save:

        def deliver(report: "Report") -> None:
            save(report)  # First, in case printing fails.
            print(msgspec.json.encode(report).decode() if as_json else verdict_text(report))
            is_whole = report.status == "complete"
            statuses.append(report.exit_status if is_whole else INTERRUPTED)

        yield deliver
    raise Exit(statuses[0])
