"""The request loop of the adapters that ssaref itself provides."""

import ctypes
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import IO, Any

import msgspec

from ssaref.protocol.messages import Refusal, Reply, Request, UnsupportedError

MOST_WARNINGS = 20
LONGEST_WARNING = 500
MOST_BYTES_READ = 1 << 16


class ReportedError(Exception):
    """A failure whose message goes into the reply's `error` as it is."""


def serve(
    answer: Callable[[Request], Reply],
    source: IO[bytes] | None = None,
    sink: IO[bytes] | None = None,
) -> None:
    """Answer each line of `source` with a line on `sink`, by default standard input and output.

    Anything else that the process prints, and any Python warning, goes into the reply's warnings.
    """
    with ExitStack() as stack:
        # Private copies, since a simulator may write to descriptor 1 or prompt on descriptor 0.
        if sink is None:
            sink = stack.enter_context(open(os.dup(1), "wb"))
        if source is None:
            source = stack.enter_context(open(os.dup(0), "rb"))
            stack.enter_context(_diverted(0, stack.enter_context(open(os.devnull, "rb"))))
        printed = stack.enter_context(_captured_output())
        for line in source:
            if line.strip():
                sink.write(_reply_line(answer, line, printed))
                sink.flush()


@contextmanager
def refusing(kind: type[Exception]) -> Iterator[None]:
    """Decline a request, and do not fail it, on this kind of exception. Also a decorator."""
    try:
        yield
    except kind as reason:
        raise UnsupportedError(str(reason)) from None


def _reply_line(
    answer: Callable[[Request], Reply], line: bytes, printed: Callable[[], list[str]]
) -> bytes:
    with warnings.catch_warnings(record=True) as caught:
        try:
            reply = answer(msgspec.json.decode(line, type=Request))
        except UnsupportedError as reason:
            reply = Refusal(unsupported=_text(reason))
        except ReportedError as error:
            reply = Refusal(error=_text(error))
        except (Exception, SystemExit) as error:
            reply = Refusal(error=_text(f"{type(error).__name__}: {error}"))
    warned = [f"{warning.category.__name__}: {warning.message}" for warning in caught]
    reply.warnings = _bounded([*reply.warnings, *warned, *printed()])
    try:
        return msgspec.json.encode(reply, enc_hook=_plain) + b"\n"
    except (TypeError, ValueError, RecursionError) as error:
        return msgspec.json.encode(Refusal(error=f"the result is not JSON: {error}")) + b"\n"


def _plain(value: Any) -> Any:
    """NumPy's arrays and numbers as Python's."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"it holds a value of type {type(value).__name__}")
    return value.tolist()


def _text(message: object) -> str:
    """A message that UTF-8 can carry."""
    return str(message).encode(errors="replace").decode()


def _bounded(lines: list[str]) -> list[str]:
    texts = (_text(line).strip()[:LONGEST_WARNING] for line in lines)
    distinct = list(dict.fromkeys(filter(None, texts)))
    if len(distinct) > MOST_WARNINGS:
        return [*distinct[: MOST_WARNINGS - 1], "(more warnings left out)"]
    return distinct


@contextmanager
def _captured_output() -> Iterator[Callable[[], list[str]]]:
    """Collect standard output and error. Yield a function that removes and returns the lines.

    They go to a file: a pipe would fill up and block compiled code that holds the GIL.
    """
    c_library = ctypes.CDLL(None if os.name == "posix" else "ucrtbase")

    def flush() -> None:
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            if stream and not stream.closed:
                stream.flush()
        c_library.fflush(None)

    def take() -> list[str]:
        flush()
        log.seek(0)
        lines = log.read(MOST_BYTES_READ).decode(errors="replace").splitlines()
        log.seek(0)
        log.truncate()
        return lines

    flush()
    with (
        tempfile.TemporaryFile(buffering=0) as log,
        _diverted(1, log),
        _diverted(2, log),
        open(2, "w", encoding="utf-8", errors="replace", closefd=False) as text,
        redirect_stdout(text),
        redirect_stderr(text),
    ):
        try:
            yield take
        finally:
            flush()


@contextmanager
def _diverted(descriptor: int, file: IO[bytes]) -> Iterator[None]:
    original = os.dup(descriptor)
    os.dup2(file.fileno(), descriptor)
    try:
        yield
    finally:
        os.dup2(original, descriptor)
        os.close(original)
