"""What a pass rules out: the errors in a rate for which the same samples reject the model."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from ssaref.conformance.results import Sensitivity
from ssaref.core.model import Model
from ssaref.core.model.expressions import apply

# The figures that may be stated: 1, 0.7, 0.5, 0.3, 0.2, 0.15, 0.1, 0.07 and so on.
ERRORS = [size / 10**power for power in range(2, 8) for size in (100, 70, 50, 30, 20, 15)]
_STRIDE = 3


class Perturbation(NamedTuple):
    """A factor on the rate of one channel, or on every rate if there is no channel."""

    factor: float
    channel: int | None = None
    keeps_times: bool = False  # It must, if anything in the model or the table reads the time.

    @property
    def speed(self) -> float:
        """A factor on every rate is the same as that factor on every time."""
        return self.factor if self.channel is None and not self.keeps_times else 1.0

    def model(self, model: Model) -> Model:
        if self.channel is None and not self.keeps_times:
            return model
        channels, factor = list(model.channels), Fraction(repr(self.factor))
        for index in range(len(channels)) if self.channel is None else [self.channel - 1]:
            rate = apply("multiply", factor, channels[index].propensity)
            channels[index] = replace(channels[index], propensity=rate, constant=None)
        return replace(model, channels=tuple(channels))


def ruled_out(
    model: Model, channels: list[int], rejects: Callable[[Perturbation], bool], blur: float
) -> Sensitivity:
    """The least listed errors that are rejected both ways, for the clock and for `channels`.

    `blur` is the relative error that rounded times may hide, so a smaller error must be rejected.
    """

    def is_rejected(rung: int, channel: int | None) -> bool:
        error = ERRORS[rung]
        up = (1 + error) / (1 + blur)
        down = (1 - error if error < 0.5 else 1 / (1 + error)) * (1 + blur)
        return down < 1 < up and all(rejects(Perturbation(f, channel)) for f in (up, down))

    def descend(channel: int | None, end: int) -> int | None:
        """The last rung before `end` that is rejected, with the tried ones above it."""
        if not is_rejected(0, channel):
            return None
        rung = 0
        for stride in (_STRIDE, 1):
            while rung + stride < end and is_rejected(rung + stride, channel):
                rung += stride
            end = min(end, rung + stride)
        return rung

    clock, weakest, covered = descend(None, len(ERRORS)), None, set()
    for channel in channels:
        # A channel need only be shown to be no weaker than the weakest so far.
        if weakest is not None and is_rejected(weakest, channel):
            covered.add(channel)
        elif (
            weakest != 0
            and (rung := descend(channel, len(ERRORS) if weakest is None else weakest)) is not None
        ):
            weakest = rung
            covered.add(channel)
    numbers = range(1, len(model.channels) + 1)
    return Sensitivity(
        "samples",
        None if clock is None else ERRORS[clock],
        None if weakest is None else ERRORS[weakest],
        [model.channel_text(number) for number in numbers if number not in covered],
    )
