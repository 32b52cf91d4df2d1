"""The messages of the protocol. The JSON Schemas in spec/schemas are generated from these."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

PROTOCOL = 1

Seed = Annotated[int, Meta(ge=1, le=2**31 - 1)]
StatusText = Literal["absorbed", "budget-exhausted", "horizon"]
# Counts and channels may come as whole floats. Every count that the kit asks for is below 2^53.
EventRow = tuple[float, float | None, list[float]]


class ChannelMessage(Struct):
    """A channel. `constant` is null, or the mass-action c, where 2X has the rate c·X(X−1)/2."""

    name: str
    reactants: list[int]
    products: list[int]
    propensity: str | None
    constant: float | None


class InterventionMessage(Struct):
    """An SBML event. If `at` is given, the trigger is `time >= at`."""

    name: str
    trigger: str
    at: str | None
    delay: str
    priority: str | None
    set: dict[str, str]  # the new value of each species or parameter
    persistent: bool
    initial_value: bool
    values_from_trigger_time: bool


class ModelMessage(Struct, omit_defaults=True):
    """A model in two forms: as lists and formulas, and as SBML."""

    species: list[str]
    initial: list[int]
    channels: list[ChannelMessage]
    sbml: str
    signed: bool = False  # whether some count may go below 0
    # The rest is only for a simulator that asks for interventions.
    parameters: dict[str, float] = {}  # those that interventions assign
    interventions: list[InterventionMessage] | None = []  # null if only the SBML can hold them
    # The times at which a rate or a trigger may switch, apart from `at`. Null if no list is fixed.
    switches: list[float] | None = []

    @property
    def is_plain(self) -> bool:
        return self.interventions == [] and self.switches == []


class HelloRequest(Struct, tag_field="op", tag="hello"):
    """The first request to each new process."""

    protocol: int = PROTOCOL


class SamplesRequest(Struct, tag_field="op", tag="samples"):
    """Asks for the state of each run at equally spaced times from 0."""

    model: ModelMessage
    times: list[float]
    runs: int
    seed: Seed


class EventsRequest(Struct, tag_field="op", tag="events"):
    """Asks for every event of each run."""

    model: ModelMessage
    horizon: float
    budget: int | None
    runs: int
    seed: Seed


class ReplayRequest(Struct, tag_field="op", tag="replay"):
    """Asks for the one path that the given (E, U) pairs lead to."""

    model: ModelMessage
    horizon: float
    budget: int | None
    draws: list[tuple[float, float]]


class WitnessRequest(Struct, tag_field="op", tag="witness"):
    """Asks for one seeded path, with the first `count` (V, U) pairs of its generator."""

    model: ModelMessage
    horizon: float
    seed: Seed
    count: int


SimulationRequest = SamplesRequest | EventsRequest | ReplayRequest | WitnessRequest


class ScriptRequest(Struct, tag_field="op", tag="script"):
    """Asks for a Python program that answers `request` with the simulator alone."""

    request: SimulationRequest


Request = HelloRequest | SimulationRequest | ScriptRequest


class EndpointSeed(Struct):
    """A seed whose generator gives 0 or 1 in pair number `step`, from 1."""

    seed: Seed
    step: Annotated[int, Meta(ge=1)]
    note: str = ""


class Reply(Struct, kw_only=True, omit_defaults=True):
    """Any reply may pass on the simulator's warnings."""

    warnings: list[str] = []


class HelloReply(Reply):
    """What the simulator offers. Modes that the kit does not know are ignored."""

    modes: list[str]
    name: str = "unnamed"
    version: str = ""
    budget: bool = False
    scripts: bool = False
    endpoint_seeds: list[EndpointSeed] = []
    interventions: bool = False  # whether to send models that have them, or rates that switch
    options: list[str] = []  # that the adapter sets, and that the verdict depends on


class SamplesReply(Reply):
    """Counts, indexed by run, then time, then species."""

    samples: list[list[list[float]]]


class PathReply(Reply):
    """One path. An event is its time, its channel (from 1, or null) and the state after it."""

    events: list[EventRow]
    status: StatusText | None = None


class EventsReply(Reply):
    """One path for each run."""

    paths: list[PathReply]


class WitnessReply(Reply):
    """One path, with the (V, U) pairs that the generator gave it, where E = −ln V."""

    events: list[EventRow]
    draws: list[tuple[float, float]]
    status: StatusText | None = None


class ScriptReply(Reply):
    """A program that leaves the reply, as plain lists and dictionaries, in the variable `reply`."""

    script: str


class Refusal(Reply):
    """May answer any request. `unsupported` declines it openly; `error` reports a failure."""

    unsupported: str | None = None
    error: str | None = None


REPLY_TYPES: dict[type[Struct], type[Reply]] = {
    HelloRequest: HelloReply,
    SamplesRequest: SamplesReply,
    EventsRequest: EventsReply,
    ReplayRequest: PathReply,
    WitnessRequest: WitnessReply,
    ScriptRequest: ScriptReply,
}


class UnsupportedError(Exception):
    """The simulator openly declines a request."""
