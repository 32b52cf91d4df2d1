"""What an inspection finds. The JSON output has these fields."""

from dataclasses import dataclass
from typing import Literal

from ssaref.core.model import State

Problem = Literal["negative-rate", "undefined-rate", "leaves-bounds"]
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
class Witness:
    """A state at which something happens, and the channels that lead there from the start."""

    kind: Problem | Hazard
    channel: int | None  # None for a hazard in a count.
    message: str
    state: State
    path: list[int]
    shortest: bool  # It is proved that no path to the state is shorter.
    hidden: bool  # The path goes through another ill-posed state, at which a run would stop.


@dataclass(frozen=True)
class Coverage:
    """How far the search went."""

    complete: bool
    states: int
    depth: int  # Every state within so many events of the start was examined.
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
    """The states at which every rate is 0."""

    count: int
    complete: bool  # It is proved that there are no others.
    states: list[State]  # Those nearest to the initial state.


@dataclass(frozen=True)
class UnfiredChannel:
    """A channel that was not seen to fire."""

    channel: int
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
