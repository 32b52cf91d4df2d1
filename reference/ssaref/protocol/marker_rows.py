"""The rule for the marker rows with which many simulators open and close an event log.

A marker is no event: it repeats the state before it, at time 0 or at or after the horizon.
"""

from typing import Any


def is_marker_time(time: Any, horizon: float, error: Any = 0) -> Any:
    """Whether a row that changes nothing is a marker, given its time. Arrays work too.

    `error` is how far printing may have moved the time.
    """
    # The last factor allows for a closing time that was computed as t + (T − t), and rounded.
    return (time == 0) | (time + error >= horizon * (1 - 1e-13))


def without_markers(rows: list[Any], initial: list[Any], horizon: float) -> list[Any]:
    """The events among rows of (time, channel, state). A row that names a channel is an event."""

    def is_marker(index: int) -> Any:
        time, channel, state = rows[index]
        before = rows[index - 1][2] if index else initial
        return channel is None and state == before and is_marker_time(time, horizon)

    # A run has at most one opening row, but it may have several closing ones.
    start, stop = 1 if rows and is_marker(0) else 0, len(rows)
    while stop > start and is_marker(stop - 1) and rows[stop - 1][0] > 0:
        stop -= 1
    return rows[start:stop]
