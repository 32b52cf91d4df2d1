"""The command line. Each command is the function of the same name in its own module."""

import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated

import typer

from ssaref import __version__
from ssaref.cli.advice import with_sound_advice
from ssaref.cli.failures import guarded, prepare_process
from ssaref.core.errors import SsarefError
from ssaref.formats.wording import NOTES
from ssaref.report.text import printable

COMMANDS = (
    *("check", "audit", "vectors", "starter", "report"),
    *("run", "ensemble", "law", "inspect", "convert", "spec", "examples"),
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


@contextmanager
def _noting() -> Iterator[None]:
    """Print each note once, on standard error, unless the command ends in an error."""
    notes = io.StringIO()
    NOTES.addHandler(handler := logging.StreamHandler(notes))
    NOTES.setLevel(logging.INFO)
    NOTES.propagate = False  # A simulator's library may have set up logging of its own.
    try:
        yield
    except SsarefError:
        notes.truncate(0)
        raise
    finally:
        NOTES.removeHandler(handler)
        for note in dict.fromkeys(notes.getvalue().splitlines()):
            sys.stdout.flush()
            print(f"note: {printable(note)}", file=sys.stderr)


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
        command = getattr(import_module(f"ssaref.cli.{name}"), name)
        # Guarded here too, since Typer would turn a closed pipe into status 1.
        app.command(name)(guarded()(_noting()(with_sound_advice(command))))
    if sys.argv[1:2] != ["check"]:  # The simulator under test would inherit this setting.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Idle BLAS threads waste CPU time.
    sys.set_int_max_str_digits(0)  # Our own limit on numbers is in bits, and is higher.
    app(prog_name="ssaref")
