"""How states move while no scheduled instant comes: their rates, and where their jumps end."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.analysis.rate_tables import estimate_rates, fill_rates
from ssaref.analysis.structure import change_matrix
from ssaref.array_types import Flags, Floats, Integers
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import Model, State


class Landings(NamedTuple):
    """Where interventions take some states. One state has several rows if lots decide it."""

    sources: Integers  # The position of the state that each comes from.
    states: Integers
    chances: NDArray[Any]  # Exact.


class Detours(NamedTuple):
    """The jumps that may set off interventions, and so end elsewhere than their channels say."""

    direct: Floats  # The rate table without them.
    landings: Landings
    channels: Integers  # From 0.
    rates: Floats  # Each is the channel's rate times the landing's chance.


class Dynamics:
    """Those of a plain model. `Epoch` gives those of any other."""

    exact_work = 0.0  # What has been spent on rates that needed exact arithmetic.

    def __init__(self, model: Model) -> None:
        self.model = model

    def changes(self) -> Integers:
        """Channel by column of a state."""
        return change_matrix(self.model, np.int64)

    def estimate_rates(self, states: Integers) -> Floats:
        """The rate table, with NaN where it is in doubt. The states need not be reachable."""
        return estimate_rates(self.model, states)

    def fill_rates(self, states: Integers, table: Floats) -> Floats:
        """Check reachable states, and complete their table."""
        return fill_rates(self.model, states, table)

    def exact_rate(self, state: State, channel: int) -> Rational:
        return self.model.propensity(state, channel + 1)

    def may_detour(self, states: Integers, channels: Integers) -> Flags:
        """Whether the jump of each state by its own channel may set off an intervention."""
        return np.zeros(len(states), np.bool_)

    def detours(self, states: Integers, table: Floats) -> Detours | None:
        """None if there are none."""
        return None
