"""The cases of the samples and events modes, and how large each is at each effort."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil

from ssaref.conformance.cases.case import INTERVENTION_CLAUSES, Case
from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.cases.probes import PROBES, Probe, bulk
from ssaref.conformance.cases.probes.extremes import COSTLY_PROBES
from ssaref.conformance.cases.probes.interventions import INTERVENTIONS
from ssaref.conformance.symptoms import Cause
from ssaref.core.model import Model
from ssaref.protocol.messages import HelloReply

STATISTICAL_MODES = ("events", "samples")


@dataclass(frozen=True)
class EffortSizes:
    """Factors for the runs of fixed and generated probes, and the events of each bulk probe."""

    factor: float
    generated_factor: float
    precision: int
    rare_channels: int
    long_path: int
    long_waits: int = 0  # The events mode needs no such probe: every log shows its long waits.
    intervention_factor: float | None = None  # where `factor` would pass the cap on events


# Each long path is longer than a round number or power of two at which simulators tend to stop.
SIZES = {
    ("quick", "samples"): EffortSizes(1, 1, 100_000, 200_000, 2_120_000, 50_000),
    ("quick", "events"): EffortSizes(1, 0.5, 50_000, 150_000, 2_120_000),
    ("standard", "samples"): EffortSizes(10, 10, 1_600_000, 2_500_000, 5_200_000, 1_300_000),
    ("standard", "events"): EffortSizes(
        2.5, 0.5, 500_000, 520_000, 2_115_000, intervention_factor=1
    ),
    ("deep", "samples"): EffortSizes(50, 10, 25_000_000, 20_000_000, 21_000_000, 10_000_000),
    ("deep", "events"): EffortSizes(25, 3, 50_000_000, 20_000_000, 4_400_000),
}
EFFORTS = ("quick", "standard", "deep")

_CLAUSES: dict[str, tuple[str, ...]] = {
    "samples": ("STEP-0", "STEP-3", "PATH-1", "LAW-1", "LAW-4"),
    "events": ("STEP-0", "STEP-3", "STEP-5", "PATH-2", "LAW-1", "LAW-3"),
}


def probe_cases(
    hello: HelloReply, mode: str, effort: str, generated: Sequence[Probe]
) -> Iterator[Case]:
    """A case for each probe of a mode, from the simplest to the largest."""
    sizes = SIZES[effort, mode]
    # At the quick effort, the two modes divide the events of one long path between them.
    sharers = len({*STATISTICAL_MODES} & {*hello.modes}) if effort == "quick" else 1
    large = [
        *(COSTLY_PROBES if effort != "quick" else []),
        *([bulk.long_waits(sizes.long_waits)] if sizes.long_waits else []),
        bulk.rare_channels(sizes.rare_channels),
        bulk.precision(mode, sizes.precision),
        bulk.long_path(mode, sizes.long_path // sharers),
    ]
    groups = (PROBES, sizes.factor), (generated, sizes.generated_factor), (large, sizes.factor)
    for probes, factor in groups:
        for probe in probes:
            if mode in probe.modes and (probe.budget is None or hello.budget):
                yield probe_case(probe, mode, factor)


def intervention_cases(hello: HelloReply, effort: str) -> Iterator[Case]:
    """They are only for a simulator that asks for them."""
    for mode in filter(hello.modes.__contains__, STATISTICAL_MODES if hello.interventions else ()):
        sizes = SIZES[effort, mode]
        for probe in INTERVENTIONS:
            if mode in probe.modes:
                yield probe_case(probe, mode, sizes.intervention_factor or sizes.factor)


def probe_case(probe: Probe, mode: str, factor: float) -> Case:
    experiment = Experiment(
        mode,
        probe.horizon,
        ceil(probe.runs * factor**probe.growth),
        probe.events_per_run,
        probe.points,
        probe.budget,
        probe.requests,
        tuple({**probe.species, **probe.settled}.values()) if probe.settled else None,
        first_horizon=Fraction(repr(probe.first_end)) if probe.first_end else None,
    )
    case = experiment_case(probe.name, probe.title, probe.model, experiment, probe.aim)
    substitutes = tuple(probe_case(other, mode, factor) for other in probe.substitutes())
    return replace(case, substitutes=substitutes)


def experiment_case(
    name: str, title: str, model: Model, experiment: Experiment, aim: Cause | None = None
) -> Case:
    clauses = (aim.clause,) if aim else _CLAUSES[experiment.mode]
    if aim is None and len(model.channels) > 1:
        clauses += ("STEP-4", "LAW-2")
    if not model.is_plain:
        clauses = tuple(dict.fromkeys([*clauses, *INTERVENTION_CLAUSES]))
    if experiment.budget is not None:
        clauses = ("STEP-2", "STATUS-2", "STOP-1")
    events = round(experiment.runs * experiment.events_per_run)
    return Case(experiment.mode, name, title, clauses, model, events, experiment, aim)


def pooled_case(last: Case) -> Case:
    """The case that adds up the events of a mode. A finding shows the `last` case's model."""
    title = "The events of every case, added up"
    return Case(last.mode, "pooled", title, ("STEP-3", "LAW-2"), last.model, 0, None)
