"""The clauses with their citations: what is wrong with them, and the files made from them."""

import hashlib
import json
import re
from collections import Counter
from dataclasses import asdict

from ssaref.specification import Clause
from tests.traceability.citations import ID, find_citations

MATRIX = "spec/MATRIX.md"
INDEX = "reference/ssaref/specification/index.json"
CONFIRMED = "spec/confirmed.json"
HOMES = "spec/README.md"
COMMAND = "python -m tests.traceability"
PACKAGE = "reference/ssaref/"

_CLAUSE = re.compile(rf"^### ({ID}) (.+?)( \(note\))?\n((?s:.*?))(?=^#{{1,3}} |\Z)", re.MULTILINE)
# A row of the table in HOMES: families or ids, and the file or folder that must implement them.
_HOME = re.compile(r"^\| ([A-Z][A-Z\d, -]*) \| `(\S+)` \|$", re.MULTILINE)
_FIRST_FILES = ["direct-method.md", "random-sequential.md", "exactness.md"]


class Matrix:
    """The state of one checkout. Give `citations` to judge those in place of its own."""

    def __init__(self, root, citations=None):
        self.root = root
        found = set(find_citations(root) if citations is None else citations)
        self.citations = sorted(found, key=lambda citation: (citation.place, citation))
        others = sorted({path.name for path in root.glob("spec/*.md")} - {*_FIRST_FILES})
        files = [f"spec/{name}" for name in _FIRST_FILES + others]
        self.texts = {file: self._read(file) for file in files if file != MATRIX}
        self.homes = {
            name: PACKAGE + home
            for names, home in _HOME.findall(self._read(HOMES))
            for name in names.split(", ")
        }
        self.clauses = [
            self._clause(clause, title, text.strip(), not note, file)
            for file, whole in self.texts.items()
            for clause, title, note, text in _CLAUSE.findall(whole)
        ]
        self.confirmed = json.loads(self._read(CONFIRMED) or "{}")

    def _read(self, file):
        path = self.root / file
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def _clause(self, clause, title, text, requirement, file):
        cited = [citation for citation in self.citations if citation.clause == clause]

        def places(*kinds):
            return list(dict.fromkeys(place for _, kind, place in cited if kind in kinds))

        home = self.homes.get(clause, self.homes.get(clause.rpartition("-")[0]))
        return Clause(
            *(clause, title, text, requirement, file),
            code=places("implements", "checks"),
            tests=places("tests"),
            proofs=places("proofs"),
            implemented_by=places("implements"),
            checked_by=places("checks"),
            home=home if requirement else None,
        )

    def problems(self):
        """What regenerating the files cannot put right."""
        ids = Counter(clause.id for clause in self.clauses)
        for file, text in self.texts.items():
            for heading in re.findall(r"^### .*\n?", text, re.MULTILINE):
                if not _CLAUSE.match(heading):
                    yield f"{file}: {heading.strip()!r} is not a heading like '### STEP-3 Wait'"
        yield from (f"{clause} is defined twice" for clause, count in ids.items() if count > 1)
        for clause, kind, place in self.citations:
            if kind == "malformed":
                yield f"{place} has {clause!r}; write [implements STEP-3] or [checks STEP-3]"
            elif clause not in ids:
                yield f"{place} cites the unknown clause {clause}"
        for clause in sorted(self.confirmed.keys() - ids.keys()):
            yield f"{clause} has gone, but an id is permanent; keep it as a note"
        for clause in self.clauses:
            if clause.requirement:
                yield from _unmet(clause)
            if self.confirmed.get(clause.id) != _fingerprint(clause):
                state = "has been reworded" if clause.id in self.confirmed else "is not confirmed"
                yield (
                    f"{clause.id} {state}; check what cites it, "
                    f"then run `{COMMAND} --confirm {clause.id}`"
                )

    def confirm(self, wanted):
        """Record that a clause's citations have been checked against its present words."""
        fingerprints = {clause.id: _fingerprint(clause) for clause in self.clauses}
        self.confirmed[wanted] = fingerprints[wanted]
        in_order = {id: self.confirmed[id] for id in fingerprints if id in self.confirmed}
        self._write(CONFIRMED, _json(in_order | self.confirmed))

    def stale_files(self):
        return [file for file, text in self._generated().items() if self._read(file) != text]

    def write(self):
        for file, text in self._generated().items():
            self._write(file, text)

    def _write(self, file, text):
        (self.root / file).write_text(text, encoding="utf-8", newline="\n")

    def _generated(self):
        index = {"clauses": [asdict(clause) for clause in self.clauses]}
        return {MATRIX: self._markdown(), INDEX: _json(index)}

    def _markdown(self):
        lines = [
            "# Traceability matrix\n",
            f"Each clause's code, tests and proofs. Generated by `{COMMAND}`; do not edit.\n",
            "| Clause | Implemented by | Checked by | Tests | Proofs |",
            "|---|---|---|---|---|",
        ]
        for clause in self.clauses:
            name = f"[{clause.id}]({clause.file.removeprefix('spec/')}) {clause.title}"
            cells = map(_links, clause.citations().values())
            lines.append(
                f"| {name}{'' if clause.requirement else ' (note)'} | {' | '.join(cells)} |"
            )
        return "\n".join(lines) + "\n"


def _unmet(requirement):
    if requirement.home is None:
        yield f"{requirement.id} has no row in the table of implementations in {HOMES}"
    elif not any(place.startswith(requirement.home) for place in requirement.implemented_by):
        yield f"{requirement.id} is not implemented in {requirement.home}"
    if not requirement.tests:
        yield f"{requirement.id} has no test"


def _fingerprint(clause):
    """Of the words alone, so that wrapping a paragraph again changes nothing."""
    words = f"{clause.title} {clause.requirement} {clause.text}".split()
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:16]


def _json(value):
    return json.dumps(value, indent=1, ensure_ascii=False) + "\n"


def _links(places):
    links = []
    for place in places:
        file, _, symbol = place.partition("::")
        label = file.partition("/")[2].removeprefix("ssaref/")
        links.append(f"[{label}](../{file})" + (f" `{symbol}`" if symbol else ""))
    return "<br>".join(links)
