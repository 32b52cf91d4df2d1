"""Running further cases for an explanation: on fresh seeds, and within a limit of time."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from zlib import crc32

from ssaref.conformance.asking import Transcript, ask
from ssaref.conformance.attempts import Attempt, attempt_case
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.planning import seed_stream, with_seeds
from ssaref.conformance.explain.corrections import Correction
from ssaref.conformance.judges.alpha import Share
from ssaref.conformance.transport.client import Client
from ssaref.conformance.transport.failures import BrokenError
from ssaref.core.errors import SsarefError
from ssaref.protocol.messages import UnsupportedError

# These tests come after the verdict, so they spend none of its α. A false alarm could only mislead.
_LEVEL = Share(1e-6)


class Retester:
    """It stands in for the client, to undo the known faults and to keep the last exchange."""

    def __init__(self, client: Client, seed: int, seconds: float, patience: float) -> None:
        self.client, self.seed = client, seed
        self.patience = patience  # how long to wait for a small case before calling it a hang
        self.end = self.deadline = client.deadline = time.monotonic() + seconds
        self.timeout: float | None = client.timeout
        self.warnings: list[str] = []
        self.corrections: list[Correction] = []
        self.exchange: tuple[Any, Any] = None, None
        self.seeds: Iterator[int] = iter(())

    def begin(self, case: Case, corrections: list[Correction]) -> None:
        """Start on a failed case, with seeds of its own and up to half of the time that is left."""
        self.seeds = seed_stream(self.seed, 0, crc32(case.id.encode()))
        self.corrections, self.timeout = corrections, self.client.timeout
        self.deadline = (time.monotonic() + self.end) / 2

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    def attempt(self, case: Case) -> Attempt:
        """A case that the kit cannot judge counts as declined."""
        try:
            return attempt_case(self, self._seeded(case), _LEVEL)
        except SsarefError as error:
            return Attempt(case, declined=str(error))

    def replies(self, case: Case) -> list[Any]:
        """The replies to a case, unjudged, or none if it is not answered in time."""
        with suppress(BrokenError, UnsupportedError):
            assert case.task
            requests = case.task.requests(case.model, self._seeded(case).seeds)
            return [reply for _, reply in ask(self, requests, case.events, Transcript())]
        return []

    def _seeded(self, case: Case) -> Case:
        return with_seeds([replace(case, substitutes=())], self.seeds)[0]

    def ask(self, request: Any, seconds: float, most_bytes: int) -> Any:
        sent = request
        for correction in reversed(self.corrections):
            sent = correction.request(sent)
        self.exchange = sent, None
        reply = self.client.ask(sent, seconds, most_bytes)
        self.exchange = sent, reply
        for correction in self.corrections:
            reply = correction.reply(reply, request)
        return reply

    def stop(self) -> None:
        self.client.stop()
