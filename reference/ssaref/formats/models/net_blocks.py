"""The blocks of a BioNetGen `.net` file, as numbered lines without comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ssaref.core.errors import InputError, located
from ssaref.formats.wording import unknown

_READ = ("parameters", "functions", "species", "reactions", "groups")
# The network was generated from these, so it already holds all that they say.
_SKIPPED = (
    *("compartments", "molecule types", "observables", "energy patterns", "reaction rules"),
    *("population types", "population maps", "reactions text"),
)
# Between blocks, any text is skipped but a row that has lost its block, or a change to the model.
_STRAY = re.compile(r"[0-9]+\s|(?:set|add)(?:Concentration|Parameter|Volume)\s*\(")


class Line(NamedTuple):
    number: int
    text: str
    comment: str


def read_blocks(text: str) -> dict[str, list[Line]]:
    """The lines of each block that holds a part of the network."""
    blocks: dict[str, list[Line]] = {}
    current = ""
    for line in _lines(text):
        if current and line.text[0].isdigit():  # The usual case, which needs no more tests.
            blocks[current].append(line)
        else:
            with located(f"line {line.number}"):
                current = _follow(line, current, blocks)
    if current:
        raise InputError(f"ends inside the block {current!r}, so it may have been cut short")
    if "reaction rules" in blocks and "reactions" not in blocks:
        raise InputError(
            "has rules and no reactions; give the .net file that BioNetGen's generate_network "
            "makes from it"
        )
    return {title: blocks.get(title, []) for title in _READ}


def _follow(line: Line, current: str, blocks: dict[str, list[Line]]) -> str:
    """Take in a line, and return the block that is open after it."""
    keyword, *words = line.text.lower().split()
    title = " ".join(words).replace("_", " ").replace("seed species", "species")
    if keyword not in ("begin", "end"):
        if current:
            blocks[current].append(line)
        elif _STRAY.match(line.text):
            raise InputError(f"{line.text!r:.60} is outside every block, and is not supported")
        return current
    if current and (keyword, title) != ("end", current):
        raise InputError(f"expected 'end {current}', but found {line.text!r:.60}")
    if current or title == "model":
        return ""
    if keyword == "end":
        raise InputError(f"{line.text!r:.60} has no 'begin'")
    if title not in _READ + _SKIPPED:
        raise unknown("block", title, _READ + _SKIPPED)
    if title in blocks:
        raise InputError(f"the block {title!r} is given twice")
    blocks[title] = []
    return title


def _lines(text: str) -> Iterator[Line]:
    """The lines that are not blank. One that ends with a backslash goes on in the next."""
    earlier: list[str] = []
    for number, whole in enumerate([*text.split("\n"), ""], start=1):
        content, _, comment = whole.partition("#")
        content = content.rstrip()
        if content.endswith("\\"):
            earlier.append(content[:-1])
            continue
        if content := ("".join(earlier) + content).strip():
            yield Line(number - len(earlier), content, comment)
        earlier.clear()
