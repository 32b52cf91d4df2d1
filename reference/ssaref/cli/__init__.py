"""The command line. Each command is the function of the same name in its own module."""

import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from ssaref import __version__
from ssaref.cli.failures import guarded, prepare_process

COMMANDS = (
    *("check", "audit", "vectors", "starter", "report"),
    *("run", "ensemble", "law", "inspect", "spec", "examples"),
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"ssaref {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    """The exact Gillespie direct method, and a conformance kit for other simulators."""


@guarded()
def main() -> None:
    """Run a command."""
    prepare_process()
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
        # Guarded here too, since Typer would turn a closed pipe into status 1.
        app.command(name)(guarded()(getattr(import_module(f"ssaref.cli.{name}"), name)))
    if sys.argv[1:2] != ["check"]:  # The simulator under test would inherit this setting.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Idle BLAS threads waste CPU time.
    sys.set_int_max_str_digits(0)  # Our own limit on numbers is in bits, and is higher.
    app(prog_name="ssaref")
