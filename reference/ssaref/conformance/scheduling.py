"""The order and size of a check's cases: as planned, or fitted into a limit of time."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from ssaref.conformance.asking import Transcript, ask
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.case import Case, is_slow_to_load
from ssaref.conformance.cases.planning import seed_stream
from ssaref.conformance.cases.statistical_cases import STATISTICAL_MODES
from ssaref.conformance.check_options import Options
from ssaref.conformance.containment import confirm_failure
from ssaref.conformance.pacing import Pace, fitted, seconds_for, varied_order, warm_up_cases
from ssaref.conformance.transport.client import Client
from ssaref.conformance.transport.failures import BrokenError, HangError
from ssaref.protocol.messages import UnsupportedError

# Once a case has failed, this share of the time is kept for explaining it, up to a limit.
_FOR_EXPLAINING, _MOST_FOR_EXPLAINING = 0.3, 180
# A reply is awaited this many times as long as it should take, and at least so many seconds.
_PATIENCE, _LEAST_WAIT = 20, 5
# A forecast may be too low. So a case that would take over this share of the time that is left goes
# after the shorter ones, and no case is planned to take it all.
_LONG_SHARE, _MOST_SHARE = 0.25, 0.8
_EXPLAINING_SECONDS = {"quick": 30, "standard": 60, "deep": 180}
_LEAST_EXPLAINING_SECONDS = 2
_DEFAULT_SECONDS = 60  # for a program that starts once for each run
_MOST_LEFT_OUT = 20  # extra networks in a row
_EVENTS_PER_CASE = 20_000  # for the progress bar: the fixed cost of a case

# The selected cases of an extra network, by its number from 1.
Extras = Callable[[int], list[Case]]


class Schedule:
    """Every case in the order of the plan, however long that takes."""

    is_limited = False
    why_not_run = ""
    explaining_stretch = 3  # On a busy machine, explaining may take this many times its seconds.

    def __init__(self, client: Client, options: Options) -> None:
        self.client, self.options = client, options

    def cases(self, planned: Sequence[Case], extras: Extras) -> Iterator[tuple[Case, float]]:
        """Each case to run, with the share of the check that is done by then."""
        done, whole = 0, sum(case.events + _EVENTS_PER_CASE for case in planned)
        for case in planned:
            yield case, done / whole
            done += case.events + _EVENTS_PER_CASE

    def run(self, case: Case, attempt: Callable[[], Attempt], others: list[Attempt]) -> Attempt:
        return attempt()

    def settled(self, attempt: Attempt, others: list[Attempt]) -> Attempt:
        """An attempt as it stands once every case has been run."""
        return confirm_failure(self.client, attempt, others)

    def explaining_seconds(self, simulator_seconds: float) -> float:
        """A simulator that was slow on the suite needs longer for shrinking too."""
        return max(_EXPLAINING_SECONDS[self.options.effort], simulator_seconds / 2)


class TimeLimit(Schedule):
    """Cases that fit a limit. Run each before taking the next: its timing sets the next size."""

    is_limited = True
    why_not_run = "the time ran out"
    explaining_stretch = 1

    def __init__(self, client: Client, options: Options, start: float) -> None:
        super().__init__(client, options)
        self.seconds = float(options.time or _DEFAULT_SECONDS)
        self.end = client.deadline = start + self.seconds
        self.paces: defaultdict[str, Pace] = defaultdict(Pace)
        self.has_failure = False

    @property
    def left(self) -> float:
        kept = min(_FOR_EXPLAINING * self.seconds, _MOST_FOR_EXPLAINING) * self.has_failure
        return self.end - kept - time.monotonic()

    def cases(self, planned: Sequence[Case], extras: Extras) -> Iterator[tuple[Case, float]]:
        self._warm_up({case.mode for case in planned})
        for case in self._fitting(planned, _extra_cases(extras) if self.options.time else iter(())):
            yield case, min(1, 1 - (self.end - time.monotonic()) / self.seconds)

    def _warm_up(self, modes: set[str]) -> None:
        self.client.deadline = time.monotonic() + self.left / 4
        seeds = seed_stream(self.options.seed, 2)
        for mode in modes.intersection(STATISTICAL_MODES):
            for number, case in enumerate(warm_up_cases(mode)):
                assert case.task
                requests, transcript = case.task.requests(case.model, [next(seeds)]), Transcript()
                with suppress(BrokenError, UnsupportedError):
                    list(ask(self.client, requests, case.events, transcript))
                    if number:
                        self.paces[mode].observe(case, transcript.seconds)

    def _fitting(self, planned: Sequence[Case], more: Iterator[Case]) -> Iterator[Case]:
        """The planned cases that fit, then extra ones while there is time, then the pooled ones."""
        queue, put_off = [case for case in varied_order(planned) if case.task], set()
        while queue and self.left > 0:
            costs = [self.paces[case.mode].cost(case) for case in queue]
            seconds = min(seconds_for(queue, costs, self.left), _MOST_SHARE * self.left)
            case = queue.pop(0)
            if min(costs[0], seconds) > _LONG_SHARE * self.left and case.id not in put_off:
                put_off.add(case.id)
                queue.insert(sum(not is_slow_to_load(each.model) for each in queue), case)
                continue
            case = fitted(case, self.paces[case.mode], seconds)
            if self.paces[case.mode].cost(case) < min(self.left, max(3 * seconds, self.left / 10)):
                yield case
        while self.left > 0 and (extra := next(more, None)):
            yield fitted(extra, self.paces[extra.mode], self.left / 4)
        yield from (case for case in planned if case.task is None)

    def run(self, case: Case, attempt: Callable[[], Attempt], others: list[Attempt]) -> Attempt:
        """Give up on a case in time, and learn from how long it took.

        A case that is only slow is left out, and is not held against the simulator.
        """
        client, pace = self.client, self.paces[case.mode]
        start, timeout = time.monotonic(), client.timeout
        client.deadline = start + self.left
        if pace.seconds and timeout is None:
            client.timeout = round(max(_LEAST_WAIT, _PATIENCE * pace.cost(case), self.seconds / 10))
        try:
            result = confirm_failure(client, attempt(), others)
        finally:
            client.timeout, client.deadline = timeout, self.end
        if type(result.failure) is HangError and not result.control:
            return Attempt(result.case, declined="it took too long for the limit")
        self.has_failure |= result.went_wrong
        if case.task and result.outcome in ("passed", "convention"):
            seconds = result.transcript.seconds
            pace.observe(case, seconds, time.monotonic() - start - seconds)
        return result

    def settled(self, attempt: Attempt, others: list[Attempt]) -> Attempt:
        """There is no time to wait for a hang again."""
        is_hang = isinstance(attempt.failure, HangError)
        return attempt if is_hang else super().settled(attempt, others)

    def explaining_seconds(self, simulator_seconds: float) -> float:
        return max(self.end - time.monotonic(), _LEAST_EXPLAINING_SECONDS)


def _extra_cases(extras: Extras) -> Iterator[Case]:
    """Extra networks, until so many in a row are left out that the selection must be done."""
    number = selected = 0
    while (number := number + 1) <= selected + _MOST_LEFT_OUT:
        for case in extras(number):
            selected = number
            yield case
