"""The rows of event or sample tables as numbers, and their sorting by run in bounded memory."""

import os
from bisect import bisect, bisect_left
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import IO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ssaref.array_types import Flags, Floats, Integers

Keys = NDArray[np.complex128]

BATCH_NUMBERS = 2**19
_FEWEST_COMPRESSED = 64  # species
_BLOCK_NUMBERS = 2**15  # These are compressed together.
_FEW_RUNS = 32
_SAMPLE_EVERY = 256
_FIELDS = 7  # columns before the state


class Rows:
    """A matrix with a row for each row of a table. The other attributes are views of it."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix = matrix
        self.source = matrix[:, 0]  # the index of the file
        self.label = matrix[:, 1]  # the run's number within its file
        # Both of those as one key for a run, since NumPy orders complex numbers as pairs.
        self.key = matrix[:, :2].view(np.complex128)[:, 0]
        self.line = matrix[:, 2]
        self.time = matrix[:, 3]
        self.error = matrix[:, 4]  # how far printing may have moved the time, up or down
        self.channel = matrix[:, 5]  # from 1, or NaN
        self.is_cut_short = matrix[:, 6]  # 1 if the status says that the run stopped early here
        self.state = matrix[:, _FIELDS:]

    @staticmethod
    def blank(count: int, species: int) -> "Rows":
        return Rows(np.zeros((count, _FIELDS + species)))

    def with_state(self, state: Floats) -> "Rows":
        return Rows(np.concatenate([self.matrix[:, :_FIELDS], state], axis=1))

    def __len__(self) -> int:
        return len(self.matrix)

    def __getitem__(self, which: slice | Integers | Flags) -> "Rows":
        return Rows(self.matrix[which])

    def __add__(self, other: "Rows") -> "Rows":
        return Rows(np.concatenate([self.matrix, other.matrix]))


# No library sorts as cheaply. On 10⁷ rows, Arrow and Polars need over ten times this memory, which
# grows with the rows. DuckDB spills to disk, but needs twice the memory and 3 times the CPU time.
class RowStore:
    """An external sort by run, which keeps the order of the rows within each run."""

    def __init__(self, scratch: IO[bytes], species: int) -> None:
        self.species, self._width = species, _FIELDS + species
        kind = _CompressedFile if species >= _FEWEST_COMPRESSED else _RowFile
        self._file = kind(scratch, self._width)
        self._bounds = [0]  # the row at which each chunk starts, then the number of rows
        self._samples = [np.zeros(0, np.complex128)]  # of the keys
        # For each chunk of a few runs, by its first row: their keys and their lengths.
        self._few_runs: dict[int, tuple[Keys, Integers]] = {}
        self._random = np.random.default_rng(0)
        self._cuts: list[Integers] = []  # for each chunk, where each range of keys starts

    def __len__(self) -> int:
        return self._bounds[-1]

    def add(self, rows: Rows) -> None:
        self._file.write(len(self), rows.matrix)
        firsts = np.flatnonzero(np.append(True, rows.key[1:] != rows.key[:-1]))
        if len(firsts) <= _FEW_RUNS:
            self._few_runs[len(self)] = rows.key[firsts], np.diff(firsts, append=len(rows))
        self._bounds.append(len(self) + len(rows))
        # Even spacing could match the period of interleaved runs. Only batch sizes depend on this.
        chosen = self._random.integers(len(rows), size=len(rows) // _SAMPLE_EVERY + 1)
        self._samples.append(rows.key[chosen])

    def sort(self, relabel: Callable[[Floats], Floats]) -> None:
        """Sort each chunk by the final labels, and cut it into ranges of keys.

        The pivots are sampled keys, about a batch of rows apart. Each is a range by itself, so
        every range either fits in a batch or is a single run, which needs no sorting.
        """
        samples = np.concatenate(self._samples)
        samples.imag = relabel(samples.imag)
        step = max(BATCH_NUMBERS // self._width // _SAMPLE_EVERY, 1)
        pivots = np.unique(np.sort(samples)[step::step])
        for start, stop in pairwise(self._bounds):
            keys = self._sorted_chunk(start, stop, relabel)
            edges = np.stack([keys.searchsorted(pivots), keys.searchsorted(pivots, "right")], 1)
            self._cuts.append(start + np.concatenate([[0], edges.ravel(), [len(keys)]]))

    def _sorted_chunk(self, start: int, stop: int, relabel: Callable[[Floats], Floats]) -> Keys:
        """Sort a chunk, and return its keys. One that is known to be in order is not read."""
        if start in self._few_runs:
            keys, lengths = self._few_runs.pop(start)
            if (relabel(keys.imag) == keys.imag).all() and (keys[:-1] < keys[1:]).all():
                return np.repeat(keys, lengths)
        rows = Rows(self._file.read(start, stop))
        labels = relabel(rows.label)
        is_relabelled = (labels != rows.label).any()
        rows.label[:] = labels
        ordered = _by_run(rows)
        if is_relabelled or ordered is not rows:
            self._file.write(start, ordered.matrix)
        return ordered.key.copy()

    def __iter__(self) -> Iterator[Rows]:
        """All the rows, run by run. A batch may end in the middle of a run."""
        waiting: list[Floats] = []
        size = 0
        for index, (starts, stops) in enumerate(pairwise(np.transpose(self._cuts))):
            is_one_run, chunks = index % 2 == 1, np.flatnonzero(starts < stops)
            for chunk in chunks:
                waiting.append(self._file.read(starts[chunk], stops[chunk]))
                size += waiting[-1].size
                if size >= BATCH_NUMBERS // 2 and (is_one_run or chunk == chunks[-1]):
                    yield _joined(waiting)
                    waiting, size = [], 0
        if waiting:
            yield _joined(waiting)


class _RowFile:
    """Rows by their numbers, in a scratch file."""

    def __init__(self, scratch: IO[bytes], width: int) -> None:
        self._scratch, self._width = scratch, width

    def write(self, start: int, matrix: Floats) -> None:
        self._scratch.seek(start * self._width * 8)
        self._scratch.write(matrix.data)

    def read(self, start: int, stop: int) -> Floats:
        matrix = np.empty((stop - start, self._width))
        self._scratch.seek(int(start) * self._width * 8)
        self._scratch.readinto(matrix.data)  # type: ignore[attr-defined]
        return matrix


class _CompressedFile(_RowFile):
    """For wide rows, which mostly repeat the row above. A write adds rows, or repeats a range."""

    def __init__(self, scratch: IO[bytes], width: int) -> None:
        super().__init__(scratch, width)
        self._codec, self._starts = pa.Codec("lz4_raw"), list[int]()
        self._blocks: dict[int, tuple[int, int, int]] = {}  # by first row: rows, offset, bytes

    def write(self, start: int, matrix: Floats) -> None:
        self._scratch.seek(0, os.SEEK_END)
        length = max(_BLOCK_NUMBERS // self._width, 4)
        for first in range(0, len(matrix), length):
            rows = matrix[first : first + length]
            if start + first not in self._blocks:
                self._starts.append(start + first)
            packed = self._codec.compress(rows.data)
            self._blocks[start + first] = len(rows), self._scratch.tell(), len(packed)
            self._scratch.write(packed)

    def read(self, start: int, stop: int) -> Floats:
        matrix = np.empty((stop - start, self._width))
        for first in self._starts[
            bisect(self._starts, start) - 1 : bisect_left(self._starts, stop)
        ]:
            count, offset, size = self._blocks[first]
            self._scratch.seek(offset)
            block = self._codec.decompress(self._scratch.read(size), count * self._width * 8)
            rows = np.frombuffer(block).reshape(count, -1)[max(start - first, 0) : stop - first]
            matrix[max(first - start, 0) :][: len(rows)] = rows
        return matrix


def _joined(parts: list[Floats]) -> Rows:
    return _by_run(Rows(np.concatenate(parts) if len(parts) > 1 else parts[0]))


def _by_run(rows: Rows) -> Rows:
    if (rows.key[:-1] <= rows.key[1:]).all():
        return rows
    # NumPy uses radix sort for 16-bit integers, which is much quicker.
    columns = [column - column.min() for column in (rows.label, rows.source)]
    narrow = [c.astype(np.uint16) if c.max() < 2**16 else c for c in columns]
    return Rows(rows.matrix.take(np.lexsort(narrow), axis=0))
