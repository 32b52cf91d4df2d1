"""How a command ends when it cannot finish.

Status 1 means "does not conform", so no failure of ours may exit with it.
"""

import io
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import typer

from ssaref.core.errors import SsarefError
from ssaref.formats.files import os_errors_as
from ssaref.report.text import printable

BAD_INPUT = 2
INTERNAL_ERROR = 70
INTERRUPTED = 130
CLOSED_PIPE = 141

# Under a cap on memory, loading a library or starting a thread fails with these words.
_OUT_OF_MEMORY = ("failed to map segment", "cannot map zero-fill", "can't start new thread")


class _StandardOutput(io.TextIOWrapper):
    """Names itself in its errors, which could otherwise be taken for those of an open file."""

    def write(self, text: str) -> int:
        try:
            return super().write(text)
        except OSError:
            with os_errors_as("standard output cannot be written"):
                raise

    def flush(self) -> None:
        with os_errors_as("standard output cannot be written"):
            super().flush()


def prepare_process() -> None:
    """Set up the signals and standard output for a command."""
    # These act like Ctrl-C, so that no partial file or simulator is left behind.
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP.
        if number and signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, signal.default_int_handler)
    if sys.stdout is sys.__stdout__:
        # Always buffered: otherwise the rest of a write that a signal cuts short is dropped.
        target = os.devnull if sys.stdout is None else 1
        file = open(target, "wb", closefd=target != 1)  # noqa: SIM115
        sys.stdout = _StandardOutput(file, "utf-8", "backslashreplace", None, file.isatty())


@contextmanager
def guarded() -> Iterator[None]:
    """Turn an exception into a message and an exit status. Also a decorator."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except (typer.Exit, typer.BadParameter):
        raise
    except KeyboardInterrupt:
        _exit(INTERRUPTED, "")
    except BrokenPipeError:
        _exit(CLOSED_PIPE, "")
    except Exception as error:
        if cause := _outside_cause(error):
            _exit(BAD_INPUT, f"error: {printable(cause)}\n")
        blame = "This is a bug in ssaref, and not in your input.\n"
        _exit(INTERNAL_ERROR, traceback.format_exc() + blame)


def _outside_cause(error: Exception) -> str | None:
    """What to tell the user, if the input or the machine is the cause."""
    if isinstance(error, SsarefError):
        return str(error)
    if isinstance(error, MemoryError) or any(words in str(error) for words in _OUT_OF_MEMORY):
        error.__traceback__ = None  # Its frames hold the memory.
        return "there is not enough memory for this job; make it smaller, or allow it more"
    if isinstance(error, OSError):
        return f"{error.filename}: " * bool(error.filename) + str(error.strerror or error)
    return None


def _exit(status: int, message: str) -> NoReturn:
    with suppress(OSError, AttributeError):  # Standard error may be full, or closed.
        sys.stderr.write(message)
    # Python flushes both streams as it exits, and a failure there would change the status.
    for descriptor, stream in enumerate((sys.stdout, sys.stderr), start=1):
        try:
            stream.flush()
        except (OSError, SsarefError, AttributeError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    sys.exit(status)
