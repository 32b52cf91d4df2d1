"""Exact samples in this thread, for the rest of the package."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ssaref.errors import LimitError
from ssaref.fast.blocks import Block, Request, run_exactly
from ssaref.model import Model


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

    request = Request(model, times, seed)
    block = Block.empty(request, first_run, runs)
    for index in range(runs):
        run_exactly(request, block, index, watch)
    if block.counts.dtype == object:
        raise LimitError(f"{model.source}: a count passes the limit of 64 bits for samples")
    return block
