"""Opening an event or sample table, from files or from memory, as rows grouped by run."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from ssaref.array_types import Floats
from ssaref.core.errors import InputError, LimitError, located
from ssaref.core.exact.rationals import rounded_text
from ssaref.core.model import Model
from ssaref.formats.files import reading
from ssaref.formats.tables.cells import CellReader, natural_order
from ssaref.formats.tables.columns import ColumnFinder, ColumnPositions
from ssaref.formats.tables.concentrations import Concentrations
from ssaref.formats.tables.objects import chunks_in_memory, separate_tables
from ssaref.formats.tables.observations import Observation, observe
from ssaref.formats.tables.rows import BATCH_NUMBERS, Rows, RowStore
from ssaref.formats.tables.text_reader import Chunk, TextReader
from ssaref.formats.wording import abridged, counted

# A path, a DataFrame, a simulator's result, a mapping of columns or a matrix, or a list of these.
TableSource = Any

_EXACT_COUNTS = 2**53
_MOST_COLUMNS_NAMED = 20


@dataclass(frozen=True)
class Batches:
    """The rows, run by run, each with a time and a whole state. A batch may end in a run."""

    store: RowStore
    observation: Observation
    concentrations: Concentrations
    times: Floats | None

    def __len__(self) -> int:
        return len(self.store)

    def __iter__(self) -> Iterator[Rows]:
        width = len(self.observation.model.species)
        size = max(BATCH_NUMBERS // width, 1)
        for rows in _timed(self.store, self.times):
            self.concentrations.convert(rows)
            if len(self.observation.given) == width:
                yield rows
                continue
            for start in range(0, len(rows), size):
                part = rows[start : start + size]
                yield part.with_state(self.observation.states(part.state))


@dataclass(frozen=True)
class Table:
    """All the rows of some files. The batches can be read any number of times."""

    # The model that the states are of. Any sums of species that were read are its last species.
    model: Model
    batches: Batches
    names: list[str]  # of the files
    unit: str  # "line" in a file, "row" in memory
    empty: list[str]  # the files without rows
    has_channels: bool
    # The species that the table gives or that follow from it. Any other holds its initial count.
    observed: tuple[int, ...]
    unread: list[str]  # a sentence for each kind of data that was not taken as it stands

    @property
    def gauged(self) -> dict[int, int]:
        """For each column of a state that holds no count, the variable that it holds."""
        return self.batches.observation.gauged

    def place(self, rows: Rows, row: int | np.intp) -> str:
        return _place(self.names, self.unit, rows, row)

    def refusal(self, rows: Rows, row: int | np.intp, problem: str) -> InputError:
        return InputError(f"{self.place(rows, row)}: {problem}")


@contextmanager
def open_table(
    model: Model,
    source: TableSource,
    *,
    for_events: bool,
    header: Sequence[str] = (),
    times: Floats | None = None,
) -> Iterator[Table]:
    """Read and check everything, keeping the rows in a scratch file while the table is open.

    A `header` replaces the columns' own names. `times` are those of each run's rows, for samples
    without a time column.
    """
    _require_exact_counts(model)
    finder, sources = ColumnFinder(model, for_events, times is not None), separate_tables(source)
    if not sources:
        raise InputError("no table was given")
    if all(isinstance(each, str | os.PathLike) for each in sources):
        names, unit = [name for path in sources for name in _files(os.fspath(path))], "line"
        _refuse_repeats(names)
        text = TextReader(names, finder, header)
        chunks = text.chunks()
    else:
        names, unit, text = [f"table {number + 1}" for number in range(len(sources))], "row", None
        chunks = chunks_in_memory(sources, names, finder, header)

    chunks = (chunk for chunk in chunks if len(chunk.line))
    first = next(chunks, None)
    everything = set(range(len(model.species)))
    observation = first.columns.observation if first else observe(model, everything)
    reader = CellReader(observation, names, unit, for_events)
    is_empty, has_channels, unread = np.ones(len(names), bool), False, dict[str, None]()
    try:
        with tempfile.TemporaryFile() as scratch:
            store = RowStore(scratch, len(observation.given))
            for chunk in chain([first], chunks) if first else ():
                assert first
                _require_same_quantities(chunk, first, names)
                store.add(rows := reader.rows(_stacked(chunk)))
                is_empty[chunk.source] = False
                has_channels = has_channels or not np.isnan(rows.channel).all()
                unread |= dict.fromkeys(chunk.columns.unread)
            store.sort(reader.relabelling())

            place = partial(_place, names, unit)
            if times is not None:
                _require_whole_runs(store, len(times), place)
            units = first.columns.units if first else ()
            concentrations = Concentrations(observation, units, _timed(store, times), place)
            for index, refusal in reader.lost_digits.items():
                if index not in concentrations.columns:
                    raise refusal
            batches = Batches(store, observation, concentrations, times)
            yield Table(
                observation.model,
                batches,
                names,
                unit,
                [names[index] for index in np.flatnonzero(is_empty)],
                has_channels,
                tuple(sorted(observation.observed)),
                _unread(batches, list(unread), text),
            )
    except OSError as error:
        problem = f"the rows cannot be kept in a temporary file: {error.strerror or error}"
        raise LimitError(f"{problem}; set TMPDIR to a folder with more room") from None


def _place(names: list[str], unit: str, rows: Rows, row: int | np.intp) -> str:
    return f"{names[int(rows.source[row])]}: {unit} {int(rows.line[row])}"


def _unread(batches: Batches, columns: list[str], text: TextReader | None) -> list[str]:
    species, observed = batches.observation.model.names, batches.observation.observed
    converted = [column.species.name for column in batches.concentrations.columns.values()]
    hidden = [name for index, name in enumerate(species) if index not in observed]
    notes = []
    if hidden:
        notes.append(f"The counts of {abridged(hidden)}, which the table does not give.")
    if columns:
        titles = abridged((repr(name[:40]) for name in columns), _MOST_COLUMNS_NAMED)
        notes.append(f"{counted(len(columns), 'column')} that went unread: {titles}.")
    if text and text.commented_rows:
        lines = counted(text.commented_rows, "row")
        notes.append(f"{lines} behind a comment mark, from {text.first_commented_row}.")
    if converted:
        problem = f"The unit of {abridged(converted)}, which was taken to be a concentration"
        notes.append(f"{problem} and multiplied by the compartment's size.")
    return notes


def _require_exact_counts(model: Model) -> None:
    """Rows are doubles, which must hold each count and each change exactly."""
    amounts = [pair for channel in model.channels for pair in channel.change]
    for kind, pairs in (
        ("the initial count of", enumerate(model.initial)),
        ("a change in", amounts),
    ):
        for index, number in pairs:
            if abs(number) >= _EXACT_COUNTS:
                raise LimitError(
                    f"{model.source}: {kind} {model.names[index]} is {rounded_text(number, 3)}, "
                    "and counts of 2^53 or more cannot be judged"
                )


def _require_same_quantities(chunk: Chunk, first: Chunk, names: list[str]) -> None:
    def described(columns: ColumnPositions) -> list[str]:
        pairs = zip(columns.observation.species, columns.units, strict=True)
        return [
            f"[{each.name}]" if each.size != 1 and unit == "concentration" else each.name
            for each, unit in pairs
        ]

    if chunk.columns is not first.columns:
        own, wanted = described(chunk.columns), described(first.columns)
        for name in sorted(set(own) ^ set(wanted))[:1]:
            holder, other = (chunk, first) if name in own else (first, chunk)
            lacking, having = names[other.source[0]], names[holder.source[0]]
            ending = os.path.splitext(lacking)[1]
            advice = f", so name only one kind, like *{ending}" * (not having.endswith(ending))
            raise InputError(
                f"{lacking}: has no column for {name}, but {having} has one; "
                f"all the tables need the same species{advice}"
            )


def _stacked(chunk: Chunk) -> Chunk:
    """A wide table's chunk with its runs one below another, and with a column that labels them."""
    columns, runs = chunk.columns, chunk.columns.runs
    if len(runs) == 1:
        return chunk
    cells = {}
    for positions in zip(*((columns.status, run.time, *run.counts) for run in runs), strict=True):
        if positions[0] is not None:
            parts = [chunk.cells[position] for position in positions]
            if len({part.type for part in parts}) > 1:
                parts = [part.cast(pa.string()) for part in parts]
            cells[positions[0]] = pa.concat_arrays(parts)
    labels = np.repeat(np.arange(len(runs)), len(chunk.line))
    cells[-1] = pa.Array.from_buffers(pa.int64(), len(labels), [None, pa.py_buffer(labels)])
    long = replace(columns, runs=runs[:1], run=-1)
    return Chunk(long, cells, np.tile(chunk.source, len(runs)), np.tile(chunk.line, len(runs)))


def _timed(batches: Iterable[Rows], times: Floats | None) -> Iterator[Rows]:
    """Give each run's rows these times, in order."""
    count = 0
    for rows in batches:
        if times is not None:
            rows.time[:] = times[(count + np.arange(len(rows))) % len(times)]
        count += len(rows)
        yield rows


def _require_whole_runs(store: RowStore, length: int, place: Callable[[Rows, int], str]) -> None:
    """Without a time column, the rows of each file and label must be some number of whole runs."""
    count, last = 0, Rows.blank(0, store.species)
    edge = Rows.blank(1, store.species)
    edge.source[:] = -1
    for batch in chain(store, [edge]):
        rows = last + batch
        ends = np.flatnonzero(rows.key[1:] != rows.key[:-1])
        for end in ends[(count - len(last) + ends + 1) % length > 0][:1]:
            left = (count - len(last) + end + 1) % length
            problem = (
                f"a run ends here after {counted(left, 'row')}, but {length:,} times were given"
            )
            raise InputError(f"{place(rows, end)}: {problem}")
        count, last = count + len(batch), rows[-1:]


def _files(path: str) -> list[str]:
    """A file, or the visible files in a folder, which may be too many to list in a command."""
    if not os.path.isdir(path):
        return [path]
    with located(path), reading():
        names = [each.name for each in os.scandir(path) if each.is_file() and each.name[0] != "."]
        if not names:
            raise InputError("is a folder without files")
    # BioNetGen writes each run twice: its species, and its groups, which are sums of those.
    groups = {name.removesuffix(".cdat") + ".gdat" for name in names if name.endswith(".cdat")}
    names = [name for name in names if name not in groups]
    return [os.path.join(path, name) for name in sorted(names, key=natural_order)]


def _refuse_repeats(paths: list[str]) -> None:
    """A file read twice would look like runs that share their draws."""
    seen = set()
    for path in paths:
        if (whole := os.path.abspath(path)) in seen:
            raise InputError(f"{path}: is given more than once")
        seen.add(whole)
