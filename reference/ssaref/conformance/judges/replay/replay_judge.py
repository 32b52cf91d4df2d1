"""A simulator's path against the exact engine, one step at a time.

Each step starts from the time and the state that the simulator itself reported. So rounding does
not build up, and a path that rounding or a convention has sent another way is still checked.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from math import isfinite
from operator import itemgetter

from ssaref.analysis.allowances import Allowance, allowances_of
from ssaref.analysis.domains.rounding_intervals import SLACK, ZERO
from ssaref.conformance import causes
from ssaref.conformance.cases.replay.given_draws import Replay
from ssaref.conformance.results import Severity
from ssaref.conformance.symptoms import Cause
from ssaref.conformance.transport.failures import NonsenseError
from ssaref.core.direct import take_step
from ssaref.core.errors import IllPosedError
from ssaref.core.exact.times import Time
from ssaref.core.model import State
from ssaref.core.path import Event, Status, Step
from ssaref.protocol.messages import PathReply, ReplayRequest, WitnessReply, WitnessRequest

NEAR_ONE = 1 - 2.0**-50


class Difference(Enum):
    """The ways in which a step can differ from the procedure's."""

    WRONG_JUMP = auto()  # This and the next seven are faults. [implements KIT-1]
    EMPTY_CHANNEL = auto()
    OVER_BUDGET = auto()
    PAST_HORIZON = auto()
    WRONG_WAIT = auto()
    WRONG_CHANNEL = auto()
    EARLY_STOP = auto()
    WRONG_STATUS = auto()
    EVENT_AT_HORIZON = auto()
    EARLIER_CHANNEL = auto()
    STOP_ORDER = auto()


# [implements KIT-2]
CONVENTIONS = frozenset(
    {Difference.EVENT_AT_HORIZON, Difference.EARLIER_CHANNEL, Difference.STOP_ORDER}
)


@dataclass(frozen=True)
class Divergence:
    """What the engine did after `index` events, where the simulator did something else."""

    judge: "ReplayJudge"
    kind: Difference
    index: int
    step: Step
    allowance: Allowance
    cause: Cause | None = None  # where the judge knows it for certain

    @property
    def severity(self) -> Severity:
        return "convention" if self.kind in CONVENTIONS else "fault"


class ReplayJudge:
    """The reply to one replay. `e_error` is how far the simulator's own E may be from ours."""

    def __init__(
        self,
        replay: Replay,
        request: ReplayRequest | WitnessRequest,
        reply: PathReply | WitnessReply,
        e_error: float = 0,
    ) -> None:
        self.replay, self.request, self.e_error = replay, request, e_error
        self.events, self.status = reply.events, reply.status and Status(reply.status)
        self.model, self.allowances = replay.model, allowances_of(replay.model)
        if set(map(len, map(itemgetter(2), self.events))) - {len(self.model.species)}:
            raise NonsenseError(f"each state must have {len(self.model.species)} counts")
        self._by_change: dict[tuple[tuple[int, float], ...], list[int]] = {}
        for number, channel in enumerate(self.model.channels, start=1):
            self._by_change.setdefault(channel.change, []).append(number)

    def divergences(self, indices: Iterable[int] | None = None) -> Iterator[Divergence]:
        """Each difference that rounding does not explain, at these steps or else at all of them.

        They end early where the path turns illegal, the draws end or rounding has no bound.
        """
        for index in range(len(self.events) + 1) if indices is None else indices:
            time, state = self.before(index)
            allowance = self.allowances.at(state)
            if allowance is None or index >= len(self.replay.draws) or not isfinite(time):
                return
            try:
                step = self.exact_step(index)
            except IllPosedError:  # Only rounding leads to such a state.
                return
            if index == len(self.events):
                kinds = self._judge_stop(index, time, allowance)
            else:
                kinds = self._judge_event(index, allowance, step)
            for kind in kinds:
                yield Divergence(self, kind, index, step, allowance)
                if kind in (Difference.WRONG_JUMP, Difference.EMPTY_CHANNEL):
                    return

    def before(self, index: int) -> tuple[float, State]:
        """The simulator's time and state after so many events."""
        if index == 0:
            return 0.0, self.model.initial
        time, _, counts = self.events[index - 1]
        return time, tuple(map(int, counts))

    def exact_step(self, index: int) -> Step:
        time, state = self.before(index)
        e, u = self.replay.draws[index]
        draws = iter([(Fraction(e), Fraction(u))])
        horizon, start = Fraction(self.replay.horizon), Time() + Fraction(max(time, 0))
        return take_step(self.model, draws, horizon, self.replay.budget, start, state, index)

    def channels_of(self, index: int) -> list[int]:
        """The channels that fit an event's change of state, and its channel if it names one."""
        _, named, counts = self.events[index]
        pairs = enumerate(zip(self.before(index)[1], counts, strict=True))
        change = tuple((species, new - old) for species, (old, new) in pairs if new != old)
        fitting = self._by_change.get(change, [])
        return [channel for channel in fitting if named in (None, channel)]

    def is_on_time(self, index: int, allowance: Allowance) -> bool:
        """Whether an event comes after the wait E/λ, give or take rounding."""
        if allowance.total == ZERO:
            return False
        e = self.replay.draws[index][0]
        earliest, latest = allowance.arrival(self.before(index)[0], e, self.e_error)
        return earliest <= self.events[index][0] <= latest

    def _judge_event(self, index: int, allowance: Allowance, step: Step) -> Iterator[Difference]:
        time, horizon = self.events[index][0], self.replay.horizon
        u = self.replay.draws[index][1]
        channels = self.channels_of(index)
        if not channels:
            yield Difference.WRONG_JUMP
        elif all(allowance.rates[channel - 1] == ZERO for channel in channels):
            yield Difference.EMPTY_CHANNEL  # [checks PICK-2]
        elif index == self.replay.budget:
            yield Difference.OVER_BUDGET  # [checks STEP-2]
        else:
            if not self.is_on_time(index, allowance):
                yield Difference.WRONG_WAIT  # [checks STEP-3]
            if time > horizon:
                yield Difference.PAST_HORIZON  # [checks PATH-2]
            elif time == horizon and self._clock_is_exact(index):
                yield Difference.EVENT_AT_HORIZON  # [checks STOP-2]
            if isinstance(step.outcome, Event) and step.outcome.channel in channels:
                return
            picked = [channel for channel in channels if allowance.may_pick(channel, u)]
            if not picked:
                yield Difference.WRONG_CHANNEL  # [checks STEP-4]
            elif allowance.is_exact and all(allowance.boundary(j).high == u < 1 for j in picked):
                yield Difference.EARLIER_CHANNEL  # [checks PICK-1]

    def _judge_stop(self, index: int, time: float, allowance: Allowance) -> Iterator[Difference]:
        """The path may end where a stop applies, with the status of that stop. [checks STOP-1]"""
        horizon, e = self.replay.horizon, self.replay.draws[index][0]
        is_absorbed = allowance.total == ZERO
        applies = {
            Status.ABSORBED: is_absorbed,
            Status.BUDGET_EXHAUSTED: index == self.replay.budget,
            # A program that tests the horizon first finds an infinite wait at an absorbing state.
            Status.HORIZON: is_absorbed or allowance.arrival(time, e, self.e_error)[1] >= horizon,
        }
        stops = [status for status, holds in applies.items() if holds]
        if self.status == Status.HORIZON and time * (1 + SLACK) >= horizon:
            return  # After an event at T, a loop may end before it tests anything else.
        if not stops:
            yield Difference.EARLY_STOP
        elif self.status not in (None, stops[0]):
            yield Difference.STOP_ORDER if self.status in stops else Difference.WRONG_STATUS

    def _clock_is_exact(self, last: int) -> bool:
        """Whether each time up to this event's is exact, and could not have been rounded."""
        for index in range(last + 1):
            step = self.exact_step(index)
            allowance = self.allowances.at(step.state)
            if not (allowance and allowance.is_exact):
                return False
            if step.end != Fraction(self.events[index][0]):
                return False
        return True


def lost_event(divergence: Divergence) -> Cause | None:
    """The cause, if a U at an end of its range moved the clock and fired nothing."""
    judge = divergence.judge
    index, draws = divergence.index, judge.replay.draws
    start, waited = judge.before(index)[0], 0.0
    is_logged = index < len(judge.events)
    for number in range(index, len(draws)):
        waited += draws[number][0]
        earliest, latest = divergence.allowance.arrival(start, waited, judge.e_error)
        if number > index and (
            earliest <= judge.events[index][0] <= latest
            if is_logged
            else latest >= judge.replay.horizon and judge.status != Status.ABSORBED
        ):
            return causes.END_OF_SCAN if draws[index][1] else causes.START_OF_SCAN
        if 0 < draws[number][1] < NEAR_ONE:
            break
    return None
