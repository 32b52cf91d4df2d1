"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelFile = Annotated[str, Argument(metavar="MODEL", help="A TOML or SBML file, or example:NAME.")]
Horizon = Annotated[str, Option(metavar="T", help="The end time: an exact decimal or fraction.")]
Points = Annotated[int, Option(metavar="K", help="How many equally spaced times, from 0 to T.")]
EventBudget = Annotated[
    int | None, Option(metavar="B", help="The most events in a path. Default: no limit.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Csv = Annotated[bool, Option("--csv", help="Print CSV.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Plot to a .png, .svg or .pdf file.")]
