"""A probe: a small model built so that one kind of mistake changes its law."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, lru_cache, partial

from ssaref.conformance.cases.editing import with_species
from ssaref.conformance.symptoms import Cause
from ssaref.core.exact.rationals import parse_rational
from ssaref.core.model import Model, Species
from ssaref.core.model.expressions import species_in
from ssaref.formats.models.toml_reader import parse_toml_model

# A reaction with its rate. A number is a mass-action constant, and a string is a propensity.
ChannelText = tuple[str, float | Fraction | str]


def text_model(
    name: str, species: Mapping[str, int], channels: Sequence[ChannelText], rest: str = ""
) -> Model:
    """A model from initial counts by name, and channels and the `rest` as in a TOML file."""
    lines = ["[species]", *(f"{each} = {count}" for each, count in species.items())]
    distinct = list(dict.fromkeys(channels))
    for reaction, rate in distinct:
        key = "propensity" if isinstance(rate, str) else "constant"
        lines += ["[[channels]]", f'reaction = "{reaction}"', f'{key} = "{rate}"']
    model = _parsed("\n".join([*lines, rest]))
    parsed = dict(zip(distinct, model.channels, strict=True))
    return replace(model, channels=tuple(parsed[each] for each in channels), source=name)


# A generated network is read for its pilot path, and again once it has its horizon.
_parsed = lru_cache(maxsize=256)(partial(parse_toml_model, source="", changes={}))


@dataclass(frozen=True)
class Probe:
    """A model, and how to run it. The sizes are those of the quick effort."""

    name: str
    title: str
    aim: Cause | None  # the mistake that it was built to catch, if there is just one
    species: Mapping[str, int]
    channels: Sequence[ChannelText]
    end: float  # the horizon
    runs: int = 1
    events: float | None = None  # bounds the mean number in a run; None if the rate is constant
    points: int = 3  # of the grid, for samples
    modes: tuple[str, ...] = ("samples", "events")
    budget: int | None = None
    growth: float = 1  # The runs are multiplied by the effort's factor to this power.
    requests: int = 1  # the least number of requests to spread the runs over
    is_separable: bool = False  # whether each channel can be tested in a model by itself
    # The counts at which the rates stop changing. Give them if the earlier law cannot be solved.
    settled: Mapping[str, int] = field(default_factory=dict)
    idle_species: int = 0  # so many more species come first, and no channel uses them
    first_end: float | None = None  # If given, the model is first asked for with this horizon.
    fallback: Probe | None = None  # to run instead if the simulator declines this one
    rest: str = ""  # any parameters and interventions, as TOML

    @cached_property
    def model(self) -> Model:
        model = text_model(self.name, self.species, self.channels, self.rest)
        idle = [Species(f"Idle{index}", 1) for index in range(self.idle_species)]
        return with_species(model, [*idle, *range(len(model.species))]) if idle else model

    @cached_property
    def horizon(self) -> Fraction:
        return parse_rational(repr(self.end))

    @cached_property
    def events_per_run(self) -> float:
        if self.events is not None:
            return self.events
        return float(sum(self.model.propensities(self.model.initial)) * self.horizon)

    def substitutes(self) -> list[Probe]:
        """The fallback, or a probe for each channel with only the species that it needs."""
        if not self.is_separable or len(self.channels) == 1:
            return [self.fallback] if self.fallback else []
        parts = []
        for text, channel in zip(self.channels, self.model.channels, strict=True):
            used = species_in(channel.propensity).union(dict(channel.reactants + channel.products))
            species = {self.model.names[i]: self.model.initial[i] for i in sorted(used)}
            parts.append(replace(self, species=species, channels=[text], is_separable=False))
        return parts


def rate_probe(
    name: str, title: str, aim: Cause, fixed: Mapping[str, int], *rates: ChannelText
) -> Probe:
    """A probe that measures each of several rates at one state.

    Each entry is (catalysts, rate). Its channel leaves the catalysts unchanged and adds one to a
    species of its own, whose count is then Poisson and shows every event. Rates should be near 1.
    """
    channels = [
        (f"{side} -> {side} + N{number}" if side else f"-> N{number}", rate)
        for number, (side, rate) in enumerate(rates, start=1)
    ]
    species = {**fixed, **{f"N{number}": 0 for number in range(1, len(rates) + 1)}}
    return Probe(name, title, aim, species, channels, end=40, runs=20, is_separable=True)
