"""The Gillespie direct method, in the order and the notation of spec/direct-method.md.

Every number here is exact, so each comparison means just what it says. With ideal draws, the
paths have the law of the model's Markov chain. [implements LAW-3, LAW-4]
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from ssaref.core.draws import Draw
from ssaref.core.exact.rationals import Rational
from ssaref.core.exact.times import Time
from ssaref.core.model import Model, State
from ssaref.core.path import Event, Status, Step


def direct_method(
    model: Model, draws: Iterator[Draw], horizon: Fraction, budget: int | None = None
) -> Iterator[Step]:
    """Yield each step of one path. The last one's outcome is the status.

    [implements PATH-2, PATH-3]
    """
    t, x, n = Time(), model.initial, 0  # [implements STEP-0]
    while True:  # On a model that explodes, only a budget ends this. [implements PATH-4]
        step = take_step(model, draws, horizon, budget, t, x, n)
        yield step
        if not isinstance(step.outcome, Event):
            return
        t, x, n = step.outcome.time, step.outcome.state, n + 1  # [implements STEP-5]


def take_step(
    model: Model,
    draws: Iterator[Draw],
    horizon: Fraction,
    budget: int | None,
    t: Time,
    x: State,
    n: int,
) -> Step:
    """Steps 1 to 5, at time t and state x after n events. [implements STOP-1]"""
    # 1. All the rates, afresh, and their total. [implements STEP-1, PICK-4]
    rates = model.propensities(x)
    total = sum(rates)
    if total == 0:
        return Step(Status.ABSORBED, t, x, rates)  # [implements STATUS-1]

    # 2. The budget. With none (None), this is never true. [implements STEP-2]
    if n == budget:
        return Step(Status.BUDGET_EXHAUSTED, t, x, rates)  # [implements STATUS-2]

    # 3. The wait, from the total rate. [implements STEP-3, RAND-4, LAW-1]
    e, u = draw = next(draws)
    tau = e / total
    arrival = t + tau
    if arrival >= horizon:  # [implements STOP-2]
        return Step(Status.HORIZON, t, x, rates, draw, tau, arrival)  # [implements STATUS-3]

    # 4. The channel. [implements STEP-4]
    channel = select_channel(rates, total, u)

    # 5. The event. [implements STEP-5]
    return Step(Event(arrival, channel, model.jump(x, channel)), t, x, rates, draw, tau, arrival)


def select_channel(weights: Sequence[Rational], total: Rational, u: Fraction) -> int:
    """The least J from 1 with u < (weight 1 + ... + weight J)/total. [implements STEP-4, LAW-2]"""
    threshold = u * total  # Both sides are multiplied by the total, which is positive.
    partial_sum: Rational = 0
    for channel, weight in enumerate(weights, start=1):  # [implements PICK-4]
        partial_sum += weight
        # The comparison is strict, so a zero weight cannot win. [implements PICK-1, PICK-2]
        if threshold < partial_sum:
            return channel
    # Only u = 1 gets here. [implements PICK-3]
    return next(channel for channel in range(len(weights), 0, -1) if weights[channel - 1] > 0)
