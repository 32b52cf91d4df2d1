"""The random-sequential method, in the order of spec/random-sequential.md.

Its arithmetic is exact, but its law only approximates the model's. [implements SEQ-7]
"""

from collections.abc import Iterator
from fractions import Fraction

from ssaref.core.direct import select_channel
from ssaref.core.draws import TrialDraw
from ssaref.core.errors import InputError
from ssaref.core.exact.rationals import Rational, brief_text
from ssaref.core.exact.times import Time
from ssaref.core.model import Model
from ssaref.core.model.polynomials import mass_action_constant
from ssaref.core.path import Event, Status, Trial


def sequential_method(
    model: Model,
    draws: Iterator[TrialDraw],
    horizon: Fraction,
    dt: Fraction,
    budget: int | None = None,
) -> Iterator[Trial]:
    """Yield each trial of one path. The last one's outcome is the status."""
    model.require_plain("the random-sequential method")
    acceptances = acceptance_probabilities(model, dt)
    t, x, n = Time(), model.initial, 0
    while True:
        # The direct method's checks and stops, in its order. [implements SEQ-6]
        if sum(model.propensities(x)) == 0:
            yield Trial(Status.ABSORBED, t, x, ())
            return
        if n == budget:
            yield Trial(Status.BUDGET_EXHAUSTED, t, x, ())
            return
        counts = model.ways(x)
        total = sum(counts)
        end = t + dt / total  # [implements SEQ-5]
        if end >= horizon:
            yield Trial(Status.HORIZON, t, x, counts, end)
            return

        u1, u2 = draw = next(draws)  # [implements SEQ-2]
        channel = select_channel(counts, total, u1)  # [implements SEQ-3]
        acceptance = acceptances[channel - 1]
        is_accepted = u2 < acceptance  # [implements SEQ-4]
        event = Event(end, channel, model.jump(x, channel)) if is_accepted else None
        yield Trial(event, t, x, counts, end, draw, channel, acceptance)

        t = end  # [implements SEQ-5]
        if event:
            x, n = event.state, n + 1


def acceptance_probabilities(model: Model, dt: Fraction) -> list[Rational]:
    """Each channel's constant × dt, which must be a probability. [implements SEQ-1]"""
    acceptances: list[Rational] = []
    for number, channel in enumerate(model.channels, start=1):
        place = f"{model.source}: {model.channel_text(number)}"
        constant = mass_action_constant(channel)
        if constant is None:
            raise InputError(f"{place} is not mass action, as the random-sequential method needs")
        if constant * dt > 1:
            raise InputError(
                f"{place} has constant × dt = {brief_text(constant * dt)}, which is above 1; "
                f"it needs dt ≤ {brief_text(Fraction(1, constant))}"
            )
        acceptances.append(constant * dt)
    return acceptances
