"""What an inspection finds. The JSON output has these fields."""

from dataclasses import dataclass, field
from typing import Literal

from ssaref.core.model import State

Problem = Literal["negative-rate", "undefined-rate", "leaves-bounds"]
InterventionFault = Literal[
    "undefined-formula", "negative-delay", "illegal-count", "endless-cascade"
]
Hazard = Literal[
    "probability-under-2^-32",
    "probability-under-2^-53",
    "cancellation",
    "rounding",
    "outside-double-range",
    "integer-division",
    "count-past-2^31",
    "count-past-2^53",
    "product-past-2^31",
    "product-past-2^53",
]


@dataclass(frozen=True)
class Move:
    """An event, a wait or the start of a run, and the interventions that are then executed."""

    channel: int | None = None
    until: str | None = None  # The time to which it waits.
    interventions: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Witness:
    """A state at which something happens, and the channels that lead there from the start."""

    kind: Problem | InterventionFault | Hazard
    channel: int | None  # None for a hazard in a count, and for an intervention.
    message: str
    state: State
    path: list[int]
    shortest: bool  # It is proved that no path to the state is shorter.
    hidden: bool  # The path goes through another ill-posed state, at which a run would stop.
    intervention: int | None = None
    # Unless the model is plain: the whole path, and the values of the parameters that are assigned.
    moves: list[Move] = field(default_factory=list)
    parameters: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Coverage:
    """How far the search went."""

    complete: bool
    states: int
    depth: int  # Every state within so many events and waits of the start was examined.
    stopped_by: str | None
    stopped_at: State | None  # The state that would have been examined next.


@dataclass(frozen=True)
class CountRange:
    """The counts of a species that were seen, and limits that are proved. None is no limit."""

    name: str
    seen: tuple[int, int]
    proved: tuple[int | None, int | None]


@dataclass(frozen=True)
class ConservationLaw:
    """A weighted sum of counts that always has the same total."""

    weights: dict[str, int]
    total: int


@dataclass(frozen=True)
class Absorbing:
    """The states at which every rate is 0, and no instant is scheduled."""

    count: int
    complete: bool  # It is proved that there are no others.
    states: list[State]  # Those nearest to the initial state.


@dataclass(frozen=True)
class UnfiredChannel:
    """A channel that was not seen to fire."""

    channel: int
    proved: bool


@dataclass(frozen=True)
class UnusedIntervention:
    """An intervention that was not seen to be executed."""

    intervention: int
    proved: bool


@dataclass(frozen=True)
class Inspection:
    """A model's edge cases. An answer of None is neither proved nor refuted."""

    model: str
    species: list[CountRange]
    channels: list[str]
    well_posed: bool | None
    finite: bool | None
    search: Coverage
    conservation_laws: list[ConservationLaw] | None
    absorbing: Absorbing
    never_fire: list[UnfiredChannel]
    ill_posed: list[Witness]
    unproved_channels: list[int]  # These may be ill-posed at a state that was not seen.
    hazards: list[Witness]
    unlisted: dict[str, int]  # How many more channels or species have a witness of each kind.
    states: list[State]  # Nearest first.
    plain: bool
    interventions: list[str]
    never_executed: list[UnusedIntervention]
    unproved_interventions: list[int]  # These may be ill-posed on a path that was not seen.
