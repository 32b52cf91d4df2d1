"""The result of the judge stage for one case."""

from collections.abc import Sequence
from dataclasses import dataclass

from ssaref.array_types import Floats
from ssaref.conformance.judges.replay.replay_judge import Divergence
from ssaref.conformance.results import Sensitivity
from ssaref.conformance.symptoms import Symptom


@dataclass(frozen=True)
class Judgement:
    deviations: Sequence[Symptom | Divergence] = ()  # The first fault is the most telling.
    pooled_counts: Floats | None = None  # for the pooled case, from EventCounts.by_position
    rules_out: Sensitivity | None = None
    not_tested: Sequence[str] = ()  # what a limit left out of a case that states what it rules out
    doubt: str = ""  # why a misfit that is not among the deviations gives no verdict

    @property
    def faults(self) -> list[Symptom | Divergence]:
        return [deviation for deviation in self.deviations if deviation.severity == "fault"]
