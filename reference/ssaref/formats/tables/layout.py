"""Where a text table's header is, and how its lines split into cells."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from ssaref.core.errors import InputError, LimitError
from ssaref.formats.tables.names import role_of
from ssaref.formats.wording import abridged, counted

HEAD_LINES = 1000  # The header is among this many lines at the top.
SPACES = " "  # As a separator: any run of spaces and tabs.
SEPARATORS = (";", ",", "\t", "|", SPACES)
# Python and Arrow both read these patterns. A comment, a row of empty cells or a ruled line:
NO_DATA = r'^(?:[ \t"]*(?:#|%|//)|[-=+:,;|`" \t\r\n]*$)'
# What a spreadsheet writes in a cell that it cannot work out, in any language, or cannot fit:
SPREADSHEET_ERROR = r"#(?:N/[A-Z]|I/T|NV|[A-ZÀ-ÞА-Я¡¿][A-ZÀ-ÞА-Я/0_]+[!?]|#{2,})"
# Lines that are rows although they look like comments. They start with such a cell, or a label.
_ERROR_ROW = (
    rf'^[ \t"]*(?:{SPREADSHEET_ERROR}"?(?: *[,;|\t][ \t"]*| +)(?:[-+.]?\d|#[A-Z¡¿]|[,;|\t])'
    r'|#(?:N/A|DIV/0!|VALUE!|NUM!|REF!|NAME\?|NULL!)"?[ \t]*(?:[,;|\t]|\n?$))'
)
_LABELLED_ROW = r'^[ \t"]*#\w+"?[ \t]*[,;| \t][ \t"]*[-+.]?\d'
COMMENTED_ROW = r'^[ \t"]*(?:#|%|//)+[ \t]*[-+.]?\d[-+.\deE"]*(?:[,;| \t]+[-+.\deE"]+)+[,;|\s]*$'

# A row may end before these columns, since people omit them when they are empty.
_OPTIONAL_NAMES = {"", "channel", "status", "note", "notes", "comment"}
_NO_DATA = re.compile(NO_DATA)
_NOT_A_NUMBER = re.compile(rf"NA|NaN|nan|{SPREADSHEET_ERROR}")
_COMMENT_MARK = re.compile(r"^\s*(?:[#%]+|//)")
_NUMBER = re.compile(r"[-+]?[.,]?\d[-+.,/\da-fpx]*", re.IGNORECASE)

# Given the cells of a line, the required columns that it would lack if it were the header.
Lacking = Callable[[tuple[str, ...]], Sequence[str]]


@dataclass(frozen=True)
class TableLayout:
    """How one text file is laid out. Files with equal layouts can be split into cells together."""

    separator: str
    names: tuple[str, ...]  # one for each cell of a row; "" where the header gives none
    heading: tuple[str, ...] = field(compare=False)  # the lines down to the header
    padding: int = field(default=0, compare=False)  # empty cells at the end of the first row
    has_hash_labels: bool = False  # The rows start with labels such as #1.

    @property
    def false_comment(self) -> str:
        """A pattern for the rows that start with a comment mark."""
        return f"{_ERROR_ROW}|{_LABELLED_ROW}" if self.has_hash_labels else _ERROR_ROW

    def is_data(self, line: str) -> bool:
        # Joined files repeat the heading.
        return not _is_blank(line, self.false_comment) and line not in self.heading

    def cells(self, line: str) -> tuple[str, ...]:
        """One cell for each name."""
        cells, width = _split(line, self.separator), len(self.names)
        left_off = {name.lower() for name in self.names[len(cells) :]}
        if any(cells[width:]) or not left_off <= _OPTIONAL_NAMES:
            problem = f"has {counted(len(cells), 'cell')}, but the table has {width}"
            if self.separator == "," and len(cells) > width:
                problem += "; with decimal commas, separate the cells with semicolons or tabs"
            raise InputError(problem)
        return cells[:width] + ("",) * (width - len(cells))


def find_layout(head: Sequence[str], lacking: Lacking, names: Sequence[str] = ()) -> TableLayout:
    """The layout of the table whose first lines are `head`. Any `names` replace its header.

    A title can look like a header, so the header is the last one that fits a row below it.
    """
    layout, has_row = _search(head, lacking, names, _ERROR_ROW)
    if not has_row and any(re.match(_LABELLED_ROW, line) for line in head):
        # If every row starts with # and a run's label, they were not all commented out.
        labelled, has_row = _search(head, lacking, names, f"{_ERROR_ROW}|{_LABELLED_ROW}")
        if labelled and has_row and role_of(labelled.names[0]) == "run":
            return replace(labelled, has_hash_labels=True)
    if layout:
        return layout
    if names:
        raise InputError(f"has no row with the {len(names)} columns that were named")
    raise InputError(_no_header(head, lacking))


def _search(
    head: Sequence[str], lacking: Lacking, names: Sequence[str], false_comment: str
) -> tuple[TableLayout | None, bool]:
    """The layout, if there is a header, and whether a row fits it."""
    headers: list[TableLayout] = []
    for number, line in enumerate(head, start=1):
        if not _is_blank(line, false_comment):
            given = [TableLayout(",", tuple(names), tuple(head[: number - 1]))] if names else []
            for header in given or reversed(headers):
                if layout := _fitted(header, line):
                    return layout, True
        for separator, cells in [] if names else _as_header(line):
            if not lacking(cells):
                headers.append(TableLayout(separator, cells, tuple(head[:number])))
                break
    return headers[-1] if headers else None, False


def _is_blank(line: str, false_comment: str) -> bool:
    return bool(_NO_DATA.match(line)) and not re.match(false_comment, line)


def _split(line: str, separator: str) -> tuple[str, ...]:
    if '"' not in line:
        cells = line.split(None if separator == SPACES else separator)
    else:
        line = " ".join(line.split()) if separator == SPACES else line
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise LimitError(f"cannot be split into cells: {error}") from None
    return tuple(cell.strip() for cell in cells)


@lru_cache
def _as_header(line: str) -> list[tuple[str, tuple[str, ...]]]:
    """The names in a line for each possible separator, without empty names at the end."""
    line = _COMMENT_MARK.sub("", line)
    readings = []
    for separator in SEPARATORS:
        if separator in line or separator == SPACES:
            names = [cell.lstrip("#% ").strip("'") for cell in _split(line, separator)]
            while names and not names[-1]:
                names.pop()
            readings.append((separator, tuple(names)))
    return readings


def _fitted(header: TableLayout, line: str) -> TableLayout | None:
    """The layout in which the line is a row of numbers under the header, if there is one.

    NumPy writes a header just as the user typed it, so the rows may have another separator.
    """
    for separator in (header.separator, *SEPARATORS):
        cells, names = _split(line, separator), header.names
        numbers = sum(bool(_NUMBER.fullmatch(c) or _NOT_A_NUMBER.fullmatch(c)) for c in cells)
        if numbers < min(2, sum(role_of(name) != "run" for name in names if name)):
            continue
        if separator == "\t" and len(cells) > len(names) and "" in cells[:-1]:
            continue  # These tabs align the columns, so several make one separator.
        # R's write.table adds a column of row names, which has no name in the header.
        is_row_name = line.startswith('"1"') or (cells[0] == "1" and separator != "," and cells[-1])
        if len(cells) == len(names) + 1 and is_row_name:
            names = ("", *names)
        layout = TableLayout(separator, names, header.heading, max(len(cells) - len(names), 0))
        try:
            layout.cells(line)
        except InputError:
            if separator == header.separator != "\t" and len(cells) > len(names):
                return None  # Another separator would only hide the extra cells.
            continue
        return layout
    return None


def _no_header(head: Sequence[str], lacking: Lacking) -> str:
    """The message for a missing header: what the likeliest line lacks."""
    wanted = lacking(())
    fewest, problem = len(wanted), f"has no header line that names {abridged(wanted)}"
    for number, line in enumerate(head, start=1):
        for _, cells in _as_header(line):
            if len(absent := lacking(cells)) < fewest:
                fewest = len(absent)
                problem = f"line {number}: the header has no column for {abridged(absent)}"
    return problem if any(line.strip() for line in head) else f"is empty, so it {problem}"
