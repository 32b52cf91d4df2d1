"""An ensemble in memory, as an array with labelled axes: `ssaref.ensemble`."""

from __future__ import annotations

from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ssaref.arguments import Number
from ssaref.core.errors import LimitError
from ssaref.fast.blocks import STATUS_NAMES, RunBlock
from ssaref.fast.output.variables import with_variables
from ssaref.fast.workers import blocks, make_job
from ssaref.formats.models.loading import ModelSource, Settings, as_model

if TYPE_CHECKING:
    from xarray import DataArray

BYTES_PER_RUN = 100  # Its number, status and totals.


def ensemble(
    model: ModelSource,
    horizon: Number,
    *,
    points: int,
    runs: int,
    seed: int,
    jobs: int | None = None,
    budget: int | None = None,
    scheduler: str | None = None,
    variables: bool = False,
    set: Settings = None,
) -> DataArray:
    """Many exact paths at `points` equal steps from 0 to the horizon, by run, time and species.

    Run i is the path of `simulate(model, horizon, seed=seed, run=i)`. The coordinates `status` and
    `events` describe each run. A run that exhausts its `budget` is NaN after its last event.
    `jobs` is the number of threads, by default one for each core; `scheduler` is a Dask address.
    With `variables`, the model's variables follow its species, and the array is of floats.
    """
    import psutil
    from xarray import DataArray  # Slow to import, and the command has no need of it.

    job = make_job(
        as_model(model, set), horizon, points, runs, seed, jobs, budget, scheduler, variables
    )
    times = job.float_times()
    size = job.runs * (8 * job.cells + BYTES_PER_RUN)
    if size > psutil.virtual_memory().total:
        raise LimitError(
            f"the ensemble needs {size / 1e9:,.0f} GB, more than this machine's memory; "
            "`ssaref ensemble --out FILE` streams it to a file"
        )
    whole = RunBlock.empty(job, 0, job.runs)
    if job.has_variables:
        whole.counts = np.empty((job.runs, len(times), len(job.names)))
    with closing(blocks(job, partial(with_variables, job), lambda runs, events: None)) as results:
        for block in results:
            whole.insert(block)
    counts = whole.with_gaps() if whole.has_gaps() else whole.counts
    coordinates = {
        "run": np.arange(job.runs),
        "time": times,
        "species": np.array(job.names, str),
        "status": ("run", STATUS_NAMES.take(whole.status)),
        "events": ("run", whole.events),
    }
    return DataArray(counts, coordinates, ("run", "time", "species"), "count", {"seed": job.seed})
