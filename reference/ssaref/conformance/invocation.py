"""What a user asked to have checked: the options, the simulator, and the words that repeat it."""

import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

from ssaref import adapters
from ssaref.arguments import Number, positive_number, stream_index
from ssaref.conformance import verdict
from ssaref.conformance.cases.suite import EFFORTS
from ssaref.conformance.transport.processes import Launch, launch_command
from ssaref.core.errors import InputError
from ssaref.formats.models.loading import ModelSource

_FUNCTION = "function"

Function = Callable[..., Any]
# A built-in adapter's name, a command as a list, or one or several Python functions.
Subject = str | Sequence[str | os.PathLike[str]] | Function | Sequence[Function]


@dataclass(frozen=True, kw_only=True)
class Options:
    model: ModelSource | None = None
    horizon: Number | None = None
    seed: int = verdict.DEFAULT_SEED
    alpha: float = verdict.DEFAULT_ALPHA
    effort: str = "standard"
    strict: bool = False
    timeout: float | None = None
    cases: str | Sequence[str] = ()

    def __post_init__(self) -> None:
        stream_index("seed", self.seed)
        verdict.false_alarm_rate(self.alpha)
        if self.effort not in EFFORTS:
            raise InputError(f"effort is one of {', '.join(EFFORTS)}, and not {self.effort!r}")
        if self.timeout is not None:
            positive_number("timeout", self.timeout)
        if self.horizon is not None and self.model is None:
            raise InputError("a horizon goes with a model of your own")

    @property
    def patterns(self) -> list[str]:
        return [self.cases] if isinstance(self.cases, str) else list(self.cases)


def launcher(subject: Subject, cleanup: ExitStack) -> tuple[Launch, list[str]]:
    """How to start a simulator, and the words that name it in a command."""
    if isinstance(subject, str):
        command = adapters.command(subject)
        # A simulator that has to be killed cannot remove its own temporary files.
        scratch = cleanup.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        return launch_command(command, TMPDIR=scratch), [subject]
    parts: list[Any] = [subject] if callable(subject) else list(subject)
    if parts and all(map(callable, parts)):
        from ssaref.conformance.transport.forking import function_name, launch_functions

        names = ", ".join(map(function_name, parts))
        return launch_functions(parts), [_FUNCTION, names if len(parts) == 1 else f"[{names}]"]
    if not parts or not all(isinstance(part, str | os.PathLike) for part in parts):
        raise InputError("a simulator is an adapter's name, a command as a list, or a function")
    words = list(map(os.fspath, parts))
    return launch_command(words), ["--", *words]


def repeating(subject: list[str], options: Options, patterns: list[str]) -> str:
    """What repeats these cases: a command line, or a call where the subject is a function."""
    settings: dict[str, object] = {"effort": options.effort, "seed": options.seed}
    optional = {
        "alpha": None if options.alpha == verdict.DEFAULT_ALPHA else options.alpha,
        "timeout": options.timeout,
        "model": getattr(options.model, "source", options.model and str(options.model)),
        "horizon": options.horizon and str(options.horizon),
    }
    settings |= {name: value for name, value in optional.items() if value is not None}
    if subject[0] == _FUNCTION:
        settings |= {"cases": patterns} if patterns else {}
        settings |= {"strict": True} if options.strict else {}
        arguments = [
            subject[1],
            *(f"{name}={value!r}" for name, value in settings.items()),
        ]
        return f"ssaref.check({', '.join(arguments)})"
    pairs = [*settings.items(), *(("case", pattern) for pattern in patterns)]
    flags = [word for name, value in pairs for word in (f"--{name}", str(value))]
    return shlex.join(["ssaref", "check", *flags, *["--strict"] * options.strict, *subject])
