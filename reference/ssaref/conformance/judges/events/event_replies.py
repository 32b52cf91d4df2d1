"""Paths from the protocol, turned into steps."""

from itertools import chain
from operator import itemgetter

import numpy as np

from ssaref.conformance.judges.events.steps import Steps
from ssaref.conformance.transport.failures import NonsenseError
from ssaref.core.model import Model
from ssaref.protocol.messages import PathReply


def path_steps(model: Model, paths: list[PathReply], horizon: float, budget: int | None) -> Steps:
    """A row for each event, and one for the wait into the horizon unless the budget ended it."""
    events = list(chain.from_iterable(path.events for path in paths))
    width, count = len(model.species), len(events)
    states = list(map(itemgetter(2), events))
    if set(map(len, states)) - {width}:
        raise NonsenseError(f"an event's state does not have {width} counts")

    lengths = np.array([len(path.events) for path in paths])
    is_cut = np.array([path.status == "budget-exhausted" for path in paths])
    sizes = lengths + ~(is_cut | (lengths >= (np.inf if budget is None else budget)))
    index = np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)
    is_event = index < np.repeat(lengths, sizes)

    end, channel = np.full(len(index), horizon), np.full(len(index), np.nan)
    after = np.zeros((len(index), width))
    end[is_event] = np.fromiter(map(itemgetter(0), events), np.float64, count)
    channel[is_event] = np.array(list(map(itemgetter(1), events)), dtype=np.float64)
    counts = np.fromiter(chain.from_iterable(states), np.float64, count * width)
    after[is_event] = counts.reshape(count, width)
    start, before = np.roll(end, 1), np.roll(after, 1, axis=0)
    start[index == 0], before[index == 0] = 0, model.initial
    after[~is_event] = before[~is_event]
    end[~is_event] = np.maximum(horizon, start[~is_event])  # A late event is the fault, not this.

    run, exact = np.repeat(np.arange(len(paths)), sizes), np.zeros(len(index))
    return Steps(run, index, start, end, before, after, is_event, channel, exact, exact)
