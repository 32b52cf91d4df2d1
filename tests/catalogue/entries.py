"""An entry of the catalogue."""

from dataclasses import dataclass

from ssaref.conformance.symptoms import Cause
from tests.catalogue.interpreted import Direct
from tests.catalogue.simulator import MODES, Design

STATISTICAL = ("samples", "events")
LOGS = ("events", "replay")
SAMPLES = ("samples",)
REPLAY = ("replay",)


@dataclass(frozen=True)
class Entry:
    name: str
    description: str
    design: Design | Direct  # Its `build` gives a simulator, with a method for each mode.
    modes: tuple[str, ...]  # whose output the fault changes, or in which the design is correct
    clauses: tuple[str, ...]  # that the fault breaks, or on which the design follows a convention
    cause: Cause | None = None  # If given, the first fault that replay finds must have this cause.


def entry(name, description, clauses="", *quirk, modes=MODES, cause=None, **design):
    """A variant of the compiled simulator. The other arguments are the fields of a Design."""
    return Entry(name, description, Design(*quirk, **design), modes, tuple(clauses.split()), cause)


def by_name(*entries):
    named = {each.name: each for each in entries}
    assert len(named) == len(entries), "two entries share a name"
    return named
