"""Event logs in the form that the judge reads: a table with a row for each step."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter

import numpy as np

from ssaref.array_types import Flags, Floats, Integers
from ssaref.conformance.transport.event_tables import EventTable
from ssaref.conformance.transport.failures import NonsenseError
from ssaref.core.model import Model
from ssaref.protocol.messages import EventRow, PathReply

# How a step lies to the executions and the scheduled instants of its run.
BEFORE_ANY, STRAIGHT_AFTER, LATER = range(3)


@dataclass(frozen=True)
class Intervals:
    """For a model that is not plain: what holds in each step, between two scheduled instants."""

    models: list[Model]  # the plain model of each phase
    phase: Integers
    since: Integers  # BEFORE_ANY, STRAIGHT_AFTER or LATER
    watched_until: Floats  # The wait would have been cut short no sooner than this.

    def __getitem__(self, chosen: slice | Flags) -> "Intervals":
        return Intervals(
            self.models, self.phase[chosen], self.since[chosen], self.watched_until[chosen]
        )


@dataclass(frozen=True)
class LoggedSteps:
    """Consecutive steps of some runs. A run's rows are adjacent and in order.

    A step is a wait that ends in an event, or else at the horizon. A long run may be split over
    several of these tables.
    """

    run: Integers  # the number by which messages name the run
    index: Integers  # how many events the run had before this step
    start: Floats
    end: Floats
    before: Floats  # the state, with a column for each species
    after: Floats  # the same as `before` if there is no event
    is_event: Flags
    channel: Floats  # from 1, or NaN if the log does not say
    # How far the rounding of a printed time may have moved it from the simulator's own, up or down.
    # The times of a run were all rounded in the same direction, or all to nearest.
    start_error: Floats
    end_error: Floats
    intervals: Intervals | None = None  # With these, a wait may also end at an instant.

    def rows(self, chosen: slice | Flags) -> "LoggedSteps":
        columns = (column for column in vars(self).values() if column is not None)
        return LoggedSteps(*(column[chosen] for column in columns))

    def model_at(self, row: int, model: Model) -> Model:
        """The plain model whose rates hold during a step."""
        return self.intervals.models[self.intervals.phase[row]] if self.intervals else model


def require_width(model: Model, events: Sequence[EventRow]) -> None:
    examples = events[:1] if isinstance(events, EventTable) else events
    if set(map(len, map(itemgetter(2), examples))) - {len(model.species)}:
        raise NonsenseError(f"each state must have {len(model.species)} counts")


def event_columns(model: Model, events: Sequence[EventRow]) -> tuple[Floats, Floats, Floats]:
    """The times, the channels (NaN for null) and the states of some events."""
    if isinstance(events, EventTable):
        return events.rows[:, 0], events.rows[:, 1], events.rows[:, 2:]
    count, width = len(events), len(model.species)
    times = np.fromiter(map(itemgetter(0), events), np.float64, count)
    channels = np.array(list(map(itemgetter(1), events)), dtype=np.float64)
    counts = np.fromiter(chain.from_iterable(map(itemgetter(2), events)), np.float64, count * width)
    return times, channels, counts.reshape(count, width)


def path_steps(
    model: Model, paths: list[PathReply], horizon: float, budget: int | None
) -> LoggedSteps:
    """A row for each event, and one for the wait up to the horizon unless the budget ran out."""
    logs: list[Sequence[EventRow]] = [path.events for path in paths]
    if not isinstance(logs[0], EventTable):
        logs = [list(chain.from_iterable(logs))]
    for events in logs:
        require_width(model, events)
    columns = zip(*(event_columns(model, events) for events in logs), strict=True)
    lengths = np.array([len(path.events) for path in paths])
    is_cut = np.array([path.status == "budget-exhausted" for path in paths])
    sizes = lengths + ~(is_cut | (lengths >= (np.inf if budget is None else budget)))
    index = np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)
    is_event = index < np.repeat(lengths, sizes)

    end, channel = np.full(len(index), horizon), np.full(len(index), np.nan)
    after = np.zeros((len(index), len(model.species)))
    end[is_event], channel[is_event], after[is_event] = map(np.concatenate, columns)
    start, before = np.roll(end, 1), np.roll(after, 1, axis=0)
    start[index == 0], before[index == 0] = 0, model.initial
    after[~is_event] = before[~is_event]
    # After an event past the horizon, the last wait must not be reported as negative too.
    end[~is_event] = np.maximum(horizon, start[~is_event])

    run, exact = np.repeat(np.arange(len(paths)), sizes), np.zeros(len(index))
    return LoggedSteps(run, index, start, end, before, after, is_event, channel, exact, exact)
