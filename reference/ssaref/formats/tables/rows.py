"""Rows of event or sample tables as numbers, and their regrouping by run in bounded memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import IO

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Floats

Keys = NDArray[np.complex128]

BATCH_NUMBERS = 2**19
_SAMPLE_EVERY = 256
_FIELDS = 7  # that come before the state


@dataclass(frozen=True)
class Rows:
    """A matrix with a row for each row of a table. The properties are views of its columns."""

    matrix: Floats

    @staticmethod
    def blank(count: int, species: int) -> "Rows":
        return Rows(np.zeros((count, _FIELDS + species)))

    def __len__(self) -> int:
        return len(self.matrix)

    def __getitem__(self, which: slice | NDArray[np.int64] | NDArray[np.bool_]) -> "Rows":
        return Rows(self.matrix[which])

    def __add__(self, other: "Rows") -> "Rows":
        return Rows(np.concatenate([self.matrix, other.matrix]))

    @property
    def source(self) -> Floats:
        """The index of the file."""
        return self.matrix[:, 0]

    @property
    def label(self) -> Floats:
        """The run's number within its file."""
        return self.matrix[:, 1]

    @property
    def key(self) -> Keys:
        """Source and label as one number, since NumPy orders complex numbers as pairs."""
        return self.matrix[:, :2].view(np.complex128)[:, 0]

    @property
    def line(self) -> Floats:
        return self.matrix[:, 2]

    @property
    def time(self) -> Floats:
        return self.matrix[:, 3]

    @property
    def error(self) -> Floats:
        """How far printing may have moved the time."""
        return self.matrix[:, 4]

    @property
    def channel(self) -> Floats:
        """From 1, or NaN."""
        return self.matrix[:, 5]

    @property
    def is_cut_short(self) -> Floats:
        """1 where the status says that the run ended here, before the horizon."""
        return self.matrix[:, 6]

    @property
    def state(self) -> Floats:
        return self.matrix[:, _FIELDS:]


class RowStore:
    """An external sort by run, which keeps the order of the rows within each run."""

    def __init__(self, scratch: IO[bytes], species: int) -> None:
        self._scratch, self._width = scratch, _FIELDS + species
        self._bounds = [0]  # of the blocks, in rows
        self._samples: list[Keys] = []
        self._random = np.random.default_rng(0)
        self._cuts: list[NDArray[np.int64]] = []  # for each block, where each range of keys starts

    def __len__(self) -> int:
        return self._bounds[-1]

    def add(self, rows: Rows) -> None:
        self._write(len(self), rows)
        self._bounds.append(len(self) + len(rows))
        # At random, since interleaved runs have a period. It decides only the size of batches.
        chosen = self._random.integers(len(rows), size=len(rows) // _SAMPLE_EVERY + 1)
        self._samples.append(rows.key[chosen])

    def sort(self, relabel: Callable[[Floats], Floats]) -> None:
        """Sort each block by the final labels, and cut it into ranges of keys.

        Every so many rows a key is chosen, and it is a range by itself. So any other range, over
        all blocks, is about the size of a batch, however long the runs are.
        """
        samples = np.concatenate([np.zeros(0, np.complex128), *self._samples])
        samples.imag = relabel(samples.imag)
        step = max(BATCH_NUMBERS // self._width // _SAMPLE_EVERY, 1)
        chosen = np.unique(np.sort(samples)[step::step])
        for start, stop in pairwise(self._bounds):
            rows = self._read(start, stop)
            labels = relabel(rows.label)
            is_relabelled = (labels != rows.label).any()
            rows.label[:] = labels
            ordered = _by_run(rows)
            if is_relabelled or ordered is not rows:
                self._write(start, ordered)
            keys = ordered.key.copy()
            edges = np.stack([keys.searchsorted(chosen), keys.searchsorted(chosen, "right")], 1)
            self._cuts.append(start + np.concatenate([[0], edges.ravel(), [len(rows)]]))

    def __iter__(self) -> Iterator[Rows]:
        """All the rows, run by run. A batch may end in the middle of a run."""
        waiting: list[Floats] = []
        size = 0
        for index, (starts, stops) in enumerate(pairwise(np.transpose(self._cuts))):
            is_one_run = index % 2 == 1
            for block in np.flatnonzero(starts < stops):
                waiting.append(self._read(starts[block], stops[block]).matrix)
                size += waiting[-1].size
                if is_one_run and size >= BATCH_NUMBERS // 2:
                    yield _by_run(Rows(np.concatenate(waiting)))
                    waiting, size = [], 0
            if size >= BATCH_NUMBERS // 2:
                yield _by_run(Rows(np.concatenate(waiting)))
                waiting, size = [], 0
        if waiting:
            yield _by_run(Rows(np.concatenate(waiting)))

    def _write(self, start: int, rows: Rows) -> None:
        self._scratch.seek(start * self._width * 8)
        self._scratch.write(rows.matrix.data)

    def _read(self, start: int, stop: int) -> Rows:
        matrix = np.empty((stop - start, self._width))
        self._scratch.seek(int(start) * self._width * 8)
        self._scratch.readinto(matrix.data)  # type: ignore[attr-defined]
        return Rows(matrix)


def _by_run(rows: Rows) -> Rows:
    keys = rows.key
    if (keys[:-1] <= keys[1:]).all():
        return rows
    # Small integers are sorted by radix, which is much quicker.
    columns = [column - column.min() for column in (rows.label, rows.source)]
    narrow = [c.astype(np.uint16) if c.max() < 2**16 else c for c in columns]
    return Rows(rows.matrix.take(np.lexsort(narrow), axis=0))
