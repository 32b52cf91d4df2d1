"""What the judges find: symptoms, and the kinds of mistake that cause them."""

from dataclasses import dataclass
from typing import NamedTuple

from ssaref.conformance.results import Chart, Severity
from ssaref.core.model import Model
from ssaref.protocol.messages import SimulationRequest


@dataclass(frozen=True)
class Cause:
    """A kind of mistake. Symptoms with the same cause become one finding."""

    clause: str
    title: str  # what is wrong, as a short sentence
    likely: str  # the mistake in a program that usually does this
    # A basic mistake spoils most cases, so it also accounts for the faults in later ones.
    is_basic: bool = False


class Position(NamedTuple):
    """Where in the output something impossible is. Runs count from 0, and events from 1."""

    run: int
    event: int | None = None


@dataclass(frozen=True)
class Symptom:
    """One thing wrong with a simulator's output."""

    cause: Cause
    subject: str  # what was measured, such as "the share of runs with X = 1 at t = 10"
    expected: str
    observed: str
    severity: Severity = "fault"
    p_value: float | None = None  # None where the symptom is certain
    is_slight: bool = False  # a rate or a probability is off by under a fifth
    chart: Chart | None = None
    # A Python expression in `reply`, as plain lists and dictionaries, that gives what was observed.
    measure: str = ""
    # The request that shows it, if that is not the case's last.
    request: SimulationRequest | None = None
    model: Model | None = None  # of that request, if it is not the case's
    position: Position | None = None

    @property
    def located_subject(self) -> str:
        if self.position is None:
            return self.subject
        run, event = self.position
        return f"{self.subject} {'' if event is None else f'event {event} '}of run {run}"
