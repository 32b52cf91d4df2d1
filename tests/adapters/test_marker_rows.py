"""A function, a built-in adapter and an audit agree on which rows of a log are events."""

import math

import pytest

from ssaref.adapters.driver import logged_events
from ssaref.conformance.audit.event_logs import EventLog
from ssaref.formats.tables.table import open_table
from ssaref.protocol.export import model_message
from ssaref.protocol.function_adapter import FunctionAdapter
from ssaref.protocol.marker_rows import without_markers
from ssaref.protocol.messages import EventsRequest
from tests.support import build

MODEL, HORIZON = build({"X": 0}, ("-> X", 1)), 2.0
JUST_BEFORE = math.nextafter(HORIZON, 0)


def from_a_function(rows):
    request = EventsRequest(model_message(MODEL), HORIZON, None, 1, 1)
    [path] = FunctionAdapter([lambda model, horizon: rows]).answer(request).paths
    return [time for time, _, _ in path.events]


def from_an_adapter(rows):
    return [time for time, _, _ in logged_events(rows, HORIZON)]


def from_a_table(rows):
    columns = {"time": [time for time, _ in rows], "X": [count for _, count in rows]}
    with open_table(MODEL, columns, for_events=True) as table:
        log = EventLog(table, HORIZON, True)
        return [time for marked in log.marked() for time in marked.rows.time[marked.is_event]]


@pytest.mark.parametrize("event_times", [from_a_function, from_an_adapter, from_a_table])
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([], []),
        ([[2.0, 0]], []),
        ([[0.5, 1], [2.0, 1]], [0.5]),
        ([[0.5, 1], [JUST_BEFORE, 1], [2.0, 1]], [0.5]),
        ([[0.5, 1], [2.5, 1]], [0.5]),
        ([[0.0, 1], [2.0, 2]], [0, 2]),
        ([[0.5, 1], [1.999999, 1], [2.0, 1]], [0.5, 1.999999]),
    ],
)
def test_only_an_unchanged_row_at_either_end_is_no_event(event_times, rows, expected):
    assert event_times([[0.0, 0], *rows]) == expected


def test_a_row_that_names_a_channel_or_follows_the_opening_row_is_an_event():
    named = [(0.0, 1, [0]), (2.0, 1, [0])]
    assert without_markers(named, [0], HORIZON) == named
    assert without_markers([(0.0, None, [0])] * 2, [0], HORIZON) == [(0.0, None, [0])]
