"""A list of all the states that a model can reach, if they are few."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from ssaref.analysis.work import WorkMeter
from ssaref.array_types import Integers
from ssaref.core.errors import LimitError
from ssaref.master.distributions import Numbers, Segment
from ssaref.master.dynamics import Dynamics, Landings
from ssaref.master.expansion import explore
from ssaref.master.limits import MAX_WORK
from ssaref.master.projections import Projection, project
from ssaref.master.timeline import Solution

LISTED_ROUNDS = 300


class Listing(Solution):
    """A solution in which each state that can be reached by a time has the weight 1.

    It raises LimitError if they are too many. `states` then has some of them.
    """

    def __init__(self, start: Integers, horizon: Fraction, room: int) -> None:
        super().__init__(start, horizon, WorkMeter(MAX_WORK / 20))
        self._room = room

    def first_projection(self, dynamics: Dynamics, end: Fraction) -> Projection:
        return explore(project(dynamics, self.states), self._room, self.meter, LISTED_ROUNDS)

    def segments(self, space: Projection, times: Sequence[Fraction]) -> Iterator[Segment]:
        self.states, self.law = space.states, np.ones((len(space), 1))
        if len(space.exits.sources):
            raise LimitError("the states are too many to list")
        self.time = times[-1]
        yield self.present(len(times))

    def merged(self, landings: Landings, places: Integers, size: int) -> Numbers:
        return np.ones((size, 1))

    def present(self, count: int = 1) -> Segment:
        laws = np.broadcast_to(self.law, (count, *self.law.shape))
        return Segment(self.states, laws, np.zeros((count, 1)), np.zeros((count, 2, 1)))
