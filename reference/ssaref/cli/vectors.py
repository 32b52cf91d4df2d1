"""`ssaref vectors`: edge-case draws with their expected paths."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ssaref.cli.options import Json, Set, settings
from ssaref.report.text import printable, table


def vectors(
    model: Annotated[
        str | None,
        Argument(metavar="[MODEL]", help="Make vectors for this model, not the published ones."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The folder to write. Without it, they are listed.")
    ] = None,
    changes: Set = None,
    as_json: Json = False,
) -> None:
    """Write edge-case draws with their expected paths, for tests in any language."""
    from ssaref.conformance.cases.replay import vector_files

    result = vector_files.vectors(model, out, set=settings(changes))
    if as_json:
        print(vector_files.json_text(result), end="")
        return
    if out is None:
        rows = [(v.id, v.clause, "yes" if v.decisive else "no", v.title) for v in result.vectors]
        print(table(("id", "clause", "decisive", "case"), rows, align="<<<<"))
    decisive = sum(vector.decisive for vector in result.vectors)
    place = "--out DIR writes them" if out is None else f"see {out / vector_files.INDEX}"
    print(printable(f"{len(result.vectors)} vectors, {decisive} decisive in binary64; {place}"))
