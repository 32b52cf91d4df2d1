"""Reading long event logs straight into arrays, since a Python object for each event is costly."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

import msgspec
import numpy as np

from ssaref.array_types import Floats
from ssaref.protocol.messages import EventRow, EventsReply, PathReply, Reply

_LONG_PATH_BYTES = 50_000
_CHUNK_BYTES = 2**18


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


class _UnreadPath(PathReply):
    events: msgspec.Raw  # type: ignore[assignment]


class _UnreadPaths(Reply):
    paths: list[_UnreadPath]


def long_log(line: bytes, reply_type: type[Reply]) -> Reply | None:
    """The reply, if it holds only long paths of plain numbers. Read any other in the usual way."""
    with suppress(ValueError, msgspec.ValidationError):
        if reply_type is PathReply and len(line) > _LONG_PATH_BYTES:
            return _path(msgspec.json.decode(line, type=_UnreadPath))
        if reply_type is EventsReply and len(line) > _LONG_PATH_BYTES:
            paths = msgspec.json.decode(line, type=_UnreadPaths).paths
            if len(line) > _LONG_PATH_BYTES * len(paths):
                return EventsReply(list(map(_path, paths)))
    return None


def _path(path: _UnreadPath) -> PathReply:
    """Raises ValueError unless every event is [number, number, [numbers]], all of one length."""
    text = bytes(path.events)
    outline = text.translate(None, b"0123456789+-.eE \t\r")
    width = outline.index(b"]") - len(b"[[,,[") + 1
    event = b"[,,[" + b"," * (width - 1) + b"]],"
    count = len(outline) // len(event)
    if outline != b"[" + (event * count)[:-1] + b"]":
        raise ValueError
    numbers, parts, start = text.translate(None, b"[]") + b",", [], 0
    while start < len(numbers):  # A little at a time, so that the floats stay in the cache.
        end = numbers.index(b",", min(start + _CHUNK_BYTES, len(numbers) - 1))
        floats = msgspec.json.decode(b"[" + numbers[start:end] + b"]", type=list[float])
        parts.append(np.fromiter(floats, np.float64, len(floats)))
        start = end + 1
    table = EventTable(np.concatenate(parts).reshape(count, width + 2))
    return PathReply(cast(list[EventRow], table), path.status)
