"""The specification's clauses, each with the code, tests and proofs that cite it.

They come from index.json, which is generated from the repository so that a wheel has them too.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from ssaref.core.errors import InputError

INDEX = Path(__file__).with_name("index.json")


@dataclass(frozen=True)
class Clause:
    """One clause. Each place that cites it is a file, then `::` and a symbol if there is one."""

    id: str
    title: str
    text: str
    requirement: bool
    file: str
    code: list[str]  # `implemented_by` and `checked_by` together.
    tests: list[str]
    proofs: list[str]
    implemented_by: list[str]
    checked_by: list[str]  # Code that judges a simulator or a model against the clause.
    home: str | None  # The file or folder that must implement it. A note has none.

    def citations(self) -> dict[str, list[str]]:
        """The places that cite the clause, under a heading for each kind."""
        code = {"implemented by": self.implemented_by, "checked by": self.checked_by}
        return code | {"tests": self.tests, "proofs": self.proofs}


def spec(clause: str | None = None) -> list[Clause]:
    """Every clause, or the one with an id like "STEP-3", or a family like "STEP"."""
    entries = json.loads(INDEX.read_text(encoding="utf-8"))["clauses"]
    clauses = [Clause(**entry) for entry in entries]
    if clause is None:
        return clauses
    wanted = re.sub(r"(?<=[A-Z])[\W_]*(?=\d)", "-", clause.strip("[] ").upper())
    found = [entry for entry in clauses if wanted in (entry.id, entry.id.rpartition("-")[0])]
    if not found:
        word = re.compile(rf"\b{re.escape(clause)}", re.IGNORECASE)
        near = [f"{entry.id} ({entry.title})" for entry in clauses if word.search(entry.title)]
        advice = f"see {', '.join(near)}" if clause and near else "`ssaref spec` lists them all"
        raise InputError(f"unknown clause {clause!r}; {advice}")
    return found
