"""Columns that may hold concentrations, in a compartment whose size is not 1.

A name seldom settles it: COPASI heads counts and concentrations alike. So each such column is read
both ways, and the reading that gives possible counts is kept.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ssaref.array_types import Flags, Floats
from ssaref.core.errors import InputError
from ssaref.core.model import Species
from ssaref.formats.tables.names import Unit
from ssaref.formats.tables.observations import Observation
from ssaref.formats.tables.printed_times import rounding_errors
from ssaref.formats.tables.rows import Rows

# The most that a number moves, as a share of itself, when C prints it with its default six digits.
_SIX_DIGITS = 5.1e-6
_IN_FULL = 1e-13
FEWEST_ROUND_COUNTS = 6  # So many different round counts are no accident.


@dataclass
class _Fit:
    """How well one reading of a column agrees with the model."""

    has_start: bool = False
    agrees_at_start: bool = False
    impossible: int = 0

    def add(self, counts: Floats, is_possible: Flags, times: Floats, initial: int) -> None:
        self.has_start |= bool((times == 0).any())
        self.agrees_at_start |= bool((counts[times == 0] == initial).any())
        self.impossible += int(np.count_nonzero(~is_possible))

    @property
    def misfit(self) -> tuple[bool, int]:
        return self.has_start and not self.agrees_at_start, self.impossible


@dataclass
class _Column:
    species: Species
    spacing: int
    unit: Unit  # as its name says
    as_counts: _Fit = field(default_factory=_Fit)
    as_concentrations: _Fit = field(default_factory=_Fit)
    blurred: str = ""  # says where a concentration has too few digits to give its count

    def nearest(self, counts: Floats) -> Floats:
        """The nearest counts that the channels can reach."""
        initial = float(self.species.initial)
        if not self.spacing:
            return np.full(len(counts), initial)
        return np.asarray(initial + self.spacing * np.rint((counts - initial) / self.spacing))

    def converted(self, values: Floats) -> tuple[Floats, Flags]:
        """The counts behind concentrations, and which of them were lost in printing."""
        size = float(self.species.size or 1)
        counts = values * size
        errors = size * rounding_errors(values, np.zeros(len(values), np.int64))
        nearest = self.nearest(counts)
        distance, scale = np.abs(counts - nearest), np.abs(counts)
        is_coarse = (errors > 0.505 * self.spacing) & (values != 0) & (self.spacing > 0)
        # A number may be short only because its zeros were dropped, so it gets no wide margin.
        is_short = is_coarse | (values == np.rint(values))
        is_near = distance <= np.where(is_short, np.minimum(errors, _SIX_DIGITS * scale), errors)
        is_near |= distance <= _IN_FULL * scale

        is_sure = (distance <= _IN_FULL * scale) | (is_near & (_SIX_DIGITS * scale < 0.5))
        if len(np.unique(values[is_coarse])) >= FEWEST_ROUND_COUNTS:
            is_sure[:] = False
        is_whole = np.abs(counts - np.rint(counts)) <= _SIX_DIGITS * scale
        others = np.where(is_whole, np.rint(counts), counts)
        return np.where(is_near, nearest, others), is_coarse & ~is_sure

    @property
    def evident_unit(self) -> Unit:
        if self.as_counts.misfit == self.as_concentrations.misfit:
            return ""
        return "count" if self.as_counts.misfit < self.as_concentrations.misfit else "concentration"


class Concentrations:
    """Finds which of a table's columns hold concentrations, and turns those into counts."""

    def __init__(
        self,
        observation: Observation,
        units: Sequence[Unit],
        batches: Iterable[Rows],
        place: Callable[[Rows, int], str],
    ) -> None:
        described = zip(observation.species, observation.spacings, units, strict=False)
        columns = {
            index: _Column(species, spacing, unit)
            for index, (species, spacing, unit) in enumerate(described)
            if species.size != 1 and unit != "count"
        }
        for rows in batches if columns else ():
            for index, column in columns.items():
                with np.errstate(all="ignore"):  # A cell may be infinite.
                    _try_both(column, rows, rows.state[:, index], place)
        evident = {column.evident_unit for column in columns.values() if not column.unit} - {""}
        usual = evident.pop() if len(evident) == 1 else ""
        self.columns = {
            index: column
            for index, column in columns.items()
            if _unit(column, usual) == "concentration"
        }
        for column in self.columns.values():
            if column.blurred:
                raise InputError(column.blurred)

    def convert(self, rows: Rows) -> None:
        for index, column in self.columns.items():
            with np.errstate(all="ignore"):
                rows.state[:, index] = column.converted(rows.state[:, index])[0]


def _try_both(
    column: _Column, rows: Rows, values: Floats, place: Callable[[Rows, int], str]
) -> None:
    name, initial = column.species.name, column.species.initial
    if column.species.size is None:
        for row in np.flatnonzero((values != np.rint(values)) | bool(column.unit))[:1].tolist():
            problem = f"{name} seems to be a concentration, in a compartment whose size varies"
            raise InputError(f"{place(rows, row)}: {problem}; write its count")
        return
    column.as_counts.add(values, values == column.nearest(values), rows.time, initial)
    counts, is_lost = column.converted(values)
    # A count that was lost is no evidence against concentrations, unless it looks like a count.
    is_possible = np.where(is_lost, values != np.rint(values), counts == column.nearest(counts))
    starts = np.where(is_lost & np.isclose(counts, initial, _SIX_DIGITS, 0), initial, counts)
    column.as_concentrations.add(starts, is_possible, rows.time, initial)
    if is_lost.any() and not column.blurred:
        row = int(is_lost.argmax())
        problem = f"the concentration of {name}, {values[row]:.15g}, has too few digits"
        column.blurred = f"{place(rows, row)}: {problem} to give its count; write more, or counts"


def _unit(column: _Column, usual: Unit) -> Unit:
    """Go by the column's values, or else by its name, or else by the other columns."""
    if column.species.size is None:
        return "count"
    if unit := column.evident_unit or column.unit or usual:
        return unit
    # Both readings may fit, as 0, 2, 4 does at a size of 1/2. Only the one with the smaller counts
    # explains why all the others are never seen.
    return "concentration" if column.species.size < 1 and not any(column.as_counts.misfit) else ""
