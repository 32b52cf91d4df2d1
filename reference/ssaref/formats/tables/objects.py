"""Reading tables that are in memory, such as the results that simulators return."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ssaref.core.errors import InputError, located
from ssaref.formats.tables.columns import ColumnFinder
from ssaref.formats.tables.rows import BATCH_NUMBERS
from ssaref.formats.tables.text_reader import Chunk

NamedColumns = list[tuple[Any, Any]]


def separate_tables(source: Any) -> list[Any]:
    """The tables in an object that may hold several."""
    if hasattr(source, "GetTrajectoryData"):  # StochPy's simulator holds one run at a time.
        return [_stochpy_run(source, n + 1) for n in range(source.sim_trajectories_done)]
    if hasattr(source, "species_labels") and isinstance(source.species, list):  # StochPy's grid
        names = ["time", *source.species_labels]
        runs = zip(*source.species, strict=True)
        return [dict(zip(names, [np.ravel(source.time), *run], strict=True)) for run in runs]
    if isinstance(source, np.ndarray):
        return list(source) if source.ndim == 3 else [source]
    is_list = isinstance(source, Sequence | Iterator) and not isinstance(source, str | bytes)
    if is_list and not _is_labelled_matrix(source):
        return [table for each in source for table in _separate_item(each)]
    return [source]


def _separate_item(item: Any) -> list[Any]:
    """An item of a list may itself hold many runs, as GillesPy2's results do."""
    is_nested = isinstance(item, Sequence) and len(item) > 0 and isinstance(item[0], Mapping)
    return list(item) if is_nested else [item]


def _stochpy_run(simulator: Any, number: int) -> Any:
    if simulator.sim_trajectories_done > 1:
        simulator.GetTrajectoryData(number)
    return simulator.data_stochsim


def _is_labelled_matrix(source: Any) -> bool:
    """Whether it is a pair of a matrix and its columns' names, as StochPy gives."""
    match source:
        case (np.ndarray(), [str(), *_]):
            return True
    return False


def chunks_in_memory(
    sources: list[Any], names: list[str], finder: ColumnFinder, header: Sequence[str]
) -> Iterator[Chunk]:
    for index, source in enumerate(sources):
        with located(names[index]):
            titles, values = _titles_and_values(source, header)
            columns = finder.find(titles)
            arrays = {at: _numbers_or_text(titles[at], values[at]) for at in columns.used}
            if len(lengths := set(map(len, arrays.values()))) > 1:
                raise InputError("has columns of different lengths")
            length, size = lengths.pop(), max(BATCH_NUMBERS // 2 // len(arrays), 1)
            for start in range(0, length, size):
                # Each part is a copy, with buffers that hold nothing else.
                cells = {at: pa.concat_arrays([arrays[at][start : start + size]]) for at in arrays}
                line = np.arange(start, min(start + size, length)) + 1
                yield Chunk(columns, cells, np.full(len(line), index), line)


def _titles_and_values(source: Any, header: Sequence[str]) -> tuple[tuple[str, ...], list[Any]]:
    try:
        columns = _named_columns(source, header)
    except (TypeError, ValueError, pa.ArrowException):
        raise InputError(
            "is not a table; give a path, a DataFrame, a dictionary of columns, or a matrix "
            "with a name in `columns` for each of its columns"
        ) from None
    if header and len(header) != len(columns):
        raise InputError(f"has {len(columns)} columns, but {len(header)} were named")
    # pandas gives a column a name of several parts when tables are joined side by side.
    parts = (name if isinstance(name, tuple) else [name] for name, _ in columns)
    titles = header or ["_".join(filter(None, map(str, name))) for name in parts]
    return tuple(titles), [values for _, values in columns]


def _named_columns(source: Any, header: Sequence[str]) -> NamedColumns:
    if hasattr(source, "to_dataset") and "species" in source.dims:  # from ssaref.ensemble
        source = source.to_dataset("species").drop_vars("events", errors="ignore")
    if hasattr(source, "to_dataframe"):  # xarray keeps the time apart from the other columns.
        source = source.to_dataframe()
    if hasattr(source, "iloc") and source.ndim == 2:  # So may pandas, in a named index.
        levels = [name for name in source.index.names if name is not None and name not in source]
        index = [(name, source.index.get_level_values(name)) for name in levels]
        is_left_out = len(header) == source.shape[1]
        return [*source.items(), *([] if is_left_out else index)]
    if hasattr(source, "species_labels"):  # one of StochPy's runs
        counts = zip(source.species_labels, source.species.T, strict=True)
        return [("time", np.ravel(source.time)), ("channel", source.fired_reactions), *counts]
    if isinstance(source, Mapping):
        return list(source.items())
    if _is_labelled_matrix(source):
        return list(zip(source[1], source[0].T, strict=True))
    if not isinstance(source, np.ndarray):
        table = pa.table(source)
        return list(zip(table.column_names, table.columns, strict=True))
    if source.dtype.names:
        return [(name, source[name]) for name in source.dtype.names]
    # RoadRunner's arrays know the names of their columns.
    names = header or getattr(source, "colnames", ())
    return list(zip(names, np.asarray(source).T, strict=True))


def _numbers_or_text(name: str, values: Any) -> pa.Array:
    """A column's values. A duration is refused: Arrow would choose its own unit for it."""
    try:
        cells = values if isinstance(values, pa.ChunkedArray) else pa.array(values)
    except OverflowError:  # Integers past 64 bits are read as they would be from a file.
        cells = pa.array([str(value) for value in values])
    except (TypeError, ValueError, pa.ArrowException):
        raise InputError(f"the column {name!r} is not a list of numbers or of text") from None
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    if pa.types.is_dictionary(cells.type):  # It is categorical.
        cells = cells.dictionary_decode()
    is_bytes = pa.types.is_binary(cells.type) or pa.types.is_large_binary(cells.type)
    if pa.types.is_temporal(cells.type) or pa.types.is_nested(cells.type) or is_bytes:
        raise InputError(f"the column {name!r} holds {cells.type}, and not numbers or text")
    return cells
