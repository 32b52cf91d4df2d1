"""The command line. Each command is the function of the same name in its own module."""

import io
import os
import signal
import sys
import traceback
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Annotated

import typer

from ssaref import __version__
from ssaref.core.errors import SsarefError
from ssaref.report.text import printable

COMMANDS = (
    *("check", "audit", "vectors", "starter", "report"),
    *("run", "ensemble", "law", "inspect", "spec", "examples"),
)
BAD_INPUT = 2
INTERNAL_ERROR = 70
INTERRUPTED = 130
CLOSED_PIPE = 141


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


def main() -> None:
    """Run a command. Status 1 means "does not conform", so no failure of ours may exit with it."""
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
        app.command(name)(_guarded(getattr(import_module(f"ssaref.cli.{name}"), name)))
    if sys.argv[1:2] != ["check"]:  # The simulator under test would inherit this setting.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Idle BLAS threads waste CPU time.
    # SIGTERM is handled like Ctrl-C, so that no partial file or simulator is left behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.set_int_max_str_digits(0)  # Our own limit on numbers is in bits, and is higher.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    app(prog_name="ssaref")


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: object) -> None:
        try:
            try:
                command(**arguments)
            finally:
                sys.stdout.flush()
        except SsarefError as error:
            print(f"error: {printable(str(error))}", file=sys.stderr)
            sys.exit(BAD_INPUT)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python flushes once more as it exits.
            sys.exit(CLOSED_PIPE)
        except (typer.Exit, typer.BadParameter):
            raise
        except Exception:
            traceback.print_exc()
            print("This is a bug in ssaref, and not in your input.", file=sys.stderr)
            sys.exit(INTERNAL_ERROR)

    return run
