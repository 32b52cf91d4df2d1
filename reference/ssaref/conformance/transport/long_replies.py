"""Reading long replies straight into arrays, since a Python list for each state is costly."""

import struct
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

import msgspec
import numpy as np

from ssaref.array_types import Floats
from ssaref.protocol.messages import (
    EventRow,
    EventsReply,
    PathReply,
    Reply,
    SamplesReply,
    StatusText,
)

_LONG_BYTES = 5000  # of a path, or of all the samples
_CHUNK_BYTES = 2**17


class EventTable(Sequence[EventRow]):
    """The events of a path. Each row holds a time, a channel and then the counts."""

    def __init__(self, rows: Floats) -> None:
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return EventTable(self.rows[index])
        time, channel, *counts = self.rows[index].tolist()
        return time, channel, counts


class _Unrefused(Reply, kw_only=True):
    unsupported: None = None
    error: None = None


class _UnreadPath(_Unrefused):
    events: msgspec.Raw
    status: StatusText | None = None


class _UnreadPaths(_Unrefused):
    paths: list[_UnreadPath]


class _UnreadSamples(_Unrefused):
    samples: msgspec.Raw


def long_reply(line: bytes, reply_type: type[Reply]) -> Reply | None:
    """The reply, if it holds only long tables of plain numbers. Read any other in the usual way."""
    if len(line) > _LONG_BYTES:
        with suppress(ValueError, RecursionError, msgspec.DecodeError):
            if reply_type is SamplesReply:
                return _samples(msgspec.json.decode(line, type=_UnreadSamples))
            if reply_type is PathReply:
                return _path(msgspec.json.decode(line, type=_UnreadPath))
            if reply_type is EventsReply:
                log = msgspec.json.decode(line, type=_UnreadPaths)
                if len(line) > _LONG_BYTES * len(log.paths):
                    return EventsReply(list(map(_path, log.paths)), warnings=log.warnings)
    return None


def _samples(reply: _UnreadSamples) -> SamplesReply:
    """Raises ValueError unless every run is [[numbers], ...], all of one shape."""
    outline, numbers = _outline_and_numbers(reply.samples)
    state = _list_of(b"", outline.index(b"]") - len(b"[["))
    points = outline.index(b"]]") // len(state + b",")
    runs = _count_in(outline, _list_of(state, points))
    table = numbers.reshape(runs, points, len(state) - 1)
    return SamplesReply(cast(list[Any], table), warnings=reply.warnings)


def _path(path: _UnreadPath) -> PathReply:
    """Raises ValueError unless every event is [number, number, [numbers]], all of one length."""
    outline, numbers = _outline_and_numbers(path.events)
    state = _list_of(b"", outline.index(b"]") - len(b"[[,,"))
    count = _count_in(outline, b"[,," + state + b"]")
    table = EventTable(numbers.reshape(count, 2 + len(state) - 1))
    return PathReply(cast(list[EventRow], table), path.status, warnings=path.warnings)


def _list_of(item: bytes, count: int) -> bytes:
    return b"[" + (item + b",") * (count - 1) + item + b"]"


def _count_in(outline: bytes, item: bytes) -> int:
    """Raises ValueError unless the outline is that of a list of such items."""
    count = len(outline) // len(item + b",")
    if outline != _list_of(item, count):
        raise ValueError
    return count


def _outline_and_numbers(lists: msgspec.Raw) -> tuple[bytes, Floats]:
    """The text of nested lists without its numbers, and those numbers in order.

    It goes a little at a time, so that the copies and the Python floats stay in the cache.
    """
    text, outlines, numbers, rest = memoryview(lists), [], bytearray(), b""
    for start in range(0, len(text), _CHUNK_BYTES):
        chunk = text[start : start + _CHUNK_BYTES].tobytes()
        outlines.append(chunk.translate(None, b"0123456789+-.eE \t\r"))
        whole = rest + chunk.translate(None, b"[]")
        if start + _CHUNK_BYTES < len(text):  # The last number may go on in the next chunk.
            whole, _, rest = whole.rpartition(b",")
        floats = msgspec.json.decode(b"[" + whole + b"]", type=tuple[float, ...])
        numbers += struct.Struct(f"{len(floats)}d").pack(*floats)
    return b"".join(outlines), np.frombuffer(numbers)
