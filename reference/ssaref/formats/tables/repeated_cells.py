"""Splitting a long, wide table in which most cells repeat the one above, as in an event log.

Arrow takes about 20 ns to split and convert a cell, which is 7 s for 10⁶ events of 350 species.
Comparing each line with the last takes a tenth of that, and leaves it only the cells that differ.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numba
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ssaref.array_types import Floats, Integers

_NEWLINE = ord("\n")
_STRIDE = 32  # So many bytes are compared at once, in a loop that the compiler vectorises.


def split_repeating(
    text: pa.Buffer | bytes,
    separator: str,
    shape: tuple[int, int],
    counts: Sequence[int],
    others: Iterable[int],
) -> tuple[Floats, dict[int, pa.Array]] | None:
    """A matrix of the columns `counts`, and the cells of the `others`.

    The result is None unless the text has this shape, with no quotes or decimal commas, and
    every count is a whole number without an exponent. Anything else needs the usual checks.
    """
    codes, (lines, width) = np.frombuffer(text, np.uint8), shape
    places, ends = np.empty(len(codes), np.int64), np.empty(len(codes) + 1, np.int32)
    letters = np.empty_like(codes)
    found = _new_cells(codes, lines, ord(separator), width, places, ends, letters)
    if found <= 0 or any((letters[: ends[found]] == mark).any() for mark in b'",'):
        return None
    buffers = pa.py_buffer(ends[: found + 1]), pa.py_buffer(letters[: ends[found]])
    cells = pa.StringArray.from_buffers(found, *buffers)
    rows, columns = np.divmod(places[:found], width)

    def taken(indices: Integers) -> pa.Array:
        return cells.take(
            pa.Array.from_buffers(pa.int64(), len(indices), [None, pa.py_buffer(indices)])
        )

    quantity_of = np.full(width, -1)
    quantity_of[list(counts)] = range(len(counts))
    chosen = np.flatnonzero(quantity_of[columns] >= 0)
    written = taken(chosen)
    size = pc.sum(pc.binary_length(written), min_count=0).as_py()
    if not size or written.buffers()[2][:size].to_pybytes().translate(None, b"-0123456789."):
        return None
    try:
        numbers = np.from_dlpack(written.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    if (numbers != np.rint(numbers)).any():
        return None
    matrix = np.empty((lines, len(counts)))
    _fill_down(matrix, rows[chosen], quantity_of[columns[chosen]], numbers)

    def column(position: int) -> pa.Array:
        own = np.flatnonzero(columns == position)
        return taken(np.repeat(own, np.diff(rows[own], append=lines)))

    return matrix, {position: column(position) for position in others}


@numba.njit  # type: ignore[untyped-decorator]
def _same_strides(text: NDArray[np.uint8], at: int, above: int, separator: int) -> tuple[int, int]:
    """The bytes and the separators in the whole strides from here that repeat the line above."""
    length = passed = 0
    while at + length + _STRIDE <= len(text):
        same = separators = np.uint8(0)
        for offset in range(_STRIDE):
            code = text[np.uint64(at + length + offset)]
            is_same = (code == text[np.uint64(above + length + offset)]) & (code != _NEWLINE)
            same = np.uint8(same + is_same)
            separators = np.uint8(separators + (code == separator))
        if same < _STRIDE:
            break
        length, passed = length + _STRIDE, passed + int(separators)
    return length, passed


@numba.njit  # type: ignore[untyped-decorator]
def _new_cells(
    text: NDArray[np.uint8],
    lines: int,
    separator: int,
    width: int,
    places: Integers,
    ends: NDArray[np.int32],
    letters: NDArray[np.uint8],
) -> int:
    """Copy out each cell that differs from the one above. Returns how many, or −1 if ragged."""
    at = above = found = size = ends[0] = 0
    for line in range(lines):
        start, column = at, 0
        while column < width:
            if line:
                length, separators = _same_strides(text, at, above, separator)
                at, above, column = at + length, above + length, column + separators
                while text[np.uint64(at)] == text[np.uint64(above)] != _NEWLINE:
                    column += text[np.uint64(at)] == separator
                    at, above = at + 1, above + 1
                while at > start and text[at - 1] != separator:
                    at -= 1
                while text[above] != separator and text[above] != _NEWLINE:
                    above += 1
                above += 1
            while text[at] != separator and text[at] != _NEWLINE:
                letters[size] = text[at]
                size, at = size + 1, at + 1
            places[found], ends[found + 1] = line * width + column, size
            found, column, at = found + 1, column + 1, at + 1
            if (text[at - 1] == _NEWLINE) != (column == width):
                return -1
        above = start
    return found


@numba.njit  # type: ignore[untyped-decorator]
def _fill_down(matrix: Floats, rows: Integers, columns: Integers, numbers: Floats) -> None:
    """Make each row a copy of the last, but for these entries. They cover the first row."""
    entry, latest = 0, np.empty(matrix.shape[1])
    for row in range(len(matrix)):
        while entry < len(rows) and rows[entry] == row:
            latest[columns[entry]] = numbers[entry]
            entry += 1
        for column in range(len(latest)):
            matrix[row, column] = latest[column]


with suppress(RuntimeError, AttributeError):  # No folder can be written, or the compiler is off.
    _new_cells.enable_caching()
    _fill_down.enable_caching()
