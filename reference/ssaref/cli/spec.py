"""`ssaref spec`: a clause, with its code, tests and proofs."""

import json as json_module
from dataclasses import asdict
from textwrap import indent
from typing import Annotated

from typer import Argument

from ssaref import specification
from ssaref.cli import options
from ssaref.report.text import table


def spec(
    clause: Annotated[
        str | None, Argument(metavar="[CLAUSE]", help="An id like STEP-3, or a family like STEP.")
    ] = None,
    json: options.Json = False,
) -> None:
    """List the specification's clauses, or show one with its code, tests and proofs."""
    clauses = specification.spec(clause)
    if json:
        print(json_module.dumps({"clauses": [asdict(entry) for entry in clauses]}, indent=1))
    elif clause is None:
        print(table(("clause", "title", *clauses[0].citations()), map(_row, clauses), "<<"))
    else:
        print("\n\n".join(map(_in_full, clauses)))


def _title(clause: specification.Clause) -> str:
    return clause.title if clause.requirement else f"{clause.title} (note)"


def _row(clause: specification.Clause) -> list[str]:
    counts = map(len, clause.citations().values())
    return [clause.id, _title(clause), *map(str, counts)]


def _in_full(clause: specification.Clause) -> str:
    parts = [f"{clause.id} {_title(clause)}, in {clause.file}", clause.text]
    for kind, places in clause.citations().items():
        parts.append(f"{kind.capitalize()}:\n" + indent("\n".join(places) or "none", "  "))
    return "\n\n".join(parts)
