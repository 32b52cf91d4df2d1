"""The ask stage: sending a case's requests to the simulator, within limits of time and size."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from ssaref.conformance.transport.client import BASE_BYTES, BASE_SECONDS
from ssaref.conformance.transport.failures import CutShortError
from ssaref.formats.wording import counted
from ssaref.protocol.messages import EventsRequest, SamplesRequest, SimulationRequest

_MOST_WARNINGS, _LONGEST_WARNING = 10, 500


class Answerer(Protocol):
    """A Client, or something that stands in front of one."""

    timeout: float | None
    warnings: list[str]

    def ask(self, request: Any, seconds: float, most_bytes: int) -> Any: ...

    def stop(self) -> None: ...


@dataclass
class Transcript:
    """What is kept of one case's requests and replies."""

    last: SimulationRequest | None = None  # None if nothing was asked
    seconds: float = 0.0  # spent waiting for the simulator
    warnings: list[str] = field(default_factory=list)


def ask(
    client: Answerer, requests: Iterable[SimulationRequest], events: int, transcript: Transcript
) -> Iterator[tuple[Any, Any]]:
    """Yield each request with its reply. `events` is about how many the whole case asks for.

    Raises UnsupportedError or BrokenError if a request gets no usable reply.
    """
    for request in requests:
        transcript.last, start = request, time.monotonic()
        try:
            seconds, most_bytes = _limits(request, events)
            reply = client.ask(request, client.timeout or seconds, most_bytes)
        finally:
            transcript.seconds += time.monotonic() - start
            transcript.warnings = merged_warnings(transcript.warnings, client.warnings)
        _require_whole(request, reply)
        yield request, reply


def _require_whole(request: SimulationRequest, reply: Any) -> None:
    """Output that is cut short is a failure of the simulator, like a crash. [implements KIT-1]"""
    if isinstance(request, SamplesRequest | EventsRequest):
        runs = reply.samples if isinstance(request, SamplesRequest) else reply.paths
        if len(runs) < request.runs:
            raise CutShortError(f"it gave {counted(len(runs), 'run')}, and not {request.runs:,}")
    if isinstance(request, SamplesRequest) and (rows := min(map(len, runs))) < len(request.times):
        raise CutShortError(f"a run has {counted(rows, 'row')}, and not {len(request.times):,}")


def merged_warnings(earlier: list[str], later: list[str]) -> list[str]:
    shortened = (warning[:_LONGEST_WARNING] for warning in earlier + later)
    return list(dict.fromkeys(shortened))[:_MOST_WARNINGS]


def _limits(request: SimulationRequest, case_events: int) -> tuple[float, int]:
    """Generous limits on the seconds and bytes of a reply, from the size of the request."""
    runs, channels = getattr(request, "runs", 1), len(request.model.channels)
    events = case_events if runs == 1 else min(case_events, 10**6)
    rows = runs * len(request.times) if isinstance(request, SamplesRequest) else events + runs
    seconds = BASE_SECONDS + events * (1 + channels / 32) / 1e4 + runs / 100 + channels / 4
    return round(seconds), BASE_BYTES + 2 * rows * (64 + 26 * len(request.model.species))
