"""The options of a check, and the command that repeats it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from ssaref.arguments import Number, positive_number, stream_index
from ssaref.conformance.cases.statistical_cases import EFFORTS
from ssaref.conformance.judges.alpha import DEFAULT_ALPHA, whole_run
from ssaref.conformance.randomness import DEFAULT_SEED
from ssaref.conformance.transport.launching import FUNCTION
from ssaref.core.errors import InputError
from ssaref.formats.models.loading import ModelSource


@dataclass(frozen=True, kw_only=True)
class Options:
    model: ModelSource | None = None
    horizon: Number | None = None
    seed: int = DEFAULT_SEED
    alpha: float = DEFAULT_ALPHA
    effort: str = "standard"
    strict: bool = False
    timeout: float | None = None
    cases: str | Sequence[str] = ()

    def __post_init__(self) -> None:
        stream_index("seed", self.seed)
        whole_run(self.alpha)
        if self.effort not in EFFORTS:
            raise InputError(f"effort is one of {', '.join(EFFORTS)}, and not {self.effort!r}")
        if self.timeout is not None:
            positive_number("timeout", self.timeout)
        if self.horizon is not None and self.model is None:
            raise InputError("a horizon goes with a model of your own")

    @property
    def patterns(self) -> list[str]:
        return [self.cases] if isinstance(self.cases, str) else list(self.cases)


def repeating(subject: list[str], options: Options, patterns: list[str]) -> str:
    """What repeats these cases: a command line, or a call where the subject is a function."""
    settings: dict[str, object] = {"effort": options.effort, "seed": options.seed}
    optional = {
        "alpha": None if options.alpha == DEFAULT_ALPHA else options.alpha,
        "timeout": options.timeout,
        "model": getattr(options.model, "source", options.model and str(options.model)),
        "horizon": options.horizon and str(options.horizon),
    }
    settings |= {name: value for name, value in optional.items() if value is not None}
    if subject[0] == FUNCTION:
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
