"""Exact samples in this thread, for the rest of the package."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from ssaref.arguments import stream_index
from ssaref.core.errors import InputError, LimitError
from ssaref.core.model import Model
from ssaref.fast.blocks import Job, RunBlock
from ssaref.fast.compiler.kernel_tables import CompiledJob
from ssaref.fast.engine import FastEngine


def sample_block(
    model: Model,
    times: Sequence[Fraction],
    runs: int,
    seed: int,
    *,
    first_run: int = 0,
    max_events: int | None = None,
) -> RunBlock:
    """Runs at times that increase from 0. It gives up soon after `max_events` events in all."""
    taken = 0

    def watch(_: int, events: int) -> None:
        nonlocal taken
        taken += events
        if max_events is not None and taken > max_events:
            raise LimitError(f"{model.source}: the runs pass the limit of {max_events} events")

    if len(times) < 2 or times[0] != 0 or any(a >= b for a, b in pairwise(times)):
        raise InputError("the times must increase from 0 to the horizon")
    stream_index("the last run", stream_index("the first run", first_run) + max(runs - 1, 0))
    job = Job(model, times, stream_index("seed", seed))
    block = FastEngine(CompiledJob(job)).run(first_run, runs, watch)
    if block.counts.dtype == object:
        raise LimitError(f"{model.source}: a count passes the limit of 64 bits for samples")
    return block
