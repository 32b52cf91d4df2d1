"""Reading text tables in chunks. Small files share a chunk, and a large one is split."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from ssaref.array_types import Floats, Integers
from ssaref.core.errors import InputError, LimitError, located
from ssaref.formats.files import reading
from ssaref.formats.tables.columns import ColumnFinder, ColumnPositions
from ssaref.formats.tables.layout import (
    COMMENTED_ROW,
    HEAD_LINES,
    NO_DATA,
    SPACES,
    TableLayout,
    find_layout,
)

CHUNK_CHARACTERS = 2**21
MAX_LINE_CHARACTERS = 2**20
_MOST_ARROW_COLUMNS = 10_000  # Arrow's reader takes about 10 kB for each.
# From these sizes on, skipping repeated cells saves more time than it takes to compile the loop.
_FEWEST_WIDE_COLUMNS, _FEWEST_WIDE_BYTES = 32, 2**26
_NEWLINE, _SPACE = b"\n "


@dataclass(frozen=True)
class Chunk:
    """The cells of some rows, with the file and line that each row came from."""

    columns: ColumnPositions
    cells: dict[int, pa.Array]  # for each column that is used
    source: Integers  # the index of the file
    line: Integers
    counts: Floats | None = None  # If they are already read, their columns are not in `cells`.


class _Passage(NamedTuple):
    """Consecutive lines of one file, from below its header."""

    layout: TableLayout
    source: int
    first_line: int
    text: bytes
    lines: int


class TextReader:
    """Reads files with columns that `finder` knows. A `header` replaces their own."""

    def __init__(self, paths: Sequence[str], finder: ColumnFinder, header: Sequence[str]) -> None:
        self._paths, self._finder, self._header = paths, finder, header
        if header and (absent := finder.lacking(tuple(header))):
            raise InputError(f"the column names that were given lack {', '.join(absent)}")
        self.commented_rows, self.first_commented_row = 0, ""

    def chunks(self) -> Iterator[Chunk]:
        waiting: list[_Passage] = []
        size = 0
        for passage in self._passages():
            if waiting and (size >= CHUNK_CHARACTERS or passage.layout != waiting[0].layout):
                yield self._chunk(waiting)
                waiting, size = [], 0
            waiting.append(passage)
            size += len(passage.text)
        if waiting:
            yield self._chunk(waiting)

    @cached_property
    def _is_long(self) -> bool:
        files = filter(os.path.isfile, self._paths)
        return sum(map(os.path.getsize, files)) >= _FEWEST_WIDE_BYTES

    def _passages(self) -> Iterator[_Passage]:
        for source, path in enumerate(self._paths):
            with located(path), reading(), open(path, encoding="utf-8-sig") as file:
                layout, line = None, 1
                for text in _whole_lines(file):
                    if layout is None:
                        layout = self._layout(text)
                        text = text.split("\n", len(layout.heading))[-1]
                        line += len(layout.heading)
                    codes = text.encode()
                    if lines := int(np.count_nonzero(np.frombuffer(codes, np.uint8) == _NEWLINE)):
                        yield _Passage(layout, source, line, codes, lines)
                    line += lines

    def _layout(self, text: str) -> TableLayout:
        layout = find_layout(text.split("\n", HEAD_LINES)[:-1], self._finder.lacking, self._header)
        with located(f"line {len(layout.heading)}"):
            self._finder.find(layout.names)
        return layout

    def _chunk(self, passages: list[_Passage]) -> Chunk:
        layout = passages[0].layout
        columns = self._finder.find(layout.names)
        sizes = np.array([passage.lines for passage in passages])
        source = np.repeat([passage.source for passage in passages], sizes)
        shifts = np.array([passage.first_line for passage in passages]) - (np.cumsum(sizes) - sizes)
        line = np.arange(len(source)) + np.repeat(shifts, sizes)

        lines = _lines(b"".join(passage.text for passage in passages))
        repeats = {f"{text}\n" for passage in passages for text in passage.layout.heading}
        heading = _lines("".join(repeats).encode())
        no_data = pc.match_substring_regex(lines, NO_DATA)
        if no_data.true_count:
            no_data = pc.and_not(no_data, pc.match_substring_regex(lines, layout.false_comment))
            is_row = pc.and_(no_data, pc.match_substring_regex(lines, COMMENTED_ROW))
            if is_row.true_count and not self.commented_rows:
                row = pc.indices_nonzero(is_row)[0].as_py()
                self.first_commented_row = f"{self._paths[source[row]]}: line {line[row]}"
            self.commented_rows += is_row.true_count
        no_data = pc.or_(no_data, pc.is_in(lines, heading))
        if no_data.true_count:
            kept = pc.indices_nonzero(pc.invert(no_data))
            lines, source, line = lines.take(kept), source[as_numpy(kept)], line[as_numpy(kept)]

        (run, *other_runs), width = columns.runs, len(layout.names)
        if len(run.counts) >= _FEWEST_WIDE_COLUMNS and not other_runs and self._is_long:
            from ssaref.formats.tables.repeated_cells import split_repeating  # slow to import

            others = set(columns.used).difference(run.counts)
            shape = len(lines), width
            if not layout.padding and (
                split := split_repeating(
                    _joined(lines, layout), layout.separator, shape, run.counts, others
                )
            ):
                return Chunk(columns, split[1], source, line, split[0])

        is_narrow = len(layout.names) <= _MOST_ARROW_COLUMNS
        cells = _split_all(lines, layout, columns.used) if is_narrow else None
        if cells is None:
            rows = []
            for index, text in enumerate(lines.to_pylist()):
                try:
                    rows.append(layout.cells(text))
                except InputError as error:
                    place = f"{self._paths[source[index]]}: line {line[index]}"
                    raise InputError(f"{place}: {error}") from None
            cells = {at: pa.array([row[at] for row in rows], pa.string()) for at in columns.used}
        return Chunk(columns, cells, source, line)


def as_numpy(numbers: pa.Array) -> NDArray[Any]:
    """Avoid Arrow's own conversion: it imports pandas, which costs as much as a million rows."""
    if numbers.null_count or not len(numbers):
        return np.asarray(numbers)
    return np.from_dlpack(numbers)


def _whole_lines(file: TextIO) -> Iterator[str]:
    """The text in parts that end with a newline. A blank file has no parts."""
    text = file.read(CHUNK_CHARACTERS)
    if len(text) < CHUNK_CHARACTERS and not text.strip():
        return
    while len(text) == CHUNK_CHARACTERS:
        rest = file.readline(MAX_LINE_CHARACTERS)
        if len(rest) == MAX_LINE_CHARACTERS:
            raise LimitError(f"has a line past the limit of {MAX_LINE_CHARACTERS:,} characters")
        text += rest
        yield text if text.endswith("\n") else text + "\n"
        text = file.read(CHUNK_CHARACTERS)
    if text:
        yield text.removesuffix("\n") + "\n"


def _lines(text: bytes) -> pa.Array:
    """The lines, each with its newline, so that the buffer of any selection is again CSV."""
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == _NEWLINE) + 1
    offsets = np.concatenate([[0], ends]).astype(np.int32)
    return pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(text))


def _joined(lines: pa.Array, layout: TableLayout) -> pa.Buffer | bytes:
    """The text of the lines, with one separator between cells."""
    text = lines.buffers()[2][: pc.sum(pc.binary_length(lines), min_count=0).as_py()]
    return _squeezed(text) if layout.separator == SPACES else text


def _split_all(lines: pa.Array, layout: TableLayout, used: list[int]) -> dict[int, pa.Array] | None:
    """Split all the lines at once. The result is None if any is ragged or oddly quoted."""
    names = [str(column) for column in range(len(layout.names) + layout.padding)]
    padding = names[len(layout.names) :]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(_joined(lines, layout)),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**30),
            pyarrow.csv.ParseOptions(delimiter=layout.separator),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=[names[column] for column in used] + padding,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != len(lines) or any(pc.max(table[name]).as_py() for name in padding):
        return None
    return {column: table.column(n).combine_chunks() for n, column in enumerate(used)}


def _squeezed(text: pa.Buffer) -> bytes:
    """Reduce aligned columns to one space between cells, and none at the ends of a line."""
    codes = np.frombuffer(text.to_pybytes().replace(b"\t", b" "), np.uint8)
    is_kept = codes != _SPACE
    is_kept[1:] |= is_kept[:-1] & (codes[:-1] != _NEWLINE)
    return bytes(codes[is_kept]).replace(b" \n", b"\n")
