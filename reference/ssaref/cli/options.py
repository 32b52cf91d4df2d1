"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ssaref.core.errors import InputError

ModelFile = Annotated[
    str, Argument(metavar="MODEL", help="A TOML, SBML or .net file, or example:NAME.")
]
Horizon = Annotated[str, Option(metavar="T", help="The end time: an exact decimal or fraction.")]
Points = Annotated[int, Option(metavar="K", help="How many equally spaced times, from 0 to T.")]
EventBudget = Annotated[
    int | None, Option(metavar="B", help="The most events in a path. Default: no limit.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Csv = Annotated[bool, Option("--csv", help="Print CSV.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Plot to a .png, .svg or .pdf file.")]
Set = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="NAME=VALUE",
        help="Change a parameter or an initial count. May be repeated.",
    ),
]


def settings(given: list[str] | None) -> dict[str, str]:
    """The value that `--set` gives to each name."""
    values: dict[str, str] = {}
    for text in given or ():
        name, equals, value = map(str.strip, text.rpartition("="))
        if not (name and equals and value) or "=" in name:
            raise InputError(f"--set takes one NAME=VALUE, like k=0.5, and not {text!r}")
        if name in values:
            raise InputError(f"--set gives {name} twice")
        values[name] = value
    return values
