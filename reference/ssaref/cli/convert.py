"""`ssaref convert`: a model that was written for ODEs, as a stochastic one."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ssaref.cli.options import Json, ModelFile, Set, settings


def convert(
    model: ModelFile,
    out: Annotated[Path, Option(metavar="FILE", help="The file to write: .xml or .toml.")],
    scale: Annotated[
        str | None,
        Option(
            metavar="N",
            help="Molecules for each unit of amount. Default: by the units, or else chosen.",
        ),
    ] = None,
    changes: Set = None,
    as_json: Json = False,
) -> None:
    """Turn a model written for ODEs into a well-posed stochastic one, and list every change."""
    from ssaref import conversion
    from ssaref.report.conversion_text import conversion_json, conversion_text

    result = conversion.convert(model, out, scale=scale, set=settings(changes))
    print((conversion_json if as_json else conversion_text)(result))
