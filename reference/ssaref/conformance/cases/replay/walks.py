"""A walk: draws that lead a path through any model, with most U near an end of their interval.

The time of an event then checks the total rate, and its channel checks a partial sum of the rates,
both to about 13 digits. No U is so near that rounding could send a correct simulator another way.
"""

import math
import random
from collections import Counter
from collections.abc import Iterator

from ssaref.analysis.allowances import Allowance, Allowances, allowances_of
from ssaref.analysis.domains.rounding_intervals import ZERO
from ssaref.conformance.cases.replay.given_draws import SPARE_DRAWS, DoubleDraw, Replay
from ssaref.core.errors import IllPosedError
from ssaref.core.model import Model, State
from ssaref.protocol.messages import UnsupportedError

MARGIN = 2.0**-44  # the relative distance kept from a boundary of U, and from the horizon
STIFFEST = 2.0**38  # the limit on λ·t, which keeps mean waits well above the clock's last digit
MOST_TRIES = 20  # of channels, to find one that can safely fire


def walk(
    model: Model,
    horizon: float,
    events: int,
    generator: random.Random,
    is_steered: bool,
    has_endpoints: bool = False,
) -> Replay:
    """A path of at most `events` events. The horizon is brought forward to end it there.

    An ordinary walk follows the model's law. A steered one takes the channels in turn, however
    rare, avoids absorption, and shortens its waits to fit in all its events. U is 0 or 1 only with
    `has_endpoints`, so that a fault at an endpoint does not spoil a case that has another aim.
    """
    allowances, time, state = allowances_of(model), 0.0, model.initial
    allowance = initial_allowance(allowances)
    draws: list[DoubleDraw] = []
    fired: Counter[int] = Counter()
    while allowance.total != ZERO:
        total, e = allowance.total.high, 1 / 32 + generator.expovariate(1)
        if is_steered and len(draws) < events:
            e = min(e, total * (horizon - time) / (events - len(draws) + 1))
        arrival, move = time + e / total, None
        if len(draws) < events and arrival < horizon * (1 - MARGIN):
            order = _preference(allowance, fired if is_steered else None, generator)
            for move in _moves(allowances, state, allowance, arrival, order, is_steered):
                if not is_steered or move[2].total != ZERO:
                    break
        if move is None:
            draws.append((e, 0.5))
            horizon = min(horizon, (time + arrival) / 2)
            break
        channel, (low, high), allowance = move
        if not has_endpoints:
            low, high = low or high * MARGIN, max(low, min(high, 1 - MARGIN))
        draws.append((e, generator.choice([low, high, max(low, _below(high)), (low + high) / 2])))
        time, state = arrival, model.jump(state, channel)
        fired[channel] += 1
    return Replay(model, horizon, draws + SPARE_DRAWS)


def initial_allowance(allowances: Allowances) -> Allowance:
    """The allowance at the start, without which no path of the model can be judged."""
    model = allowances.model
    allowances.exact_rates(model.initial)  # Raises IllPosedError, which is the user's error.
    allowance = allowances.at(model.initial)
    if allowance is None:
        raise UnsupportedError(
            "at the initial state, binary64 may go out of range or lose the total rate to "
            "cancellation, so no path can be called wrong"
        )
    return allowance


def is_safe(allowances: Allowances, allowance: Allowance | None) -> bool:
    """Whether every correct simulator can go on from a state with this allowance."""
    if allowance is None:
        return False
    return not allowance.may_be_negative or initial_allowance(allowances).may_be_negative


def _preference(
    allowance: Allowance, fired: Counter[int] | None, generator: random.Random
) -> list[int]:
    """The channels to try, in order: least used first, or without `fired` at random by rate."""
    keys = {
        channel: generator.expovariate(1) / rate.low
        if fired is None
        else fired[channel] + generator.random()
        for channel, rate in enumerate(allowance.rates, start=1)
        if rate.low > 0
    }
    return sorted(keys, key=keys.__getitem__)[:MOST_TRIES]


def _moves(
    allowances: Allowances,
    state: State,
    allowance: Allowance,
    arrival: float,
    channels: list[int],
    is_steered: bool,
) -> Iterator[tuple[int, tuple[float, float], Allowance]]:
    """Each channel that can safely fire, with the range of U for it and the next allowance."""
    for channel in channels:
        low, high = _sure_interval(allowance, channel)
        after = allowances.model.jump(state, channel)
        try:
            allowances.exact_rates(after)
        except IllPosedError:
            if is_steered:  # The model's real paths may never come near this state.
                continue
            raise
        following = allowances.at(after)
        if following is None or following.total.high * arrival > STIFFEST:
            continue
        if low < _below(high) and is_safe(allowances, following):
            yield channel, (low, high), following


def _sure_interval(allowance: Allowance, channel: int) -> tuple[float, float]:
    """The range of U in which every correct simulator picks this channel."""
    low = max(allowance.boundary(channel - 1).high * (1 + MARGIN), 0.0)
    if all(rate == ZERO for rate in allowance.rates[channel:]):
        return low, 1.0
    return low, min(allowance.boundary(channel).low, 1.0) * (1 - MARGIN)


def _below(value: float) -> float:
    return math.nextafter(value, -math.inf)
