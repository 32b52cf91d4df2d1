"""The statistical cases: how large each probe is at each effort, and its share of α."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from math import ceil

from ssaref.conformance.cases.case import Case, Examiner
from ssaref.conformance.cases.experiments import Judge, Trial, run_trial
from ssaref.conformance.cases.probes import PROBES, Probe, bulk
from ssaref.conformance.explain.grouping import diagnosis
from ssaref.conformance.judges.pooling import Pool
from ssaref.conformance.judges.samples.poisson_oracle import live_part
from ssaref.conformance.results import Sensitivity
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.protocol.messages import HelloReply, UnsupportedError

MODES = ("events", "samples")


@dataclass(frozen=True)
class Sizes:
    """A factor for the runs of the probes, and the events of each bulk probe."""

    factor: float
    precision: int
    rare_channels: int
    long_path: int
    long_waits: int = 0  # An event log shows its long waits in every case.


# The long paths pass the round numbers and the powers of two at which simulators tend to stop.
SIZES = {
    ("quick", "samples"): Sizes(1, 100_000, 200_000, 2_200_000, 50_000),
    ("quick", "events"): Sizes(1, 50_000, 150_000, 2_200_000),
    ("standard", "samples"): Sizes(10, 1_600_000, 2_500_000, 5_200_000, 1_300_000),
    ("standard", "events"): Sizes(2.5, 500_000, 520_000, 2_200_000),
    ("deep", "samples"): Sizes(50, 25_000_000, 20_000_000, 21_000_000, 10_000_000),
    ("deep", "events"): Sizes(25, 50_000_000, 20_000_000, 4_400_000),
}
EFFORTS = ("quick", "standard", "deep")

_CLAUSES = {
    "samples": ("STEP-0", "STEP-3", "PATH-1", "LAW-1", "LAW-4"),
    "events": ("STEP-0", "STEP-3", "STEP-5", "PATH-2", "LAW-1", "LAW-3"),
}


class Suite:
    """Half of α goes to the pooled tests, and the other cases share the rest equally.
    [implements KIT-4]"""

    def __init__(self, hello: HelloReply, alpha: float) -> None:
        self.hello, self.alpha = hello, alpha
        self.pools = {mode: Pool(mode) for mode in MODES if mode in hello.modes}
        self.cases: list[Case] = []
        self.judges: list[Judge] = []  # of the user's own model

    def add_probes(self, effort: str) -> None:
        for mode in self.pools:
            sizes = SIZES[effort, mode]
            # At the quick effort, two modes have to share the events for a long path.
            length = sizes.long_path // (len(self.pools) if effort == "quick" else 1)
            probes = [
                *(probe for probe in PROBES if mode in probe.modes),
                *([bulk.long_waits(sizes.long_waits)] if sizes.long_waits else []),
                bulk.rare_channels(sizes.rare_channels),
                bulk.precision(mode, sizes.precision),
                bulk.long_path(mode, length),
            ]
            for probe in probes:
                if probe.budget is None or self.hello.budget:
                    trial = _trial(probe, mode, sizes.factor)
                    run = partial(self._run_probe, probe, trial, sizes.factor)
                    spare = len(probe.channels) * probe.is_separable + 100 * bool(probe.fallback)
                    self._add(probe.name, probe.title, trial, run, probe.cause, 2 * spare)
            self._add_pooled(mode)

    def add_own(self, trials: dict[str, list[tuple[str, str, Trial]]]) -> None:
        for mode in self.pools:
            for name, title, trial in trials[mode]:
                self._add(name, title, trial, partial(self._run_own, trial), None, 0)
            if mode == "events" or live_part(trial.model, trial.model.initial):
                self._add_pooled(mode)  # Other samples do not count events.

    def _add(
        self,
        name: str,
        title: str,
        trial: Trial,
        run: partial[list[Symptom]],
        aim: Cause | None,
        spare: int,
    ) -> None:
        clauses = [aim.clause] if aim else [*_CLAUSES[trial.mode]]
        if aim is None and len(trial.model.channels) > 1:
            clauses += ["STEP-4", "LAW-2"]
        if trial.budget is not None:
            clauses = ["STEP-2", "STATUS-2", "STOP-1"]
        events, seeds = round(trial.runs * trial.events_per_run), len(list(trial.batches())) + 1
        identifier = f"{trial.mode}/{name}"
        self.cases.append(
            Case(identifier, title, tuple(clauses), trial.model, events, run, aim, seeds + spare)
        )

    def _add_pooled(self, mode: str) -> None:
        share = 1 / (2 * len(self.pools))

        def run(_: Examiner) -> list[Symptom]:
            return _for_whole_run(self.pools[mode].symptoms(self.alpha * share), share)

        title, clauses = "The events of every case, added up", ("STEP-3", "LAW-2")
        model = self.cases[-1].model
        self.cases.append(
            Case(f"{mode}/pooled", title, clauses, model, 0, run, None, 0, f"{mode}/*")
        )

    def _judge(
        self, trial: Trial, aim: Cause | None, examiner: Examiner, parts: int = 1
    ) -> tuple[list[Symptom], Judge]:
        share = 1 / (2 * len(self.cases) * parts)
        symptoms, judge = run_trial(trial, examiner, self.alpha * share)
        symptoms = [replace(s, model=trial.model) for s in _for_whole_run(symptoms, share)]
        faults = diagnosis(symptoms, aim)
        if not judge.illegal:
            self.pools[trial.mode].add(judge.exposure(), faults)
        # What looks like a convention beside a fault is usually part of it.
        return faults or symptoms, judge

    def _run_own(self, trial: Trial, examiner: Examiner) -> list[Symptom]:
        symptoms, judge = self._judge(trial, None, examiner)
        self.judges.append(judge)
        return symptoms

    def _run_probe(
        self, probe: Probe, trial: Trial, factor: float, examiner: Examiner
    ) -> list[Symptom]:
        def run(part: Probe, parts: int = 1) -> list[Symptom]:
            found, _ = self._judge(_trial(part, trial.mode, factor), part.cause, examiner, parts)
            return [replace(s, cause=part.meanings.get(s.cause, s.cause)) for s in found]

        parts = probe.parts() if probe.is_separable and len(probe.channels) > 1 else []
        try:
            symptoms = run(probe)
        except UnsupportedError:
            # Test what can be tested of it. If that passes, the case is still not supported.
            substitutes = [probe.fallback] if probe.fallback else parts
            if found := _first_fault(substitutes, lambda part: run(part, len(substitutes))):
                return found
            raise
        if any(symptom.severity == "fault" and not symptom.is_slight for symptom in symptoms):
            return _first_fault(parts, run) or symptoms  # A smaller model shows it better.
        return symptoms

    def rules_out(self) -> list[Sensitivity]:
        """What the cases that ran have ruled out."""
        found = [judge.sensitivity(self.alpha / len(self.judges)) for judge in self.judges]
        found = found or [pool.sensitivity(self.alpha) for pool in self.pools.values()]
        best = []
        for mode in self.pools:
            clocks = [entry.clock for entry in found if entry.mode == mode and entry.clock]
            channels = [entry.channel for entry in found if entry.mode == mode and entry.channel]
            best.append(Sensitivity(mode, min(clocks, default=None), min(channels, default=None)))
        return best


def _trial(probe: Probe, mode: str, factor: float) -> Trial:
    settled = None
    if probe.settled:
        settled = tuple({**probe.species, **probe.settled}.values())
    return Trial(
        mode,
        probe.model,
        probe.horizon,
        ceil(probe.runs * factor**probe.growth),
        probe.events_per_run,
        probe.points,
        probe.budget,
        probe.requests,
        settled,
    )


def _first_fault(parts: list[Probe], run: Callable[[Probe], list[Symptom]]) -> list[Symptom]:
    for part in parts:
        with suppress(UnsupportedError):
            if faults := [symptom for symptom in run(part) if symptom.severity == "fault"]:
                return faults
    return []


def _for_whole_run(symptoms: list[Symptom], share: float) -> list[Symptom]:
    return [s if s.p_value is None else replace(s, p_value=s.p_value / share) for s in symptoms]
