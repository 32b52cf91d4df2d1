"""An ensemble in memory, as an array with labelled axes: `ssaref.ensemble`."""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from ssaref.arguments import Number
from ssaref.errors import LimitError
from ssaref.fast.blocks import STATUS_NAMES, Block
from ssaref.fast.workers import blocks, make_job
from ssaref.formats.models import ModelSource

if TYPE_CHECKING:
    from xarray import DataArray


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
) -> DataArray:
    """Many exact paths at `points` equal steps from 0 to the horizon, by run, time and species.

    Run i is the path of `simulate(model, horizon, seed=seed, run=i)`. The coordinates `status` and
    `events` describe each run. A run that exhausts its `budget` is NaN after its last event.
    `jobs` is the number of threads, by default one for each core; `scheduler` is a Dask address.
    """
    import psutil
    from xarray import DataArray  # Slow to import, and the command has no need of it.

    job = make_job(model, horizon, points, runs, seed, jobs, budget, scheduler)
    request = job.request
    size = 8 * job.runs * (request.cells + 4)
    if size > 2**27 and size > psutil.virtual_memory().total:
        raise LimitError(
            f"the ensemble needs {size / 1e9:,.0f} GB, more than this machine's memory; "
            "`ssaref ensemble --out FILE` streams it to a file"
        )
    whole = Block.empty(request, 0, job.runs)
    with closing(blocks(job, lambda block: block, lambda runs, events: None)) as results:
        for block in results:
            whole.insert(block)
    return DataArray(
        whole.with_gaps() if whole.has_gaps() else whole.counts,
        dims=("run", "time", "species"),
        coords={
            "run": np.arange(job.runs),
            "time": request.float_times(),
            "species": np.array(request.model.names, str),
            "status": ("run", STATUS_NAMES[whole.status]),
            "events": ("run", whole.events),
        },
        name="count",
        attrs={"seed": request.seed},
    )
