"""Support for streaming a result: a Ctrl-C that ends cleanly, and output that is held back."""

import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TextIO

from ssaref.cli.progress import Advance, progress_bar
from ssaref.formats.files import replacing
from ssaref.report.text import printable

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
def destination(path: Path | None, instead: Callable[[], Path | None]) -> Iterator[TextIO]:
    """A file that is written whole or not at all, or else standard output."""
    if path is None:
        yield sys.stdout
        return
    try:
        with replacing(path, instead) as scratch, scratch.open("w", encoding="utf-8") as file:
            yield file
    except KeyboardInterrupt:
        with suppress(OSError):  # The terminal may be gone.
            print(printable(f"interrupted: {path} was not written"), file=sys.stderr)
        raise


def spare_name(path: Path) -> Path:
    """An unused name beside a file, for an interrupted result that must not replace it."""
    path = path.resolve() if path.is_symlink() else path
    marks = (f"interrupted-{number}" if number > 1 else "interrupted" for number in count(1))
    names = (path.with_name(f"{path.stem}.{mark}{path.suffix}") for mark in marks)
    return next(name for name in names if not os.path.lexists(name))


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
