"""Turning what a user gives as the simulator into a way of starting it."""

import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ssaref import adapters
from ssaref.adapters.template.command import Template
from ssaref.conformance.transport.processes import Launch, launch_command
from ssaref.conformance.transport.templates import launch_template
from ssaref.core.errors import InputError

# A built-in adapter's name, a command as a list, or one or several Python functions.
SimulatorSource = str | Callable[..., Any] | Sequence[str | os.PathLike[str] | Callable[..., Any]]


class Launcher(NamedTuple):
    launch: Launch
    name: str
    words: list[str] | None  # that name the simulator after `ssaref check`; None for functions
    starts_for_each_run: bool = False  # Then a run costs milliseconds or more, however short.
    is_template: bool = False  # Then hello tries the program, and a failure is bad input.


def as_launcher(simulator: SimulatorSource | Template, cleanup: ExitStack) -> Launcher:
    def scratch() -> str:
        """A simulator that has to be killed cannot remove its own temporary files."""
        return cleanup.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))

    if isinstance(simulator, Template):
        launch = launch_template(simulator, scratch, cleanup)
        is_each = simulator.starts_for_each_run
        return Launcher(launch, simulator.template, simulator.flags, is_each, is_template=True)
    if isinstance(simulator, str):
        launch = launch_command(adapters.command(simulator), TMPDIR=scratch())
        is_each = adapters.ADAPTERS[simulator].starts_for_each_run
        return Launcher(launch, simulator, [simulator], is_each)
    parts: list[Any] = [simulator] if callable(simulator) else list(simulator)
    if parts and all(map(callable, parts)):
        from ssaref.conformance.transport.functions import launch_functions
        from ssaref.protocol.function_adapter import function_name

        names = ", ".join(map(function_name, parts))
        name = names if len(parts) == 1 else f"[{names}]"
        return Launcher(launch_functions(parts, scratch), name, None)
    if not parts or not all(isinstance(part, str | os.PathLike) for part in parts):
        raise InputError("a simulator is an adapter's name, a command as a list, or a function")
    words = list(map(os.fspath, parts))
    return Launcher(launch_command(words), shlex.join(words), ["--", *words])
