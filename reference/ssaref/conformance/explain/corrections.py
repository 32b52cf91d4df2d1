"""Undoing a fault that spoils every case, so that it cannot hide a second one."""

from dataclasses import dataclass
from typing import Any

from msgspec import structs

from ssaref.protocol.messages import EventsReply, EventsRequest, PathReply, SamplesRequest


@dataclass(frozen=True)
class Correction:
    """What to change in a request and its reply, so that the simulator's fault cancels out."""

    speed: float = 1  # Its clock runs this many times too fast.
    # Ask for one more grid time, and drop the row at this index: 0 if the rows are one step late,
    # or −1 if only the last is wrong. In a log, −1 drops the events after the horizon.
    spare_row: int | None = None

    def request(self, request: Any) -> Any:
        if isinstance(request, EventsRequest):
            return structs.replace(request, horizon=request.horizon / self.speed)
        assert isinstance(request, SamplesRequest)
        times = request.times
        times = times if self.spare_row is None else [*times, times[1] * len(times)]
        return structs.replace(request, times=[time / self.speed for time in times])

    def reply(self, reply: Any, request: Any) -> Any:
        if isinstance(reply, EventsReply):
            return EventsReply([self._path(path, request.horizon) for path in reply.paths])
        if self.spare_row is None:
            return reply
        kept = slice(1, None) if self.spare_row == 0 else slice(None, -1)
        return structs.replace(reply, samples=[run[kept] for run in reply.samples])

    def _path(self, path: PathReply, horizon: float) -> PathReply:
        events = [(time * self.speed, channel, state) for time, channel, state in path.events]
        if self.spare_row is not None and events and events[-1][0] >= horizon:
            return PathReply(events[:-1])
        return PathReply(events, path.status)
