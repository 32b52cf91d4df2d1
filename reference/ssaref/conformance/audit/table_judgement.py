"""What the judge of either mode makes of a table."""

from dataclasses import dataclass, field, replace

from ssaref.conformance.results import Sensitivity
from ssaref.conformance.symptoms import Symptom


@dataclass(frozen=True)
class TableJudgement:
    """The result of judging a table."""

    symptoms: list[Symptom]
    setting: str
    events: int  # a lower bound on the events in the runs; 0 only if there was nothing to test
    rules_out: list[Sensitivity]
    not_tested: list[str]
    # Reasons for no verdict, such as rounding that could explain a failure.
    problems: list[str] = field(default_factory=list)
    # How much data would rule something out, as in "about 30 times as many runs would do".
    advice: str = ""
    # Faults in some rows, such as an event after the horizon. The rest was judged without those.
    set_aside: list[Symptom] = field(default_factory=list)

    @property
    def faults(self) -> list[Symptom]:
        return [each for each in (*self.set_aside, *self.symptoms) if each.severity == "fault"]


def at_place(symptom: Symptom, place: str) -> Symptom:
    """Name a file and a line, since the judge does not number the runs as the table does."""
    return replace(symptom, subject=f"{symptom.subject} {place}", position=None)
