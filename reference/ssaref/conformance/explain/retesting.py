"""Running further cases for an explanation: on fresh seeds, and within a limit of time."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, count
from math import inf
from statistics import median
from typing import Any
from zlib import crc32

from msgspec import structs

from ssaref.conformance.asking import Transcript, ask
from ssaref.conformance.attempts import Attempt, attempt_case
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.planning import seed_stream, with_seeds
from ssaref.conformance.explain.corrections import Correction
from ssaref.conformance.judges.alpha import Share
from ssaref.conformance.pacing import warm_up_case
from ssaref.conformance.transport.client import Client
from ssaref.conformance.transport.failures import BrokenError, OutOfTimeError
from ssaref.core.errors import SsarefError
from ssaref.protocol.messages import SamplesRequest, UnsupportedError

# These tests come after the verdict, so they spend none of its α. A false alarm could only mislead.
LEVEL = 1e-6
RUNS_TOGETHER = 4  # in each request, where only one of its runs is picked
_CHEAP_RUNS, _CHEAP_SECONDS = 1000, 0.5  # Runs are cheap if so many short ones take no longer.


class Retester:
    """It stands in for the client, to undo the known faults and to keep the last exchange.

    `seconds` count the CPU time of the kit and the simulator, so that a busy machine gives the same
    findings. The wall clock may run up to `stretch` times as long.
    """

    def __init__(
        self, client: Client, seed: int, answered: Sequence[Attempt], seconds: float, stretch: float
    ) -> None:
        self.client, self.seed, self.answered = client, seed, answered
        # How long to wait for a small case before calling it a hang.
        self.patience = max(1, 10 * median([each.transcript.seconds for each in answered] or [0]))
        self.end = self.deadline = seconds
        self.stretch, self.start, self.cpu_start = stretch, time.monotonic(), time.process_time()
        self.simulator_seconds = 0.0
        self.timeout: float | None = client.timeout
        self.longest_wait = inf  # for a reply in the present attempt
        self.warnings: list[str] = []
        self.corrections: list[Correction] = []
        # If set, each run comes from a request of its own, and has this index in it.
        self.picked_run: int | None = None
        self.exchange: tuple[Any, Any] = None, None
        self.seeds: Iterator[int] = iter(())
        self.has_cheap_runs: bool | None = None  # not yet known

    def begin(self, case: Case, corrections: list[Correction]) -> None:
        """Start on a failed case, with seeds of its own."""
        name = crc32(case.id.encode())
        self.seeds = chain.from_iterable(seed_stream(self.seed, 0, name, n) for n in count())
        self.corrections = corrections
        self.take_half()

    def take_half(self) -> None:
        """Allow the next job half of the time that is left."""
        self.deadline = (self._clock() + self.end) / 2

    @contextmanager
    def for_half_the_time(self) -> Iterator[None]:
        """Allow a part of the present job half of what the job has left."""
        deadline = self.deadline
        self.deadline -= self.left / 2
        yield
        self.deadline = deadline

    def _clock(self) -> float:
        used = time.process_time() - self.cpu_start + self.simulator_seconds
        return max(used, (time.monotonic() - self.start) / self.stretch)

    @property
    def left(self) -> float:
        return self.deadline - self._clock()

    @property
    def is_out_of_time(self) -> bool:
        return self.left <= 0

    def attempt(self, case: Case, timeout: float = inf) -> Attempt:
        """A case that the kit cannot judge counts as declined."""
        self.longest_wait = timeout
        try:
            with self._charged():
                return attempt_case(self, self._seeded(case), Share(LEVEL))
        except SsarefError as error:
            return Attempt(case, declined=str(error))
        finally:
            self.longest_wait = inf

    def replies(self, case: Case) -> list[Any]:
        """The replies to a case, unjudged, or none if it is not answered in time."""
        with self._charged(), suppress(BrokenError, UnsupportedError):
            assert case.task
            requests = case.task.requests(case.model, self._seeded(case).seeds)
            return [reply for _, reply in ask(self, requests, case.events, Transcript())]
        return []

    def are_runs_cheap(self, mode: str) -> bool:
        """Whether thousands of short runs are affordable. They are not if each starts a program.

        A case that crashed, or that had one long path, does not show that.
        """
        if self.has_cheap_runs is None:
            self.has_cheap_runs = any(
                each.transcript.seconds * _CHEAP_RUNS
                < _CHEAP_SECONDS * getattr(each.case.task, "runs", 0)
                for each in self.answered
            ) or self._answers_many_runs_quickly(mode)
        return self.has_cheap_runs

    def _answers_many_runs_quickly(self, mode: str) -> bool:
        """Ask for ten times as many each time, so that finding out costs little."""
        with suppress(BrokenError, UnsupportedError):
            for runs in (1, 10, 100, _CHEAP_RUNS):
                case, before = warm_up_case(mode, 1, runs), self.simulator_seconds
                assert case.task
                with self._charged():
                    list(ask(self, case.task.requests(case.model, [runs]), runs, Transcript()))
                # The first request may have to start the process, or compile the model.
                if runs > 1 and self.simulator_seconds - before > _CHEAP_SECONDS:
                    return False
            return True
        return False

    def restart(self, earlier: Sequence[Attempt] = ()) -> None:
        """Go on in a fresh process, once it has answered a short form of each earlier case."""
        self.stop()
        for attempt in earlier:
            request: Any = attempt.transcript.last
            short = structs.replace(request, runs=1) if hasattr(request, "runs") else request
            with suppress(BrokenError, UnsupportedError):
                list(ask(self, [short], attempt.case.events, Transcript()))

    @contextmanager
    def _charged(self) -> Iterator[None]:
        """Count the simulator's CPU time, but no more than the wait, and all that if it restarts.

        One that works elsewhere, as in a container, still pays for a share of the wait.
        """
        process, idle = self.client.process, time.monotonic() - time.process_time()
        before = process.cpu_seconds() if process else 0
        yield
        waited = time.monotonic() - time.process_time() - idle
        if process and process is self.client.process:
            waited = min(waited, max(process.cpu_seconds() - before, waited / self.stretch))
        self.simulator_seconds += waited

    def _seeded(self, case: Case) -> Case:
        return with_seeds([replace(case, substitutes=())], self.seeds)[0]

    def ask(self, request: Any, seconds: float, most_bytes: int) -> Any:
        if self.picked_run is None:
            return self._corrected(request, seconds, most_bytes)
        field, runs = "samples" if isinstance(request, SamplesRequest) else "paths", list[Any]()
        for _ in range(request.runs):
            if self.is_out_of_time:
                raise OutOfTimeError("the time ran out")
            own = structs.replace(request, runs=RUNS_TOGETHER, seed=next(self.seeds))
            reply = self._corrected(own, seconds, most_bytes)
            runs.extend(getattr(reply, field)[self.picked_run :][:1])
        return structs.replace(reply, **{field: runs})

    def _corrected(self, request: Any, seconds: float, most_bytes: int) -> Any:
        sent = request
        for correction in reversed(self.corrections):
            sent = correction.request(sent)
        self.exchange = sent, None
        # A request may outlast its job, but must leave time for the other findings.
        self.client.deadline = time.monotonic() + max(self.left, (self.end - self._clock()) / 2)
        reply = self.client.ask(sent, min(seconds, self.longest_wait), most_bytes)
        self.exchange = sent, reply
        for correction in self.corrections:
            reply = correction.reply(reply, request)
        return reply

    def stop(self) -> None:
        self.client.stop()
