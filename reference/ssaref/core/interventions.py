"""The direct method with interventions, in the order of spec/interventions.md.

Between scheduled instants, each step is the direct method's own, with the next instant as its
horizon. The wait that passes an instant is dropped, which leaves the law as it should be, since an
exponential wait has no memory.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import cast

from ssaref.core.direct import take_step
from ssaref.core.draws import Draw
from ssaref.core.exact.times import Time
from ssaref.core.model import Model
from ssaref.core.model.phases import Phases
from ssaref.core.path import Event, Instant, Status, Step
from ssaref.core.settling import Situation, settle
from ssaref.core.whole_rates import scaled_direct_method


def exact_method(
    model: Model,
    draws: Iterator[Draw],
    lots: Iterator[Fraction],
    horizon: Fraction,
    budget: int | None = None,
) -> Iterator[Step]:
    """The steps of any model's path. A plain model needs only the direct method."""
    if model.is_plain:
        return scaled_direct_method(model, draws, horizon, budget)
    return intervened_method(model, draws, lots, horizon, budget)


def intervened_method(
    model: Model,
    draws: Iterator[Draw],
    lots: Iterator[Fraction],
    horizon: Fraction,
    budget: int | None = None,
) -> Iterator[Step]:
    """Yield each step of one path. The last one's outcome is the status. [implements INT-6]"""
    phases, now = Phases(model), Situation.at_start(model)
    t, n, is_instant = Time(), 0, True
    while True:
        # 1. All that is triggered or due at this time.
        yield from settle(phases, now, t, lots, is_instant)

        # 2. The next scheduled instant: an execution, or the end of the phase.
        phase = phases.at(t, now.state, now.values)
        scheduled = [pending.due for pending in now.pending[:1]]
        if phase.end is not None:
            scheduled.append(Time() + phase.end)
        instant = min(scheduled, default=None)
        is_reached = instant is not None and instant <= horizon  # [implements INT-7]

        # 3. A step of the direct method. It only compares with its horizon, so a Time will do.
        if t == horizon:
            rates = phase.model.propensities(now.state)
            step = Step(Status.HORIZON if any(rates) else Status.ABSORBED, t, now.state, rates)
        else:
            stop = cast(Fraction, instant) if is_reached else horizon
            step = take_step(phase.model, draws, stop, budget, t, now.state, n)

        # 4. With an instant to come, neither no rate nor a long wait is the end of the path.
        if instant is not None and step.outcome in (Status.ABSORBED, Status.HORIZON):
            step = step._replace(outcome=Instant(instant) if is_reached else Status.HORIZON)
        yield step
        is_instant = isinstance(step.outcome, Instant)
        if isinstance(step.outcome, Event):
            t, now.state, n = step.outcome.time, step.outcome.state, n + 1
        elif isinstance(step.outcome, Instant):
            t = step.outcome.time
        else:
            return
