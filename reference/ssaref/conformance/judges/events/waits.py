"""The waits of steps that are known to be legal, with the rates that the tests need."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssaref.array_types import Flags, Floats, Integers
from ssaref.conformance.judges.events.logged_steps import LoggedSteps
from ssaref.conformance.judges.events.step_rates import StepRates

# The relative error allowed for rounding in the rates and our sums. It is far too small to detect.
RELATIVE_SLACK = 2.0**-36


@dataclass(frozen=True)
class Waits:
    """Steps from an absorbing state are left out, since they reveal nothing."""

    steps: LoggedSteps
    group: Integers  # of channels that fired, or −1 if the wait ran into the horizon
    group_rate: Floats  # of that group
    rates: StepRates
    horizon: float  # Every wait was watched at least until then.

    @property
    def total(self) -> Floats:
        return self.rates.total

    @cached_property
    def length(self) -> Floats:
        return self.steps.end - self.steps.start

    @cached_property
    def addition_error(self) -> Floats:
        """Bounds the rounding of the simulator's t + τ and our subtraction. [implements KIT-3]"""
        return self.steps.end * 2.0**-52

    @cached_property
    def length_error(self) -> Floats:
        """Times that are cut short move the same way, and those that are rounded half as far."""
        return np.maximum(self.steps.start_error, self.steps.end_error) + self.addition_error

    @cached_property
    def draw_bounds(self) -> tuple[Floats, Floats]:
        """Bounds on E = λτ. A wait that ran into the horizon has no upper bound."""
        low = self.total * (self.length - self.length_error) * (1 - RELATIVE_SLACK)
        high = self.total * (self.length + self.length_error) * (1 + RELATIVE_SLACK)
        return low, np.where(self.steps.is_event, high, np.inf)

    @cached_property
    def reach(self) -> Floats:
        """Any E below this gives an event before the horizon. It is known before the wait."""
        until = self.steps.intervals.watched_until if self.steps.intervals else self.horizon
        left = until * (1 - 2.0**-50) - self.steps.start - self.steps.start_error
        with np.errstate(over="ignore"):
            return self.total * left * (1 - RELATIVE_SLACK)

    @cached_property
    def continues(self) -> Flags:
        """For each row but the first, whether it is the step that follows the row above."""
        steps = self.steps
        is_next = (np.diff(steps.run) == 0) & (np.diff(steps.index) == 1)
        return np.asarray(is_next & (steps.start[1:] == steps.end[:-1]))
