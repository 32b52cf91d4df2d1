"""Samples without the extra rows that a simulator may write at each execution."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ssaref.array_types import Floats
from ssaref.conformance.audit.sample_tables import whole_runs
from ssaref.core.errors import InputError
from ssaref.formats.tables.rows import Rows
from ssaref.formats.tables.table import Batches, Table
from ssaref.formats.wording import counted


@dataclass(frozen=True)
class _LastRows(Batches):
    """Of a run's rows at one time, only the last. With `kept`, only at those times."""

    kept: Floats | None = None

    def __iter__(self) -> Iterator[Rows]:
        held = Rows.blank(0, len(self.observation.model.species))
        for batch in super().__iter__():
            rows = held + batch
            is_last = (rows.key[1:] != rows.key[:-1]) | (rows.time[1:] != rows.time[:-1])
            yield from self._among_kept(rows[:-1][is_last])
            held = rows[-1:]
        yield from self._among_kept(held)

    def _among_kept(self, rows: Rows) -> list[Rows]:
        rows = rows if self.kept is None else rows[np.isin(rows.time, self.kept)]
        return [rows] if len(rows) else []


def on_common_times(table: Table) -> tuple[Table, list[str]]:
    """The table at the times that all its runs have, and a note if that leaves rows out.

    The times of the other rows may depend on the path, so their states cannot be judged.
    """
    with suppress(InputError):
        if len(deque(whole_runs(table), 1)):
            return table, []
    batches, runs, times = _LastRows(**vars(table.batches)), 0, Counter[float]()
    key, time = np.nan + 0j, np.inf
    for rows in batches:
        is_new = (rows.key != np.append(key, rows.key[:-1])) | (
            np.diff(rows.time, prepend=time) < 0
        )
        runs, key, time = runs + int(is_new.sum()), rows.key[-1], rows.time[-1]
        times.update(rows.time.tolist())
    kept = np.array([each for each, count in times.items() if count == runs])
    if not kept.any():
        return table, []
    extra = counted(len(table.batches) - runs * len(kept), "row")
    note = f"{extra} at a time that is repeated, or that not every run has, as at an execution."
    return replace(table, batches=replace(batches, kept=kept)), [note]
