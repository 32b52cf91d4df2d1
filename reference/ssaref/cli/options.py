"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelFile = Annotated[
    str, Argument(metavar="MODEL", help="A TOML or SBML file, or example:NAME.", show_default=False)
]
Horizon = Annotated[
    str, Option("--horizon", metavar="T", help="The end time: an exact decimal or fraction.")
]
Points = Annotated[
    int, Option("--points", metavar="K", help="How many equally spaced times, 0 and T included.")
]
Budget = Annotated[
    int | None,
    Option("--budget", metavar="B", help="The most events in a path. Default: no limit."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Csv = Annotated[bool, Option("--csv", help="Print CSV.")]
Plot = Annotated[
    Path | None, Option("--plot", metavar="FILE", help="Also plot to a .png, .svg or .pdf file.")
]
