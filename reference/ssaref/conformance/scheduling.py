"""The use of time: how long to explain for, and under a limit, which case to run at what size."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from ssaref.conformance.asking import Transcript, ask
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.statistical_cases import STATISTICAL_MODES
from ssaref.conformance.pacing import Pace, fitted, seconds_for, varied_order, warm_up_cases
from ssaref.conformance.transport.client import Client
from ssaref.conformance.transport.failures import BrokenError
from ssaref.protocol.messages import UnsupportedError

# Once a case has failed, this share of the time is kept for explaining it, up to a limit.
_FOR_EXPLAINING, _MOST_FOR_EXPLAINING = 0.3, 180
# A reply is awaited this many times as long as it should take, and at least so many seconds.
_PATIENCE, _LEAST_WAIT = 20, 5
_EXPLAINING_SECONDS = {"quick": 30, "standard": 60, "deep": 180}
_LEAST_EXPLAINING_SECONDS = 2


def explaining_seconds(effort: str, simulator_seconds: float, limit: "TimeLimit | None") -> float:
    """The time for shrinking. A simulator that was slow on the suite needs longer for that too."""
    if limit:
        return max(limit.end - time.monotonic(), _LEAST_EXPLAINING_SECONDS)
    return max(_EXPLAINING_SECONDS[effort], simulator_seconds / 2)


class TimeLimit:
    """Cases that fit a limit. Run each before taking the next: its timing sets the next size."""

    def __init__(self, seconds: float, start: float) -> None:
        self.seconds, self.end = seconds, start + seconds
        self.paces: defaultdict[str, Pace] = defaultdict(Pace)
        self.has_failure = False

    @property
    def left(self) -> float:
        kept = min(_FOR_EXPLAINING * self.seconds, _MOST_FOR_EXPLAINING) * self.has_failure
        return self.end - kept - time.monotonic()

    @property
    def share_used(self) -> float:
        return min(1, 1 - (self.end - time.monotonic()) / self.seconds)

    def warm_up(self, client: Client, modes: set[str], seeds: Iterator[int]) -> None:
        client.deadline = time.monotonic() + self.left / 4
        for mode in modes.intersection(STATISTICAL_MODES):
            for number, case in enumerate(warm_up_cases(mode)):
                assert case.task
                requests, transcript = case.task.requests(case.model, [next(seeds)]), Transcript()
                with suppress(BrokenError, UnsupportedError):
                    list(ask(client, requests, case.events, transcript))
                    if number:
                        self.paces[mode].observe(case, transcript.seconds)

    def cases(self, planned: Sequence[Case], more: Iterator[Case]) -> Iterator[Case]:
        """The planned cases that fit, then extra ones while there is time, then the pooled ones."""
        queue = [case for case in varied_order(planned) if case.task]
        while queue and self.left > 0:
            costs = [self.paces[case.mode].cost(case) for case in queue]
            seconds = seconds_for(queue, costs, self.left)
            case = queue.pop(0)
            case = fitted(case, self.paces[case.mode], seconds)
            if self.paces[case.mode].cost(case) < min(self.left, max(3 * seconds, self.left / 10)):
                yield case
        while self.left > 0 and (extra := next(more, None)):
            yield fitted(extra, self.paces[extra.mode], self.left / 4)
        yield from (case for case in planned if case.task is None)

    def run(self, case: Case, client: Client, attempt: Callable[[Case], Attempt]) -> None:
        """Attempt a case, giving up on it in time, and learn from how long it took."""
        start, timeout, pace = time.monotonic(), client.timeout, self.paces[case.mode]
        client.deadline = start + self.left
        if pace.seconds and timeout is None:
            client.timeout = round(max(_LEAST_WAIT, _PATIENCE * pace.cost(case), self.seconds / 10))
        try:
            result = attempt(case)
        finally:
            client.timeout, client.deadline = timeout, self.end
        self.has_failure |= result.went_wrong
        if case.task and result.outcome in ("passed", "convention"):
            seconds = result.transcript.seconds
            pace.observe(case, seconds, time.monotonic() - start - seconds)
