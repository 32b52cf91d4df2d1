"""Comparing a simulator's path with the exact engine, one step at a time.

Each step starts from the time and the state that the simulator itself reported. So rounding errors
do not build up, and a path that rounding or a convention has sent another way is still checked.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property
from math import isfinite

from ssaref.analysis.allowances import Allowance, Allowances, allowances_of
from ssaref.analysis.domains.rounding_intervals import SLACK, ZERO
from ssaref.conformance import causes
from ssaref.conformance.cases.replay.given_draws import Replay
from ssaref.conformance.judges.events.logged_steps import require_width
from ssaref.conformance.results import Severity
from ssaref.conformance.stops import applicable_stops
from ssaref.conformance.symptoms import Cause
from ssaref.core.direct import take_step
from ssaref.core.errors import IllPosedError
from ssaref.core.exact.times import Time
from ssaref.core.model import State
from ssaref.core.path import Event, Status, Step
from ssaref.protocol.messages import EventRow, ReplayRequest, WitnessRequest

NEAR_ONE = 1 - 2.0**-50  # From here up, rounding may take a scan past the last channel.


class Difference(Enum):
    """The ways in which a step can differ from the procedure's. [implements KIT-1]"""

    WRONG_JUMP = auto()
    EMPTY_CHANNEL = auto()  # A channel whose rate is 0 fires.
    OVER_BUDGET = auto()
    PAST_HORIZON = auto()
    WRONG_WAIT = auto()
    WRONG_CHANNEL = auto()
    EARLY_STOP = auto()
    WRONG_STATUS = auto()
    EVENT_AT_HORIZON = auto()
    EARLIER_CHANNEL = auto()
    STOP_ORDER = auto()


# Every other difference is a fault. [implements KIT-2]
CONVENTIONS = {Difference.EVENT_AT_HORIZON, Difference.EARLIER_CHANNEL, Difference.STOP_ORDER}


@dataclass(frozen=True)
class ReplayedPath:
    """A simulator's path, with the draws that drove it. Step n is the one after n events."""

    replay: Replay
    request: ReplayRequest | WitnessRequest
    events: list[EventRow]
    status: str | None
    e_error: float = 0  # how far the simulator's own E may be from ours

    def __post_init__(self) -> None:
        require_width(self.replay.model, self.events)

    @cached_property
    def allowances(self) -> Allowances:
        return allowances_of(self.replay.model)

    def before(self, index: int) -> tuple[float, State]:
        """The simulator's time and state at the start of a step."""
        if index == 0:
            return 0.0, self.replay.model.initial
        time, _, counts = self.events[index - 1]
        return time, tuple(map(int, counts))

    def exact_step(self, index: int) -> Step:
        """What the exact engine does from there, with the same draw."""
        (time, state), replay = self.before(index), self.replay
        e, u = replay.draws[index]
        draws = iter([(Fraction(e), Fraction(u))])
        horizon, start = Fraction(replay.horizon), Time() + Fraction(max(time, 0))
        return take_step(replay.model, draws, horizon, replay.budget, start, state, index)

    def channels_of(self, index: int) -> list[int]:
        """The channels that make an event's change of state. If it names a channel, only that."""
        _, named, counts = self.events[index]
        pairs = enumerate(zip(self.before(index)[1], counts, strict=True))
        change = tuple((species, new - old) for species, (old, new) in pairs if new != old)
        numbered = enumerate(self.replay.model.channels, start=1)
        return [j for j, channel in numbered if named in (None, j) and channel.change == change]

    def is_on_time(self, index: int, allowance: Allowance) -> bool:
        """Whether an event comes after the wait E/λ, give or take rounding."""
        if allowance.total == ZERO:
            return False
        e = self.replay.draws[index][0]
        earliest, latest = allowance.arrival(self.before(index)[0], e, self.e_error)
        return earliest <= self.events[index][0] <= latest


@dataclass(frozen=True)
class Divergence:
    """A step of a path that differs from the exact engine's by more than rounding."""

    path: ReplayedPath
    kind: Difference
    index: int
    step: Step  # the exact engine's
    allowance: Allowance
    cause: Cause | None = None  # given only if the judge is certain of it

    @property
    def severity(self) -> Severity:
        return "convention" if self.kind in CONVENTIONS else "fault"


def divergences(path: ReplayedPath, indices: Iterable[int] | None = None) -> Iterator[Divergence]:
    """Each divergence at these steps, or at every step.

    Judging ends early if the path turns illegal, the draws run out or rounding has no bound.
    """
    for index in range(len(path.events) + 1) if indices is None else indices:
        time, state = path.before(index)
        allowance = path.allowances.at(state)
        if allowance is None or index >= len(path.replay.draws) or not isfinite(time):
            return
        try:
            path.allowances.exact_rates(state)
        except IllPosedError:  # Only rounding leads to such a state.
            return
        if index == len(path.events):
            kinds = _judge_stop(path, allowance)
        else:
            kinds = _judge_event(path, index, allowance)
        for kind in kinds:
            yield Divergence(path, kind, index, path.exact_step(index), allowance)
            if kind in (Difference.WRONG_JUMP, Difference.EMPTY_CHANNEL):
                return


def _judge_event(path: ReplayedPath, index: int, allowance: Allowance) -> Iterator[Difference]:
    time, horizon, u = path.events[index][0], path.replay.horizon, path.replay.draws[index][1]
    channels = path.channels_of(index)
    if not channels:
        yield Difference.WRONG_JUMP  # [checks STEP-5]
    elif all(allowance.rates[channel - 1] == ZERO for channel in channels):
        yield Difference.EMPTY_CHANNEL  # [checks PICK-2]
    elif index == path.replay.budget:
        yield Difference.OVER_BUDGET  # [checks STEP-2]
    else:
        if not path.is_on_time(index, allowance):
            yield Difference.WRONG_WAIT  # [checks STEP-3]
        if time > horizon:
            yield Difference.PAST_HORIZON  # [checks PATH-2]
        elif time == horizon and all(_is_time_exact(path, n) for n in range(index + 1)):
            yield Difference.EVENT_AT_HORIZON  # [checks STOP-2]
        picked = [channel for channel in channels if allowance.may_pick(channel, u)]
        is_tie = allowance.is_exact and all(allowance.boundary(j).high == u < 1 for j in picked)
        if picked and not is_tie:
            return
        outcome = path.exact_step(index).outcome  # This is slow, so it comes last.
        if not (isinstance(outcome, Event) and outcome.channel in channels):
            # [checks STEP-4, PICK-1]
            yield Difference.EARLIER_CHANNEL if picked else Difference.WRONG_CHANNEL


def _judge_stop(path: ReplayedPath, allowance: Allowance) -> Iterator[Difference]:
    """A path may end only where a stop applies, with the status of that stop. [checks STOP-1]"""
    index, replay = len(path.events), path.replay
    time, e, is_absorbed = path.before(index)[0], replay.draws[index][0], allowance.total == ZERO
    if path.status == Status.HORIZON and time * (1 + SLACK) >= replay.horizon:
        return  # After an event at T, a loop may end before it tests anything else.
    is_late = is_absorbed or allowance.arrival(time, e, path.e_error)[1] >= replay.horizon
    stops = applicable_stops(is_absorbed, index == replay.budget, is_late)
    if not stops:
        yield Difference.EARLY_STOP
    elif path.status not in (None, stops[0]):
        yield Difference.STOP_ORDER if path.status in stops else Difference.WRONG_STATUS


def _is_time_exact(path: ReplayedPath, index: int) -> bool:
    """Whether an event's time is the exact one, and binary64 had no cause to round it."""
    step = path.exact_step(index)
    allowance = path.allowances.at(step.state)
    return bool(allowance and allowance.is_exact) and step.end == Fraction(path.events[index][0])


def lost_event(divergence: Divergence) -> Cause | None:
    """The cause, if a U at or next to 0 or 1 moved the clock on but fired no channel.

    The next logged event, or the horizon, is then reached after the sum of several waits.
    """
    path, index, draws = divergence.path, divergence.index, divergence.path.replay.draws
    start, waited = path.before(index)[0], 0.0
    for number in range(index, len(draws)):
        waited += draws[number][0]
        earliest, latest = divergence.allowance.arrival(start, waited, path.e_error)
        if index < len(path.events):
            fits = earliest <= path.events[index][0] <= latest
        else:
            fits = latest >= path.replay.horizon and path.status != Status.ABSORBED
        if number > index and fits:
            return causes.END_OF_SCAN if draws[index][1] else causes.START_OF_SCAN
        if 0 < draws[number][1] < NEAR_ONE:
            break
    return None
