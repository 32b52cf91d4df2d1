"""Reading and writing whole files, with errors that are fit to show to a user."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ssaref.core.errors import InputError, LimitError

FilePath = str | os.PathLike[str]


@contextmanager
def os_errors_as(problem: str) -> Iterator[None]:
    """Turn an OSError into an InputError. A closed pipe is left for the command line to handle."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{problem}: {error.strerror or error}") from None


@contextmanager
def reading() -> Iterator[None]:
    """Turn a failure to read text into an InputError. The caller adds the file's name."""
    try:
        with os_errors_as("cannot be read"):
            yield
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text; it must be a text file, so save it as UTF-8") from None


def read_text(path: FilePath, most_megabytes: int) -> str:
    """The text of a file, which is refused if it is too large. [implements EXACT-5]"""
    most = most_megabytes * 10**6
    with reading(), open(path, encoding="utf-8-sig") as file:
        text = file.read(most + 1)
    if len(text) > most:
        raise LimitError(f"is larger than the limit of {most_megabytes} MB")
    return text


@contextmanager
def replacing(path: FilePath, instead: Callable[[], Path | None] = lambda: None) -> Iterator[Path]:
    """A scratch file to write, which takes the place of `path` only if the block succeeds.

    It exists on entry, so a path that cannot be written is refused before any work is done.
    At the end, `instead` may name another place for it in the same folder.
    """
    target = Path(path)
    with os_errors_as(f"{target}: cannot be written"):
        if target.is_dir():
            raise InputError(f"{target}: is a folder, and a file name is needed")
        if target.exists() and not target.is_file():
            yield target  # A device or a pipe cannot be replaced.
            return
        final = target.resolve()
        scratch = final.with_name(f".{final.name}.{os.getpid()}.partial")
        scratch.touch()
        try:
            if final.exists():
                shutil.copymode(final, scratch)  # A private file stays private.
            yield scratch
            scratch.replace(instead() or final)
        finally:
            scratch.unlink(missing_ok=True)


def write_text(path: FilePath, text: str) -> None:
    """Write a file whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_files(folder: Path, texts: Mapping[str, str]) -> None:
    """Write files under a folder, all or none. They appear in order, once all are on the disk."""
    with ExitStack() as stack:
        parents = {parent for name in texts for parent in (folder / name).parents}
        for parent in sorted(parents):
            if not os.path.isdir(parent):
                make_folder(parent)
                stack.callback(_remove_if_empty, parent)
        for name, text in reversed(list(texts.items())):
            stack.enter_context(replacing(folder / name)).write_text(text, encoding="utf-8")


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def make_folder(path: FilePath) -> None:
    """Create a folder to write into, unless it already exists."""
    with os_errors_as(f"{path}: cannot be used as a folder"):
        Path(path).mkdir(parents=True, exist_ok=True)
