"""Support for streaming a result: a Ctrl-C that ends cleanly, and output that is held back."""

import io
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from ssaref.cli.progress import Advance, progress_bar
from ssaref.formats.files import os_errors_as, replacing

HELD_CHARACTERS = 2**20


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C only sets the flag, so that no row is cut in two. A second one raises."""
    interrupted = threading.Event()

    def note(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def destination(path: Path | None) -> Iterator[TextIO]:
    """A file that is written whole or not at all, or else standard output."""
    with os_errors_as("standard output cannot be written"):
        if path is not None:
            with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
                yield file
        elif sys.__stdout__ is not None and sys.stdout is sys.__stdout__:
            # Under PYTHONUNBUFFERED, sys.stdout drops the rest of a write that a signal cuts short.
            encoding, errors = sys.stdout.encoding, "backslashreplace"
            with open(1, "w", encoding=encoding, errors=errors, closefd=False) as file:
                yield file
        else:
            yield sys.stdout


class HeldOutput:
    """Holds back the start of a text, so that a short run that fails prints none of it."""

    def __init__(self, file: TextIO) -> None:
        self.file, self.held, self.is_released = file, io.StringIO(), False
        self._bar = ExitStack()

    @contextmanager
    def progress(self) -> Iterator[Advance]:
        """A progress bar, which is removed once the text starts to appear on a terminal."""
        with self._bar:
            yield self._bar.enter_context(progress_bar())

    def write(self, text: str) -> None:
        (self.file if self.is_released else self.held).write(text)
        if self.held.tell() > HELD_CHARACTERS:
            self.release()

    def release(self) -> None:
        self.is_released = True
        if self.file.isatty():
            self._bar.close()
        self.file.write(self.held.getvalue())
        self.held = io.StringIO()
