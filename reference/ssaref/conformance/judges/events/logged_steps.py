"""Event logs in the form that the judge reads: a table with a row for each step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter

import numpy as np

from ssaref.array_types import Flags, Floats, Integers
from ssaref.conformance.transport.failures import NonsenseError
from ssaref.conformance.transport.long_replies import EventTable
from ssaref.core.model import Model
from ssaref.protocol.messages import EventRow, PathReply

# How a step lies to the executions and the scheduled instants of its run.
BEFORE_ANY, STRAIGHT_AFTER, LATER = range(3)
_COUNTS_AT_ONCE = 2**18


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
) -> Iterator[LoggedSteps]:
    """A row for each event, and one for the wait up to the horizon unless the budget ran out.

    They come in batches, since fresh memory for a long path would cost more than judging it.
    """
    logs: list[Sequence[EventRow]] = [path.events for path in paths]
    if not isinstance(logs[0], EventTable):
        logs = [list(chain.from_iterable(logs))]
    for events in logs:
        require_width(model, events)
    # Row 0 of these columns is the start of every run, and the events follow.
    logs.insert(0, [(0.0, None, list(model.initial))])
    columns = zip(*(event_columns(model, events) for events in logs), strict=True)
    times, channels, states = map(np.concatenate, columns)
    lengths = np.array([len(path.events) for path in paths])
    is_cut = np.array([path.status == "budget-exhausted" for path in paths])
    sizes = lengths + ~(is_cut | (lengths >= (np.inf if budget is None else budget)))
    first_steps, first_rows = sizes.cumsum() - sizes, 1 + lengths.cumsum() - lengths

    count, batch = int(sizes.sum()), 1 + _COUNTS_AT_ONCE // len(model.species)
    for first in range(0, max(count, 1), batch):
        step = np.arange(first, min(first + batch, count))
        run = np.searchsorted(first_steps, step, "right") - 1
        index = step - first_steps[run]
        is_event, row = index < lengths[run], first_rows[run] + index
        earlier = np.where(index > 0, row - 1, 0)
        later, start, exact = np.where(is_event, row, earlier), times[earlier], np.zeros(len(step))
        # After an event past the horizon, the last wait must not be reported as negative too.
        end = np.where(is_event, times[later], np.maximum(horizon, start))
        before, after = states.take(earlier, axis=0), states.take(later, axis=0)
        channel = np.where(is_event, channels[later], np.nan)
        yield LoggedSteps(run, index, start, end, before, after, is_event, channel, exact, exact)
