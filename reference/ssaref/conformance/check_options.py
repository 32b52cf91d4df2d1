"""The options of a check, and the command that repeats it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from ssaref.arguments import Number, positive_number, stream_index
from ssaref.conformance.cases.statistical_cases import EFFORTS
from ssaref.conformance.judges.alpha import DEFAULT_ALPHA
from ssaref.conformance.randomness import DEFAULT_SEED
from ssaref.conformance.results import Report
from ssaref.conformance.transport.launching import Launcher
from ssaref.core.errors import InputError
from ssaref.formats.files import FilePath
from ssaref.formats.models.loading import ModelSource, Settings


@dataclass(frozen=True, kw_only=True)
class Options:
    model: ModelSource | None = None
    set: Settings = None
    horizon: Number | None = None
    seed: int = DEFAULT_SEED
    alpha: float = DEFAULT_ALPHA
    effort: str = "standard"
    strict: bool = False
    timeout: float | None = None
    cases: str | Sequence[str] = ()
    skip: str | Sequence[str] = ()
    time: float | None = None
    baseline: FilePath | Report | None = None
    list: bool = False  # only plan the cases
    interventions: bool = False  # send cases with them, even if the hello reply does not ask

    def __post_init__(self) -> None:
        stream_index("seed", self.seed)
        if self.effort not in EFFORTS:
            raise InputError(f"effort is one of {', '.join(EFFORTS)}, and not {self.effort!r}")
        for name, seconds in (("timeout", self.timeout), ("time", self.time)):
            if seconds is not None:
                positive_number(name, seconds)
        if self.horizon is not None and self.model is None:
            raise InputError("a horizon can only be given together with a model of your own")
        if self.set and self.model is None:
            raise InputError("values can only be set together with a model of your own")

    @property
    def patterns(self) -> Sequence[str]:
        return _listed(self.cases)

    @property
    def skipped(self) -> Sequence[str]:
        return _listed(self.skip)


def _listed(patterns: str | Sequence[str]) -> list[str]:
    return [patterns] if isinstance(patterns, str) else list(patterns)


def repeat_command(
    launcher: Launcher, options: Options, patterns: Sequence[str] | None = None
) -> str:
    """The command line that repeats the matching cases, or the Python call for a function.

    Without `patterns`, it repeats the whole check.
    """
    is_whole = patterns is None
    patterns, skipped = (
        options.patterns if patterns is None else patterns,
        options.skipped if is_whole else [],
    )
    settings: dict[str, object] = {
        "effort": options.effort,
        "seed": options.seed,
        "alpha": None if options.alpha == DEFAULT_ALPHA else options.alpha,
        "timeout": options.timeout,
        "time": options.time if is_whole else None,
        "model": getattr(options.model, "source", options.model and str(options.model)),
        "horizon": options.horizon and str(options.horizon),
    }
    given = [(name, value) for name, value in settings.items() if value is not None]
    changes = {name: str(value) for name, value in (options.set or {}).items()}
    if launcher.words is None:
        given += [
            (name, v)
            for name, v in (
                ("set", changes),
                ("cases", patterns),
                ("skip", skipped),
                ("strict", options.strict),
                ("interventions", options.interventions),
            )
            if v
        ]
        return f"ssaref.check({launcher.name}, {', '.join(f'{n}={v!r}' for n, v in given)})"
    given += [("set", f"{name}={value}") for name, value in changes.items()]
    given += [("case", pattern) for pattern in patterns] + [("skip", each) for each in skipped]
    flags = [word for name, value in given for word in (f"--{name}", str(value))]
    flags += ["--strict"] * options.strict + ["--interventions"] * options.interventions
    return shlex.join(["ssaref", "check", *flags, *launcher.words])
