"""Turning the cells of an event or sample table into numbers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssaref.array_types import Flags, Floats
from ssaref.core.errors import InputError
from ssaref.formats.tables.concentrations import FEWEST_ROUND_COUNTS
from ssaref.formats.tables.observations import Observation
from ssaref.formats.tables.printed_times import rounding_errors
from ssaref.formats.tables.rows import Rows
from ssaref.formats.tables.text_reader import Chunk, as_numpy

NO_LABEL = -(2.0**52)  # for a table without a run column
UNKNOWN_CHANNEL = -np.inf  # a word that names no channel
FIRST_TEXT_LABEL = 2.0**52  # A run label that is not a whole number gets a number from here up.

_MISSING = ("", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", "-")
_CUT_SHORT = ("budget-exhausted", "interrupted", "error")
_THOUSANDS = re.compile(r"[-+]?\d{1,3}[\s,.']\d{3}\b")
_GROUPED = r'^[ \t"]*[-+]?[1-9]\d{0,2}[%s]\d{3}[ \t"]*$'


class LostDigitsError(InputError):
    """A count was printed with too few digits to be known."""


class CellReader:
    """Turns chunks into rows. It remembers the run labels that are text."""

    def __init__(
        self, observation: Observation, names: Sequence[str], unit: str, for_events: bool
    ) -> None:
        self._observation, self._for_events = observation, for_events
        self._names, self._unit = names, unit
        self._text_labels: dict[str, float] = {}
        # The refusal that is due for a column, unless it turns out to hold concentrations.
        self.lost_digits: dict[int, InputError] = {}

    def rows(self, chunk: Chunk) -> Rows:
        """Rows whose state has just the species that are given, as they were written."""
        columns, cells = chunk.columns, chunk.cells
        ((time_column, count_columns),) = columns.runs
        rows = Rows.blank(len(chunk.line), len(count_columns))
        rows.source[:], rows.line[:] = chunk.source, chunk.line
        if columns.status is not None:
            rows.is_cut_short[:] = _by_value(cells[columns.status], _is_cut_short, numeric=False)
            if not self._for_events:
                problem = "the run stopped before its last time; leaving it out would bias the rest"
                self._refuse_any(chunk, rows.is_cut_short > 0, problem)
        if time_column is not None:
            rows.time[:] = times = self._numbers(chunk, time_column, "the time")
            self._refuse_thousands_in_times(chunk, cells[time_column], times)
        rows.label[:], rows.channel[:] = NO_LABEL, np.nan
        if chunk.counts is not None:
            rows.state[:] = chunk.counts
        for index, column in enumerate(count_columns if chunk.counts is None else ()):
            if self._observation.given[index] in self._observation.gauged:
                rows.state[:, index] = self._variable(chunk, column, index)
                continue
            counts = self._numbers(chunk, column, self._observation.species[index].name)
            rows.state[:, index] = counts = _tidied(counts)
            self._note_lost_digits(chunk, cells[column], index, counts)
            self._refuse_thousands(chunk, cells[column], time_column)
        if columns.run is not None:
            rows.label[:] = _by_value(cells[columns.run], self._label)
            self._refuse_any(chunk, np.isnan(rows.label), "the run is missing")
        if self._for_events:
            # Digits may have been cut off, which moves a time twice as far as rounding does.
            rows.error[:] = 2 * rounding_errors(times, chunk.source)
            if columns.channel is not None:
                rows.channel[:] = _by_value(cells[columns.channel], self._channel)
        return rows

    def relabelling(self) -> Callable[[Floats], Floats]:
        """Renumber text labels by name, since the order in which runs appear may not be random."""
        order = sorted(self._text_labels, key=natural_order)
        final = FIRST_TEXT_LABEL + np.argsort([self._text_labels[label] for label in order])

        def relabel(labels: Floats) -> Floats:
            labels, is_text = labels.copy(), labels >= FIRST_TEXT_LABEL
            labels[is_text] = final[(labels[is_text] - FIRST_TEXT_LABEL).astype(np.int64)]
            return labels

        return relabel

    def _numbers(self, chunk: Chunk, column: int, name: str) -> Floats:
        cells = chunk.cells[column]
        numbers = _floats(cells)
        if numbers is None:
            cells = pc.utf8_trim(cells.cast(pa.string()), ' \t"\xa0')
            tidy = pc.replace_substring(cells, ",", ".")
            numbers = _floats(tidy)
            if numbers is None:
                row = _first_bad(tidy)
                cell = cells[row].as_py() or ""
                problem = "missing" if cell.lower() in _MISSING else f"{cell[:40]!r}, not a number"
                hint = "; write it without thousands separators" * bool(_THOUSANDS.match(cell))
                raise self._refusal(chunk, row, f"{name} is {problem}{hint}")
        self._refuse_any(chunk, np.isnan(numbers), f"{name} is missing")
        return numbers

    def _variable(self, chunk: Chunk, column: int, index: int) -> Floats:
        """A variable may be undefined, which is read as infinite."""
        cells = pc.utf8_trim(chunk.cells[column].cast(pa.string()), ' \t"\xa0').fill_null("")
        is_undefined = pc.is_in(pc.utf8_lower(cells), pa.array([*_MISSING, "-nan", "undefined"]))
        defined = replace(chunk, cells={column: pc.if_else(is_undefined, "inf", cells)})
        return self._numbers(defined, column, self._observation.species[index].name)

    def _refuse_thousands(self, chunk: Chunk, cells: pa.Array, time_column: int | None) -> None:
        """The mark in a count such as 1,250 is a decimal mark only if the times use it too."""
        if time_column is None:
            if _is_text(cells) and _holds(cells, ","):
                self._refuse_grouped(chunk, cells, ",")
            return
        times = chunk.cells[time_column]
        if _is_text(cells) and _is_text(times) and (_holds(cells, ",") or _holds(times, ",")):
            for mark in ",.":
                if _holds(cells, mark) and not _holds(times, mark):
                    self._refuse_grouped(chunk, cells, mark)

    def _refuse_thousands_in_times(self, chunk: Chunk, cells: pa.Array, times: Floats) -> None:
        """After 500, the time 1,500 or 1.500 is ambiguous unless another time has decimals."""
        if not _is_text(cells) or ((times > 0) & (times < 1)).any():
            return
        for mark in ",.":
            marked = pc.match_substring(cells, mark)
            if 0 < marked.true_count < np.count_nonzero(times):
                grouped = pc.match_substring_regex(cells, _GROUPED % mark)
                # As decimals they would make the times fall, as from 500 to 1.5.
                falls = (times[1:] < times[:-1]) & (times[1:] > 0)
                if grouped.true_count == marked.true_count and falls.any():
                    self._refuse_grouped(chunk, cells, mark)

    def _refuse_grouped(self, chunk: Chunk, cells: pa.Array, mark: str) -> None:
        for row in pc.indices_nonzero(pc.match_substring_regex(cells, _GROUPED % mark)).to_pylist():
            problem = f"the {mark!r} in {cells[row].as_py()!r} may separate thousands"
            raise self._refusal(chunk, row, f"{problem}; write numbers without such separators")

    def _note_lost_digits(self, chunk: Chunk, cells: pa.Array, index: int, counts: Floats) -> None:
        """A count such as 1.23457e+06 may have been rounded, which would look like a wrong jump.

        R writes exact round numbers in that way too, but only where it is the shorter form.
        """
        species, largest = self._observation.species[index], np.abs(counts).max()
        if not (_is_text(cells) and 10 <= largest < np.inf):
            return
        digits = len(str(int(largest)))
        is_large = np.abs(counts) >= 10.0 ** (digits - 1)
        large = counts[is_large & (counts != species.initial)]
        if not len(large) or (large[:100] % 10).any() or (large % 10).any():
            return
        row = int(np.argmax(counts == large[0]))
        cell = cells[row].as_py().strip(' \t"')
        mantissa, exponent, _ = cell.lower().partition("e")
        kept = sum(map(str.isdigit, mantissa))
        is_the_start = kept > 3 and float(f"{species.initial:.{kept - 1}e}") == large[0]
        is_rounded = (
            bool(exponent)
            and kept < digits
            and (len(cell) > digits or is_the_start or len(np.unique(large)) >= FEWEST_ROUND_COUNTS)
        )
        if is_rounded and self._observation.spacings[index] % 10:
            problem = f"{species.name} is {cell!r}, which has too few digits"
            refusal = self._refusal(chunk, row, f"{problem}; write counts in full")
            self.lost_digits.setdefault(index, LostDigitsError(str(refusal)))

    def _label(self, cell: str) -> float:
        if cell.lower() in _MISSING:
            return np.nan
        if (number := _whole(cell)) is not None:
            return number
        return self._text_labels.setdefault(cell, FIRST_TEXT_LABEL + len(self._text_labels))

    def _channel(self, cell: str) -> float:
        if (number := _whole(cell)) is not None:
            return number
        names = [channel.name for channel in self._observation.model.channels]
        for spelling in (str, str.casefold):
            found = [n for n, name in enumerate(names, 1) if spelling(name) == spelling(cell)]
            if found and cell:
                return found[0] if len(found) == 1 else UNKNOWN_CHANNEL
        return np.nan if cell.lower() in _MISSING else UNKNOWN_CHANNEL

    def _refuse_any(self, chunk: Chunk, is_bad: Flags, problem: str) -> None:
        if is_bad.any():
            raise self._refusal(chunk, int(is_bad.argmax()), problem)

    def _refusal(self, chunk: Chunk, row: int, problem: str) -> InputError:
        place = f"{self._names[chunk.source[row]]}: {self._unit} {chunk.line[row]}"
        return InputError(f"{place}: {problem}")


def natural_order(name: str) -> tuple[int, str]:
    """A key that puts run9 before run10."""
    return len(name), name


def _tidied(counts: Floats) -> Floats:
    """Round a count like 2.9999999999999996, which comes of converting a concentration."""
    whole = np.rint(counts)
    if (whole == counts).all():
        return counts
    with np.errstate(invalid="ignore"):
        is_close = np.abs(counts - whole) <= 2.0**-50 * np.minimum(np.abs(whole), 2.0**30)
    return np.where(is_close, whole, counts)


def _is_text(cells: pa.Array) -> bool:
    return bool(pa.types.is_string(cells.type))


def _holds(cells: pa.Array, mark: str) -> bool:
    """Whether any cell has the mark. It searches the column's buffer, so give it no slice."""
    return mark.encode() in cells.buffers()[2].to_pybytes()


def _floats(cells: pa.Array) -> Floats | None:
    try:
        cells[:16].cast(pa.float64(), safe=False)  # Arrow is slow to give up on a long column.
        return as_numpy(cells.cast(pa.float64(), safe=False))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def _first_bad(cells: pa.Array) -> int:
    """Arrow does not say which cell is not a number, so halve the range until one is left."""
    low, high = 0, len(cells)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if _floats(cells[low:middle]) is None else (middle, high)
    return low


def _by_value(cells: pa.Array, meaning: Callable[[str], float], numeric: bool = True) -> Floats:
    """Apply `meaning` once to each distinct cell. If `numeric`, whole numbers need no call."""
    coded = pc.dictionary_encode(cells, null_encoding="encode")
    values = _floats(coded.dictionary) if numeric else None
    if values is None or not ((np.abs(values) < FIRST_TEXT_LABEL) & (values % 1 == 0)).all():
        words = ("" if word is None else str(word) for word in coded.dictionary.to_pylist())
        values = np.array([meaning(word.strip(' \t"')) for word in words], np.float64)
    meanings: Floats = values[as_numpy(coded.indices)]
    return meanings


def _whole(cell: str) -> float | None:
    if re.fullmatch(r"[-+]?\d+(?:[.,]\d*)?(?:e[-+]?\d+)?", cell, re.ASCII | re.IGNORECASE):
        number = float(cell.replace(",", "."))
        if number.is_integer() and abs(number) < FIRST_TEXT_LABEL:
            return number
    return None


def _is_cut_short(cell: str) -> float:
    return float(cell.lower().replace("_", "-").replace(" ", "-") in _CUT_SHORT)
