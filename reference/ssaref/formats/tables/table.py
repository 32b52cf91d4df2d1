"""Event and sample tables, from files or from memory, as rows grouped by run."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ssaref.core.errors import InputError, LimitError, located
from ssaref.core.model import Model
from ssaref.formats.files import reading
from ssaref.formats.tables.cells import Interpreter, natural_order
from ssaref.formats.tables.columns import find_columns
from ssaref.formats.tables.rows import BATCH_NUMBERS, Rows, RowStore
from ssaref.formats.tables.text_reader import Block, TextReader

# A path; a DataFrame, a Dataset, a mapping of columns or a matrix; or a sequence of either kind.
TableSource = Any


@dataclass(frozen=True)
class Table:
    """All the rows of some files. It can be gone through any number of times."""

    batches: RowStore
    names: list[str]  # of the files
    unit: str  # "line" in a file, "row" in memory
    empty: list[str]  # the files without rows
    has_channels: bool

    def place(self, rows: Rows, row: int) -> str:
        return f"{self.names[int(rows.source[row])]}: {self.unit} {int(rows.line[row])}"

    def refuse_any(self, rows: Rows, is_bad: Any, problem: Callable[[int], str]) -> None:
        """Raise an error for the first row that is flagged, if there is one."""
        if is_bad.any():
            row = int(is_bad.argmax())
            raise InputError(f"{self.place(rows, row)}: {problem(row)}")


@contextmanager
def open_table(
    model: Model, source: TableSource, *, for_events: bool, header: Sequence[str] = ()
) -> Iterator[Table]:
    """Read and check everything, keeping the rows in a scratch file until the block ends."""
    is_stack = isinstance(source, np.ndarray) and source.ndim == 3
    is_list = isinstance(source, Sequence | Iterator) and not isinstance(source, str | bytes)
    sources = list(source) if is_list or is_stack else [source]
    if not sources:
        raise InputError("no table was given")
    if all(isinstance(each, str | os.PathLike) for each in sources):
        names, unit = [name for path in sources for name in _files(os.fspath(path))], "line"
        _refuse_repeats(names)
        blocks = TextReader(names, model.names, header).blocks()
    else:
        names, unit = [f"table {number + 1}" for number in range(len(sources))], "row"
        blocks = _blocks_in_memory(sources, names, model, header)

    interpreter = Interpreter(model, names, unit, for_events)
    is_empty, has_channels = np.ones(len(names), bool), False
    with _scratch_file() as scratch:
        store = RowStore(scratch, len(model.names))
        for block in blocks:
            if len(block.line):
                store.add(rows := interpreter.rows(block))
                is_empty[block.source] = False
                has_channels = has_channels or not np.isnan(rows.channel).all()
        store.sort(interpreter.relabelling())
        yield Table(store, names, unit, [names[n] for n in np.flatnonzero(is_empty)], has_channels)


@contextmanager
def _scratch_file() -> Iterator[Any]:
    try:
        with tempfile.TemporaryFile() as scratch:
            yield scratch
    except OSError as error:
        problem = f"the rows cannot be kept in a temporary file: {error.strerror or error}"
        raise LimitError(f"{problem}; set TMPDIR to a folder with more room") from None


def _files(path: str) -> list[str]:
    """A file, or the visible files in a folder, of which there may be too many for a shell."""
    if not os.path.isdir(path):
        return [path]
    with located(path), reading():
        names = [each.name for each in os.scandir(path) if each.is_file() and each.name[0] != "."]
        if not names:
            raise InputError("is a folder without files")
    return [os.path.join(path, name) for name in sorted(names, key=natural_order)]


def _refuse_repeats(paths: list[str]) -> None:
    """A file read twice would look like runs that share their draws."""
    seen = set()
    for path in paths:
        if (whole := os.path.abspath(path)) in seen:
            raise InputError(f"{path}: is given more than once")
        seen.add(whole)


def _blocks_in_memory(
    sources: list[Any], names: list[str], model: Model, header: Sequence[str]
) -> Iterator[Block]:
    for index, source in enumerate(sources):
        with located(names[index]):
            table = _arrow_table(source, header)
            columns = find_columns(model.names, header or table.column_names)
            for column in columns.used:
                _require_numbers_or_text(table.field(column))
        size = max(BATCH_NUMBERS // 2 // len(columns.used), 1)
        for start in range(0, len(table), size):
            part = table.slice(start, size)
            cells = {column: _plain(part[column].combine_chunks()) for column in columns.used}
            line = start + 1 + np.arange(len(part))
            yield Block(columns, cells, np.full(len(part), index), line)


def _require_numbers_or_text(column: pa.Field) -> None:
    """Arrow would turn a duration into a number, in a unit of its own choosing."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    is_bytes = pa.types.is_binary(kind) or pa.types.is_large_binary(kind)
    if pa.types.is_temporal(kind) or pa.types.is_nested(kind) or is_bytes:
        raise InputError(f"the column {column.name!r} holds {kind}, and not numbers or text")


def _plain(cells: pa.Array) -> pa.Array:
    """A categorical column as its values."""
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


def _arrow_table(source: Any, header: Sequence[str]) -> pa.Table:
    try:
        if hasattr(source, "to_dataframe"):  # xarray keeps the time apart from the other columns.
            table = pa.table(source.to_dataframe())
        elif isinstance(source, Mapping):
            table = pa.table(dict(source))
        elif not isinstance(source, np.ndarray):
            table = pa.table(source)
        elif source.dtype.names:
            table = pa.table({name: source[name] for name in source.dtype.names})
        else:
            # RoadRunner's arrays know the names of their columns.
            table = pa.table(list(source.T), names=list(header or getattr(source, "colnames", ())))
    except (TypeError, ValueError, pa.ArrowException):
        raise InputError(
            "is not a table; give a path, a DataFrame, a dictionary of columns, or a matrix "
            "with a name in `columns` for each of its columns"
        ) from None
    if header and len(header) != table.num_columns:
        raise InputError(f"has {table.num_columns} columns, but {len(header)} were named")
    return table
