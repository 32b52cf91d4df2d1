"""Taking a solution from time 0 to the last time: through each epoch, and across each instant.

[implements CME-9]
"""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ssaref.analysis.domains.doubles import HIGHER_ORDER, UNIT, finite_double
from ssaref.analysis.work import WorkMeter
from ssaref.array_types import Integers
from ssaref.core.errors import LimitError
from ssaref.core.model import Model
from ssaref.master.distributions import Numbers, Segment
from ssaref.master.dynamics import Dynamics, Landings
from ssaref.master.epochs import EarlierInstant, Epoch, Regimes
from ssaref.master.expansion import explore
from ssaref.master.limits import TooLargeError
from ssaref.master.projections import Projection, distinct_states, project

EXPLORED_STATES, EXPLORED_ROUNDS = 1000, 40
EPOCH_STEPS = 40  # The work of starting an epoch, in small exact steps.


class Solution(ABC):
    """A solution in progress, from each of some start states."""

    def __init__(self, starts: Integers, horizon: Fraction, meter: WorkMeter) -> None:
        self.horizon, self.meter, self.time = horizon, meter, Fraction(0)
        self.states = starts
        self.law: Numbers = np.eye(len(starts))  # State by start.
        self.epochs = 0  # How many have begun before the present one.

    @abstractmethod
    def segments(self, space: Projection, times: Sequence[Fraction]) -> Iterator[Segment]:
        """Go on to each time, from a projection that holds the present states."""

    @abstractmethod
    def merged(self, landings: Landings, places: Integers, size: int) -> Numbers:
        """The law on `size` new states, where each landing has one of the places."""

    @abstractmethod
    def present(self) -> Segment:
        """The law at the present time."""

    def through(self, model: Model, times: Sequence[Fraction]) -> Iterator[Segment]:
        """The laws at the times as they are reached. A step that reaches none gives no laws."""
        if model.is_plain:
            yield from self.segments(self.first_projection(Dynamics(model), times[-1]), times)
            return
        regimes, done, cut = Regimes(model, self.meter), 0, None
        self.states = np.pad(self.states, ((0, 0), (0, 1)))
        self._land(regimes.at_instant(self.states, self.time, None))
        while self.time < self.horizon:
            epoch, cut = Epoch(regimes, self.states, self.time, cut or self.horizon), None
            self._pace(regimes)
            wanted = bisect_left(times, epoch.end)  # The law at the end must wait for its instant.
            try:
                space = self.first_projection(epoch, epoch.end)
                for segment in self.segments(space, [*times[done:wanted], epoch.end]):
                    yield (given := _with_regimes(segment, wanted - done, regimes))
                    done += len(given.laws)
            except EarlierInstant as earlier:
                # No step so far has used the state that showed it, so they all stand.
                cut = earlier.time if earlier.time > self.time else None
            self._keep_held()
            if self.time == epoch.end:
                self._land(regimes.at_instant(self.states, self.time, epoch.inside))
            self.epochs += 1
        # No step starts from the last states, but they must be well posed too.
        project(Epoch(regimes, self.states, self.time, self.time + 1), self.states)
        yield _with_regimes(self.present(), 1, regimes)

    def _pace(self, regimes: Regimes) -> None:
        """Refuse early if the epochs so far show that the rest will take too much work."""
        regimes.spend(EPOCH_STEPS)
        spent, limit = self.meter.spent, self.meter.limit
        if self.epochs > 100 and self.time and spent > limit / 50:
            forecast = spent * finite_double(self.horizon / self.time)
            if forecast > 2 * limit:
                raise TooLargeError(
                    "the model has too many scheduled instants: they would take about "
                    f"{forecast:.1g} operations, more than the limit of {limit:.3g}",
                    "Try a shorter horizon, a higher limit or an ensemble",
                )

    def _keep_held(self) -> None:
        held = (self.law > 0).any(axis=1)
        self.states, self.law = self.states[held], self.law[held]

    def _land(self, landings: Landings) -> None:
        self.states, places = distinct_states(landings.states)
        self.law = self.merged(landings, places, len(self.states))

    def first_projection(self, dynamics: Dynamics, end: Fraction) -> Projection:
        """Check the states near the start. Keep them if there are no others. [implements CME-7]"""
        space = project(dynamics, self.states)
        if self.epochs and len(space) > EXPLORED_STATES:
            return space
        # The error is raised again if the law reaches that state.
        with suppress(LimitError, MemoryError):
            near = explore(space, EXPLORED_STATES, self.meter, EXPLORED_ROUNDS)
            quick = len(near) <= 64 or near.top_rate * finite_double(end - self.time) < 2000
            if quick and not len(near.exits.sources):
                return near
        return space


def _with_regimes(segment: Segment, count: int, regimes: Regimes) -> Segment:
    """The first few laws of a segment, with the regime taken out of each state."""
    used, which = np.unique(segment.states[:, -1], return_inverse=True)
    errors = segment.errors[:count]
    if errors.dtype != object:  # A state's probability will be a sum over its regimes.
        errors = errors + HIGHER_ORDER * UNIT * (len(used) - 1)
    return replace(
        segment,
        states=segment.states[:, :-1],
        laws=segment.laws[:count],
        errors=errors,
        slack=segment.slack[:count],
        values=[regimes.listed[regime].values for regime in used.tolist()],
        which=which,
    )
