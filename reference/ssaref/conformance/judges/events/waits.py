"""Steps that have passed as legal, with what the statistical tests need to know of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssaref.array_types import Flags, Floats, Integers
from ssaref.conformance.judges.events.steps import Steps

# Far above the error of the rates and of our sums, and far below any error that we could detect.
RELATIVE_SLACK = 2.0**-36


@dataclass(frozen=True)
class Waits:
    """Only waits at a positive total rate are here: an absorbed state shows nothing."""

    steps: Steps
    kind: Integers  # −1 where the wait ran into the horizon
    rates: Floats  # row by kind
    total: Floats
    horizon: float

    @cached_property
    def length(self) -> Floats:
        return self.steps.end - self.steps.start

    @cached_property
    def addition_error(self) -> Floats:
        """What the simulator's t + τ and our subtraction may each have lost in binary64.
        [implements KIT-3]"""
        return self.steps.end * 2.0**-52

    @cached_property
    def length_error(self) -> Floats:
        return self.steps.start_error + self.steps.end_error + self.addition_error

    @cached_property
    def draw_bounds(self) -> tuple[Floats, Floats]:
        """Bounds on E = λτ. A wait that ran into the horizon has no upper one."""
        low = self.total * (self.length - self.length_error) * (1 - RELATIVE_SLACK)
        high = self.total * (self.length + self.length_error) * (1 + RELATIVE_SLACK)
        return low, np.where(self.steps.is_event, high, np.inf)

    @cached_property
    def reach(self) -> Floats:
        """An E below this is sure to show before the horizon. That is known before the wait."""
        left = self.horizon * (1 - 2.0**-50) - self.steps.start - self.steps.start_error
        with np.errstate(over="ignore"):
            return self.total * left * (1 - RELATIVE_SLACK)

    @cached_property
    def continues(self) -> Flags:
        """Whether each row but the first is the next wait of the same run as the row above."""
        return np.asarray((np.diff(self.steps.run) == 0) & (np.diff(self.steps.index) == 1))
