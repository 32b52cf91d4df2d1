"""An entry of the catalogue."""

from dataclasses import dataclass

from tests.catalogue.simulator import MODES, Design

STATISTICAL = ("samples", "events")
LOGS = ("events", "replay")
SAMPLES = ("samples",)
REPLAY = ("replay",)


@dataclass(frozen=True)
class Entry:
    name: str
    description: str
    design: Design
    modes: tuple[str, ...]  # whose output the fault changes, or in which the design is correct
    clauses: tuple[str, ...]  # that the fault breaks


def entry(name, description, clauses="", *quirk, modes=MODES, **design):
    """`quirk` is a Quirk and perhaps its amount. `design` has other fields of a Design."""
    return Entry(name, description, Design(*quirk, **design), modes, tuple(clauses.split()))


def by_name(*entries):
    named = {each.name: each for each in entries}
    assert len(named) == len(entries), "two entries share a name"
    return named
