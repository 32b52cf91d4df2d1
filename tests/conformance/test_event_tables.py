"""A long log is read as a table only if that gives just what the usual reading gives."""

import json

import msgspec
import pytest

from ssaref.conformance.transport.event_tables import long_log
from ssaref.protocol.messages import EventsReply, PathReply

COUNT = 20_000


@pytest.mark.parametrize("width", [1, 3])
def test_a_long_log_is_read_as_a_table(width):
    events = [[n / 7e9, n % 3 + 1, [n - 5] * width] for n in range(COUNT)]
    line = json.dumps({"paths": [{"events": events, "status": "horizon"}] * 2}).encode()
    expected = msgspec.json.decode(line, type=EventsReply).paths
    for table, path in zip(long_log(line, EventsReply).paths, expected, strict=True):
        assert (list(table.events), table.status) == (path.events, path.status)
        assert list(table.events[5:7]) == path.events[5:7]


@pytest.mark.parametrize("place", [0, COUNT // 2, COUNT])
@pytest.mark.parametrize(
    "odd",
    ["[1,null,[2]]", "[1,1,[]]", "[1,1,[2,3]]", "[1,[1],2]", "[1,1,[true]]", '[1,1,["2"]]', "7"],
)
def test_one_odd_event_leaves_a_log_to_the_usual_reading(odd, place):
    events = ["[0.5,1,[2]]"] * COUNT
    events.insert(place, odd)
    assert long_log(f'{{"events": [{",".join(events)}]}}'.encode(), PathReply) is None
