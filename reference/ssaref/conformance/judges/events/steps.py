"""Event logs in the form that the judge reads: one row for each wait."""

from dataclasses import dataclass

from ssaref.array_types import Flags, Floats, Integers


@dataclass(frozen=True)
class Steps:
    """Some consecutive waits of some runs. A run's rows are adjacent and in order.

    A wait ends in an event or, for the last of a run that reached the horizon, at the horizon. A
    long run may be split over several batches.
    """

    run: Integers  # as messages should name it
    index: Integers  # how many events the run had before this wait
    start: Floats
    end: Floats
    before: Floats  # row by species
    after: Floats  # the same as `before` where there is no event
    is_event: Flags
    channel: Floats  # from 1, or NaN where the log does not say
    # How far printing may have moved each time from the simulator's own.
    start_error: Floats
    end_error: Floats
