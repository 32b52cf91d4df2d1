"""Opening an event or sample table, from files or from memory, as rows grouped by run."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ssaref.core.errors import InputError, LimitError, located
from ssaref.core.model import Model
from ssaref.formats.files import reading
from ssaref.formats.tables.cells import CellReader, natural_order
from ssaref.formats.tables.columns import find_columns
from ssaref.formats.tables.rows import BATCH_NUMBERS, Rows, RowStore
from ssaref.formats.tables.text_reader import Chunk, TextReader

# A path, a DataFrame, an xarray Dataset, a mapping of columns or a matrix, or a list of these.
TableSource = Any


@dataclass(frozen=True)
class Table:
    """All the rows of some files. The batches can be read any number of times."""

    batches: RowStore
    names: list[str]  # of the files
    unit: str  # "line" in a file, "row" in memory
    empty: list[str]  # the files without rows
    has_channels: bool
    # The species that the table gives or that follow from it. Any other holds its initial count.
    observed: tuple[int, ...]

    def place(self, rows: Rows, row: int | np.intp) -> str:
        return f"{self.names[int(rows.source[row])]}: {self.unit} {int(rows.line[row])}"

    def refusal(self, rows: Rows, row: int | np.intp, problem: str) -> InputError:
        return InputError(f"{self.place(rows, row)}: {problem}")


@contextmanager
def open_table(
    model: Model, source: TableSource, *, for_events: bool, header: Sequence[str] = ()
) -> Iterator[Table]:
    """Read and check everything, keeping the rows in a scratch file while the table is open."""
    is_stack = isinstance(source, np.ndarray) and source.ndim == 3
    is_list = isinstance(source, Sequence | Iterator) and not isinstance(source, str | bytes)
    sources = list(source) if is_list or is_stack else [source]
    if not sources:
        raise InputError("no table was given")
    if all(isinstance(each, str | os.PathLike) for each in sources):
        names, unit = [name for path in sources for name in _files(os.fspath(path))], "line"
        _refuse_repeats(names)
        chunks = TextReader(names, model.names, header).chunks()
    else:
        names, unit = [f"table {number + 1}" for number in range(len(sources))], "row"
        chunks = _chunks_in_memory(sources, names, model, header)

    reader = CellReader(model, names, unit, for_events)
    is_empty, has_channels = np.ones(len(names), bool), False
    try:
        with tempfile.TemporaryFile() as scratch:
            store = RowStore(scratch, len(model.names))
            for chunk in chunks:
                if len(chunk.line):
                    store.add(rows := reader.rows(chunk))
                    is_empty[chunk.source] = False
                    has_channels = has_channels or not np.isnan(rows.channel).all()
            store.sort(reader.relabelling())
            empty = [names[index] for index in np.flatnonzero(is_empty)]
            yield Table(store, names, unit, empty, has_channels, tuple(range(len(model.names))))
    except OSError as error:
        problem = f"the rows cannot be kept in a temporary file: {error.strerror or error}"
        raise LimitError(f"{problem}; set TMPDIR to a folder with more room") from None


def _files(path: str) -> list[str]:
    """A file, or the visible files in a folder, which may be too many to list in a command."""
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


def _chunks_in_memory(
    sources: list[Any], names: list[str], model: Model, header: Sequence[str]
) -> Iterator[Chunk]:
    for index, source in enumerate(sources):
        with located(names[index]):
            table = _arrow_table(source, header)
            columns = find_columns(model.names, header or table.column_names)
            size = max(BATCH_NUMBERS // 2 // len(columns.used), 1)
            for start in range(0, len(table), size):
                part = table.slice(start, size)
                cells = {column: _numbers_or_text(part, column) for column in columns.used}
                line = start + 1 + np.arange(len(part))
                yield Chunk(columns, cells, np.full(len(part), index), line)


def _numbers_or_text(table: pa.Table, column: int) -> pa.Array:
    """A column's values. A duration is refused: Arrow would choose its own unit for it."""
    cells, name = table[column].combine_chunks(), table.field(column).name
    if pa.types.is_dictionary(cells.type):  # It is categorical.
        cells = cells.dictionary_decode()
    is_bytes = pa.types.is_binary(cells.type) or pa.types.is_large_binary(cells.type)
    if pa.types.is_temporal(cells.type) or pa.types.is_nested(cells.type) or is_bytes:
        raise InputError(f"the column {name!r} holds {cells.type}, and not numbers or text")
    return cells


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
