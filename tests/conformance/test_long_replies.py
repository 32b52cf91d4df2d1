"""A long reply is read as a table only if that gives just what the usual reading gives."""

import json

import msgspec
import numpy as np
import pytest

from ssaref.conformance.transport.long_replies import long_reply
from ssaref.protocol.messages import EventsReply, PathReply, SamplesReply

COUNT = 20_000


@pytest.mark.parametrize("width", [1, 3])
def test_a_long_log_is_read_as_a_table(width):
    events = [[n / 7e9, n % 3 + 1, [n - 5] * width] for n in range(COUNT)]
    line = json.dumps({"paths": [{"events": events, "status": "horizon"}] * 2}).encode()
    expected = msgspec.json.decode(line, type=EventsReply).paths
    for table, path in zip(long_reply(line, EventsReply).paths, expected, strict=True):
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
    assert long_reply(f'{{"events": [{",".join(events)}]}}'.encode(), PathReply) is None


@pytest.mark.parametrize("shape", [(COUNT, 1, 1), (1, COUNT, 2), (1, 2, COUNT), (50, 40, 30)])
def test_long_samples_are_read_as_an_array(shape):
    samples = (np.arange(np.prod(shape)).reshape(shape) / 4 - 9).tolist()
    reply = long_reply(json.dumps({"samples": samples, "warnings": ["w"]}).encode(), SamplesReply)
    assert (reply.samples.tolist(), reply.warnings) == (samples, ["w"])


@pytest.mark.parametrize("place", [0, COUNT // 2, COUNT])
@pytest.mark.parametrize(
    "odd", ["[[1]]", "[[1],[]]", "[[1],[2,3]]", "[[1],[null]]", "[[1],[2],[3]]", "[1,2]", "[]"]
)
def test_one_odd_run_leaves_samples_to_the_usual_reading(odd, place):
    runs = ["[[1],[2]]"] * COUNT
    runs.insert(place, odd)
    assert long_reply(f'{{"samples": [{",".join(runs)}]}}'.encode(), SamplesReply) is None


@pytest.mark.parametrize("field", ["error", "unsupported", "warnings"])
def test_a_refusal_or_an_odd_field_leaves_a_reply_to_the_usual_reading(field):
    line = json.dumps({"samples": [[[1]]] * COUNT, field: "text"}).encode()
    assert long_reply(line, SamplesReply) is None
