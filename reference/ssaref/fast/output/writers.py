"""Streaming an ensemble to CSV, NumPy or Parquet, whole or not at all. [implements ENS-4, ENS-5]"""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.core.errors import InputError, LimitError
from ssaref.core.exact.rationals import exact_text
from ssaref.fast.blocks import STATUS_NAMES, Job, RunBlock
from ssaref.fast.output.csv_rows import CsvRows
from ssaref.formats.files import replacing

FORMAT_VERSION = 1
ROW_GROUP_CELLS = 2**22
LEAST_ROW_GROUP = 2**12


class Output(NamedTuple):
    """A worker prepares each block, and the results are written in order of run."""

    prepare: Callable[[RunBlock], Any]
    write: Callable[[Any], object]


@contextmanager
def output_file(path: Path | None, job: Job) -> Iterator[Output]:
    """The output that a file's name asks for. With no file, blocks are dropped."""
    if path is None:
        yield Output(lambda block: None, lambda prepared: None)
        return
    formats = {".csv": _csv, ".npy": _npy, ".npz": _npz, ".parquet": _parquet}
    if path.suffix.lower() not in formats:
        raise InputError(f"{path}: the name must end in .csv, .npy, .npz or .parquet")
    with (
        replacing(path) as scratch,
        scratch.open("wb") as file,
        formats[path.suffix.lower()](file, job) as output,
    ):
        yield output


def _columns(job: Job) -> list[str]:
    columns = ["run", "time", *job.names] + ["status"] * (job.budget is not None)
    for name in ("run", "time", "status"):
        if columns.count(name) > 1:
            raise InputError(
                f"{job.model.source}: the table has its own column {name}, so it cannot hold "
                "a species or variable of that name; rename it, or write .npz"
            )
    return columns


def _description(job: Job) -> str:
    settings = {"seed": job.seed, "runs": job.runs, "budget": job.budget}
    horizon = exact_text(job.times[-1])
    return json.dumps({"format": FORMAT_VERSION, "horizon": horizon, **settings})


@contextmanager
def _csv(file: IO[bytes], job: Job) -> Iterator[Output]:
    file.write(f"{','.join(_columns(job))}\n".encode())  # Names need no quoting.
    yield Output(CsvRows(job), file.write)


def _fitting(counts: NDArray[Any]) -> NDArray[Any]:
    if counts.dtype == object:
        raise LimitError("a count is too large for this format to hold exactly; write .csv")
    return counts


def _start_array(file: IO[bytes], kind: Any, *shape: int) -> None:
    header = {"descr": np.dtype(kind).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)


@contextmanager
def _npy(file: IO[bytes], job: Job) -> Iterator[Output]:
    """The header fixes the type before any run is made, so a budget means floats, for NaN."""
    whole = job.budget is None and not job.has_variables
    shape = job.runs, len(job.times), len(job.names)
    _start_array(file, np.int64 if whole else np.float64, *shape)
    yield Output(lambda block: _fitting(block.counts if whole else block.with_gaps()), file.write)


@contextmanager
def _npz(file: IO[bytes], job: Job) -> Iterator[Output]:
    """A zip archive is written one array at a time, so statuses and events wait in other files."""
    with zipfile.ZipFile(file, "w") as archive, ExitStack() as stack:

        def member(name: str) -> IO[bytes]:
            return archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True)

        status, events = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))
        _start_array(status, STATUS_NAMES.dtype, job.runs)
        _start_array(events, np.int64, job.runs)
        with member("counts") as counts, _npy(counts, job) as (prepare, _):

            def write(arrays: tuple[NDArray[Any], ...]) -> None:
                for target, array in zip((counts, status, events), arrays, strict=True):
                    target.write(array.tobytes())

            yield Output(lambda b: (prepare(b), STATUS_NAMES[b.status], b.events), write)
        for name, waiting in (("status", status), ("events", events)):
            waiting.seek(0)
            with member(name) as target:
                shutil.copyfileobj(waiting, target)
        labels = job.float_times(), job.names, _description(job)
        for name, values in zip(("time", "species", "ssaref"), labels, strict=True):
            with member(name) as target:
                np.save(target, np.array(values))


@contextmanager
def _parquet(file: IO[bytes], job: Job) -> Iterator[Output]:
    """Row groups have a fixed size, so that the bytes do not depend on the blocks."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    names, times = _columns(job), job.float_times()
    species = len(job.model.species)
    numbers = [pa.int64()] * species + [pa.float64()] * (len(job.names) - species)
    kinds = [pa.int64(), pa.float64(), *numbers, pa.string()]
    schema = pa.schema(zip(names, kinds, strict=False), {"ssaref": _description(job)})
    group_rows = max(ROW_GROUP_CELLS // len(names), LEAST_ROW_GROUP)

    def prepare(block: RunBlock) -> Any:
        runs = np.arange(block.first_run, block.first_run + len(block)).repeat(len(times))
        gaps = block.gaps().ravel() if block.has_gaps() else None
        counts = _fitting(block.counts).reshape(len(runs), len(numbers)).T.copy()
        columns = [runs, np.tile(times, len(block))]
        columns += [pa.array(x, kind, mask=gaps) for x, kind in zip(counts, numbers, strict=True)]
        if job.budget is not None:
            columns.append(pa.array(STATUS_NAMES).take(block.status.repeat(len(times))))
        return pa.table(columns, schema=schema)

    held = [schema.empty_table()]

    def flush(least: int) -> None:
        while sum(map(len, held)) >= least:
            table = pa.concat_tables(held)
            writer.write_table(table[:group_rows].combine_chunks(), group_rows)
            held[:] = [table[group_rows:]]

    def write(table: Any) -> None:
        held.append(table)
        flush(group_rows)

    with pq.ParquetWriter(file, schema) as writer:
        yield Output(prepare, write)
        flush(1)
