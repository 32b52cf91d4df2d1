"""Which column of an event or sample table holds what."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from ssaref.analysis.structure import possible_changes
from ssaref.core.errors import InputError
from ssaref.core.model import Model
from ssaref.formats.tables.layout import HEAD_LINES
from ssaref.formats.tables.names import (
    ROLES,
    Match,
    RunNumber,
    Unit,
    Vocabulary,
    bare,
    lone_run_number,
    role_of,
    run_numbers,
)
from ssaref.formats.tables.observations import Observation, observe

TIME = -1  # stands for the time among the quantities
# pandas and R add one of these, and a number, to a name that a table repeats.
_REPEAT_MARKS = (".", "...")
_FEWEST_UNMARKED_RUNS = 5  # Beside X, the columns X2 and X3 need not be runs.
_MOST_COMPARED = 50
_ROW_INDEX = ("", "Unnamed: 0", "...1")  # as the name of the first column


class RunColumns(NamedTuple):
    """The columns that a run's rows are in."""

    time: int | None
    counts: tuple[int, ...]  # one for each quantity that is given


@dataclass(frozen=True)
class ColumnPositions:
    """The position of each column in a row, or None for an optional column that is absent."""

    observation: Observation
    units: tuple[Unit, ...]  # of the quantities that are given
    runs: tuple[RunColumns, ...]  # one, unless the table is wide, with columns for each run
    run: int | None
    channel: int | None
    status: int | None
    unread: tuple[str, ...]

    @property
    def used(self) -> list[int]:
        every = [self.run, self.channel, self.status]
        every += [column for run in self.runs for column in (run.time, *run.counts)]
        return [column for column in dict.fromkeys(every) if column is not None]


class _Column(NamedTuple):
    position: int
    match: Match
    number: RunNumber | None = None


@dataclass
class _Reading:
    """A header under one vocabulary: the columns of each quantity, and those of the other roles."""

    quantities: dict[int, list[_Column]] = field(default_factory=lambda: defaultdict(list))
    roles: dict[str, int] = field(default_factory=dict)


class ColumnFinder:
    """Reads headers against a model. Thousands of files often have the same one."""

    def __init__(self, model: Model, for_events: bool, has_times: bool = False) -> None:
        self._model, self._for_events, self._has_times = model, for_events, has_times
        self._vocabularies = [Vocabulary(model, by_label=False)]
        if any(species.label for species in model.species):
            self._vocabularies.append(Vocabulary(model, by_label=True))
        channels = possible_changes(model).channels
        self._changed = {index for channel in channels for index, _ in channel.change}
        self.lacking = lru_cache(HEAD_LINES)(self._lacking)
        self.find = lru_cache(self._find)
        self._observe = lru_cache(lambda offered: observe(model, offered, for_events))

    def _lacking(self, names: tuple[str, ...]) -> list[str]:
        """The required columns that a header does not have."""
        quantities, absent = self._reading(names).quantities.keys(), []
        if TIME not in quantities and not self._has_times:
            absent.append("the time" if self._for_events else "the time (or give --times)")
        if not quantities - {TIME}:
            absent.append(f"a species such as {self._model.names[min(self._changed, default=0)]}")
        return absent

    def _find(self, names: tuple[str, ...]) -> ColumnPositions:
        """The columns that a header names."""
        if absent := self.lacking(names):
            raise InputError(f"there is no column for {', or for '.join(absent)}")
        reading = self._reading(names)
        may_be_wide = not self._for_events and "run" not in reading.roles
        found = reading.quantities.items()
        columns = {quantity: _of_runs(each, names, may_be_wide) for quantity, each in found}
        times = columns.pop(TIME, [])
        if times and self._has_times:
            raise InputError(f"the times were given, but there is a column {names[times[0][0]]!r}")
        observation = self._observe(frozenset(columns))
        given = [columns[quantity] for quantity in observation.quantities]
        if not given:
            other = "a sum of species" if self._for_events else "a variable that depends on the run"
            raise InputError(f"there is no column for a species, or for {other}")
        _require_same_runs(given, times, names, may_be_wide)

        if not self._for_events:
            reading.roles.pop("channel", None)
        used = {*reading.roles.values(), *(c.position for each in (times, *given) for c in each)}
        used_names = {names[position] for position in used}
        others = [(at, name) for at, name in enumerate(names) if at not in used]
        for name in used_names.intersection(name for _, name in others):
            raise InputError(f"there is more than one column {name!r}")
        unread = [name or f"#{at + 1}" for at, name in others if at or name not in _ROW_INDEX]
        known = {names[column.position] for each in columns.values() for column in each}
        self._refuse_misspelt([name for name in unread if name not in known], observation)
        runs = (
            RunColumns(times[n % len(times)][0] if times else None, tuple(c[0] for c in counts))
            for n, counts in enumerate(zip(*given, strict=True))
        )
        run, channel, status = map(reading.roles.get, ("run", "channel", "status"))
        units = tuple(each[0].match.unit for each in given)
        return ColumnPositions(observation, units, tuple(runs), run, channel, status, tuple(unread))

    def _reading(self, names: tuple[str, ...]) -> _Reading:
        """A header has ids or labels, whichever explain more of it. One may be another's id."""
        readings = [self._read(names, vocabulary) for vocabulary in self._vocabularies]
        if "Time" in names:  # as COPASI writes it, which prefers labels
            readings.reverse()
        reading = max(readings, key=lambda each: len(each.quantities) + len(each.roles))
        taken = {*reading.roles.values(), *(c.position for c in reading.quantities.get(TIME, []))}
        free = {position: name for position, name in enumerate(names) if position not in taken}
        count, has_species = len(self._model.species), bool(reading.quantities.keys() - {TIME})

        # BioNetGen numbers the species in the model's order.
        numbering = [name.removeprefix("S") for name in free.values()]
        is_numbered = len(free) == count and numbering == [str(n + 1) for n in range(count)]
        if is_numbered and len(reading.quantities.keys() - {TIME}) < count:
            for index, position in enumerate(free):
                reading.quantities[index] = [_Column(position, Match(index))]
        elif not has_species and len(self._changed) == 1:  # Columns named for runs can only be it.
            (index,) = self._changed
            for position, name in free.items():
                if (run := lone_run_number(name)) is not None:
                    number = RunNumber("", " ", run)
                    reading.quantities[index].append(_Column(position, Match(index), number))
        return reading

    def _read(self, names: tuple[str, ...], vocabulary: Vocabulary) -> _Reading:
        reading, aliases = _Reading(), defaultdict(list)
        for position, name in enumerate(names):
            match, role = vocabulary.match(name), role_of(name)
            is_exact = match is not None and not match.distance
            if role and match and is_exact and match.quantity < len(self._model.species):
                # The name is the species', unless it is there twice. The order is then run, time,
                # channel, species, status.
                others = names[:position] if role == "status" else names[position + 1 :]
                role = role if name in others else None
            if role:
                aliases[bare(name)].append(position)
            elif column := (not is_exact and _numbered(position, name, vocabulary)):
                reading.quantities[column.match.quantity].append(column)
            elif match:
                reading.quantities[match.quantity].append(_Column(position, match))
        for role, spellings in ROLES.items():
            if positions := next((aliases[each] for each in spellings if each in aliases), None):
                if role == "time":
                    reading.quantities[TIME] += [_Column(at, Match(TIME)) for at in positions]
                else:
                    reading.roles[role] = positions[0]
        return reading

    def _refuse_misspelt(self, unread: list[str], observation: Observation) -> None:
        """A column is not left out if it looks as if it was meant for a species that has none."""
        hidden = {
            spelling.casefold(): species.name
            for index, species in enumerate(self._model.species)
            if index not in observation.observed
            for spelling in filter(None, (species.name, species.label))
        }
        for name in unread[:_MOST_COMPARED] if hidden else ():
            words = [word for word in re.split(r"[\W_]+", name.casefold()) if word in hidden]
            for close in words or get_close_matches(name.casefold(), hidden, 1, 0.8):
                raise InputError(
                    f"the column {name!r} may be meant for {hidden[close]}, which has none; "
                    "rename it, or leave it out with --columns"
                )


def _require_same_runs(
    given: list[list[_Column]], times: list[_Column], names: Sequence[str], may_be_wide: bool
) -> None:
    first, *others = given
    for columns in (*given, times):
        if len(columns) > 1 and (not may_be_wide or len(first) == 1):
            both = " and ".join(repr(names[column.position]) for column in columns[:2])
            advice = "only samples without a run column can have columns for each run"
            raise InputError(f"the columns {both} seem to hold the same thing; {advice}")
    for columns in [*others, *[times] * (len(times) > 1)]:
        if _run_keys(columns) != _run_keys(first):
            both = " and ".join(repr(names[each[-1].position]) for each in (first, columns))
            problem = f"the columns like {both} are not for the same runs"
            raise InputError(f"{problem}; rename them, or name them with --columns")


def _numbered(position: int, name: str, vocabulary: Vocabulary) -> _Column | None:
    """The column, if its name is that of a quantity or of the time, with a run's number."""
    for number in run_numbers(name):
        match = vocabulary.match(number.base)
        if role_of(number.base) == "time" and (match is None or match.distance):
            match = Match(TIME)
        if match:
            return _Column(position, match, number)
    return None


def _of_runs(columns: list[_Column], names: Sequence[str], may_be_wide: bool) -> list[_Column]:
    """Of the columns whose names fit a quantity, those that hold it: one for each run."""
    nearest = min(column.match.distance for column in columns)
    columns = [column for column in columns if column.match.distance == nearest]
    plain = [column for column in columns if column.number is None]
    plain = [column for column in plain if names[column.position] == names[plain[0].position]]
    numbered = sorted((c.number.run, c.number.mark, c) for c in columns if c.number)
    if plain and not any(mark in _REPEAT_MARKS for _, mark, _ in numbered):
        marked = sum(bool(mark) for _, mark, _ in numbered)
        if not may_be_wide or (marked < 2 and len(numbered) < _FEWEST_UNMARKED_RUNS):
            return plain
    return plain + [column for _, _, column in numbered]


def _run_keys(columns: list[_Column]) -> list[int | None]:
    """What tells the runs apart. The number of a repeat may be only its column's position."""
    numbers = (column.number for column in columns)
    return [each.run if each and each.mark not in _REPEAT_MARKS else None for each in numbers]
