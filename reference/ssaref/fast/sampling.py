"""Exact samples in this thread, for the rest of the package."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ssaref.arguments import stream_index
from ssaref.core.errors import InputError, LimitError
from ssaref.core.model import Model
from ssaref.fast.blocks import Block, Request
from ssaref.fast.handover import Engine


def sample(
    model: Model,
    times: Sequence[Fraction],
    runs: int,
    seed: int,
    *,
    first_run: int = 0,
    max_events: int | None = None,
) -> NDArray[np.int64]:
    """The counts, run by time by species, at times that increase from 0 to the horizon."""
    return sample_block(model, times, runs, seed, first_run=first_run, max_events=max_events).counts


def sample_block(
    model: Model,
    times: Sequence[Fraction],
    runs: int,
    seed: int,
    *,
    first_run: int = 0,
    max_events: int | None = None,
) -> Block:
    """`sample` with each run's status and events. It stops soon after `max_events` in all."""
    taken = 0

    def watch(_: int, events: int) -> None:
        nonlocal taken
        taken += events
        if max_events is not None and taken > max_events:
            raise LimitError(f"{model.source}: the runs pass the limit of {max_events} events")

    if len(times) < 2 or times[0] != 0 or any(a >= b for a, b in pairwise(times)):
        raise InputError("the times must increase from 0 to the horizon")
    stream_index("the last run", stream_index("the first run", first_run) + max(runs - 1, 0))
    request = Request(model, times, stream_index("seed", seed))
    block = Engine(request).run(first_run, runs, watch)
    if block.counts.dtype == object:
        raise LimitError(f"{model.source}: a count passes the limit of 64 bits for samples")
    return block
