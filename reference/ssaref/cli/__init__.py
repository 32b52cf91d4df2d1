"""The command line. Each command is the function of the same name in its own module."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from ssaref import __version__
from ssaref.errors import SsarefError
from ssaref.report.text import printable

COMMANDS = (
    *("check", "audit", "vectors", "starter", "report"),
    *("run", "ensemble", "law", "inspect", "spec", "examples"),
)
BAD_INPUT = 2
INTERRUPTED = 130


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"ssaref {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """The exact Gillespie direct method, and a conformance kit for other simulators."""


def main() -> None:
    """Run a command, turning a user's error into a message and exit status 2."""
    app = typer.Typer(
        callback=_overview,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    # Only the command asked for is loaded, which keeps start-up short.
    for name in [name for name in COMMANDS if name in sys.argv[1:2]] or COMMANDS:
        if find_spec(f"ssaref.cli.{name}"):
            app.command(name)(getattr(import_module(f"ssaref.cli.{name}"), name))
    sys.set_int_max_str_digits(0)  # Our own limit on numbers is in bits, and is higher.
    try:
        app(prog_name="ssaref")
    except SsarefError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT)
