"""From what a user names as the simulator to a way of starting it."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import Any

from ssaref import adapters
from ssaref.conformance.transport.processes import Launch, launch_command
from ssaref.core.errors import InputError

FUNCTION = "function"  # stands first in the words that name Python functions

Function = Callable[..., Any]
# A built-in adapter's name, a command as a list, or one or several Python functions.
Subject = str | Sequence[str | os.PathLike[str]] | Function | Sequence[Function]


def launcher(subject: Subject, cleanup: ExitStack) -> tuple[Launch, list[str]]:
    """How to start a simulator, and the words that name it in a command."""
    if isinstance(subject, str):
        command = adapters.command(subject)
        # A simulator that has to be killed cannot remove its own temporary files.
        scratch = cleanup.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        return launch_command(command, TMPDIR=scratch), [subject]
    parts: list[Any] = [subject] if callable(subject) else list(subject)
    if parts and all(map(callable, parts)):
        from ssaref.conformance.transport.forking import launch_functions
        from ssaref.protocol.function_adapter import function_name

        names = ", ".join(map(function_name, parts))
        return launch_functions(parts), [FUNCTION, names if len(parts) == 1 else f"[{names}]"]
    if not parts or not all(isinstance(part, str | os.PathLike) for part in parts):
        raise InputError("a simulator is an adapter's name, a command as a list, or a function")
    words = list(map(os.fspath, parts))
    return launch_command(words), ["--", *words]
