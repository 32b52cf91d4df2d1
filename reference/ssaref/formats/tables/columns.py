"""Which column of an event or sample table holds what."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ssaref.core.errors import InputError

# The names that a column may have for each role, best first, in the form that `_bare` gives.
ROLES = {
    "time": ("time", "t", "times", "timepoint", "simtime", "modeltime", "eventtime"),
    "run": (
        *("run", "runid", "runnumber", "runindex", "trajectory", "trajectoryid", "traj"),
        *("replicate", "replica", "rep", "realization", "realisation", "simulation", "sim"),
    ),
    "channel": ("channel", "firedreaction", "reaction", "rxn"),
    "status": ("status",),
}
_UNIT = re.compile(r"(?<=\S)\s*(?:\(.*\)|\[.*\])$")
# [X] is RoadRunner's and COPASI's, X.ParticleNumber is COPASI's, and X.X. is R's reading of [X].
_DECORATED = re.compile(r"\[(.+)\](?:_\d+)?|(.+)\.ParticleNumber|X\.(.+)\.")


@dataclass(frozen=True)
class ColumnPositions:
    """The position of each column in a row, or None for an optional column that is absent."""

    time: int
    run: int | None
    channel: int | None
    status: int | None
    species: tuple[int, ...]  # in the model's order

    @property
    def used(self) -> list[int]:
        roles = (self.time, self.run, self.channel, self.status)
        return [*(column for column in roles if column is not None), *self.species]


def lacking(species: Sequence[str], names: Sequence[str]) -> list[str]:
    """The required columns that a header does not have."""
    roles, counts = _assign(species, names)
    return ["time"] * ("time" not in roles) + [name for name in species if name not in counts]


def find_columns(species: Sequence[str], names: Sequence[str]) -> ColumnPositions:
    """The columns that a header names. Those that are not needed are ignored."""
    if absent := lacking(species, names):
        raise InputError(f"there is no column for {', '.join(absent)}")
    roles, counts = _assign(species, names)
    taken = {*roles.values(), *counts.values()}
    used_names = {names[column] for column in taken}
    for column, name in enumerate(names):
        if column not in taken and name in used_names:
            raise InputError(f"there is more than one column {name!r}")
    run, channel, status = map(roles.get, ("run", "channel", "status"))
    return ColumnPositions(
        roles["time"], run, channel, status, tuple(counts[name] for name in species)
    )


def _assign(species: Sequence[str], names: Sequence[str]) -> tuple[dict[str, int], dict[str, int]]:
    """The column of each role and each species that has one.

    A column with a species' exact name belongs to that species. If a role has that name too, and
    there are two such columns, they are taken in the order run, time, channel, species, status.
    """
    free = dict(enumerate(names))
    counts: dict[str, int] = {}
    for name, columns in _grouped(free, str).items():
        if name in species:
            counts[name] = columns[0 if name == "status" else -1]
            del free[counts[name]]

    roles, bare = {}, _grouped(free, _bare)
    for role, aliases in ROLES.items():
        if found := next((bare[alias] for alias in aliases if alias in bare), None):
            roles[role] = found[0]
            del free[found[0]]

    for spelling in (_undecorated, lambda name: _undecorated(name).casefold()):
        offered = _grouped(free, spelling)
        wanted = {index: name for index, name in enumerate(species) if name not in counts}
        for name, indices in _grouped(wanted, spelling).items():
            if len(indices) == len(offered.get(name, [])) == 1:
                counts[species[indices[0]]] = offered[name][0]
                del free[offered[name][0]]
    return roles, counts


def _grouped(names: dict[int, str], spelling: Callable[[str], str]) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for index, name in names.items():
        groups.setdefault(spelling(name), []).append(index)
    return groups


def _bare(name: str) -> str:
    """`Time (s)` is time, and `Run_ID` is runid."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", name)).casefold()


def _undecorated(name: str) -> str:
    match = _DECORATED.fullmatch(name)
    return _UNIT.sub("", name) if match is None else match[match.lastindex or 0]
