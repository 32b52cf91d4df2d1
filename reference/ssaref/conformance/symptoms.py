"""What the judges find: symptoms, and the kinds of mistake that cause them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ssaref.conformance.results import Chart, ChartKind, Series, Severity
from ssaref.core.model import Model
from ssaref.protocol.messages import SimulationRequest


@dataclass(frozen=True)
class Cause:
    """A kind of mistake. Symptoms with the same cause become one finding."""

    clause: str
    title: str  # what is wrong, as a short sentence
    likely: str  # the programming error that usually does this
    # A basic mistake spoils most cases, so the faults of later cases are put down to it as well.
    is_basic: bool = False
    severity: Severity = "fault"


# It takes time, so it is called only to explain. Given the causes to try first, it finds one, and
# words to add to what was observed.
Naming = Callable[[Sequence[Cause]], tuple[Cause, str]]


class Position(NamedTuple):
    """The place of something impossible in the output. Runs count from 0, and events from 1."""

    run: int
    event: int | None = None


@dataclass(frozen=True)
class Symptom:
    """One thing wrong with a simulator's output."""

    cause: Cause
    subject: str  # what was measured, such as "how often the state at t = 10 is (X=1)"
    expected: str = ""
    observed: str = ""
    p_value: float | None = None  # None if the output is certainly wrong
    is_slight: bool = False  # whether a rate or a probability is off by less than a fifth
    chart: Chart | None = None
    # For a script: a Python expression that computes the observed value from the variable `reply`.
    measure: str = ""
    request: SimulationRequest | None = None  # that shows it, if not the case's last request
    model: Model | None = None  # of that request, if not the case's model
    position: Position | None = None
    naming: Naming | None = field(default=None, compare=False)  # to find a more exact cause

    @property
    def severity(self) -> Severity:
        return self.cause.severity

    @property
    def located_subject(self) -> str:
        if self.position is None:
            return self.subject
        run, event = self.position
        return f"{self.subject} {'' if event is None else f'event {event} '}of run {run}"


def comparison_chart(kind: ChartKind, x_label: str, y_label: str, *columns: ArrayLike) -> Chart:
    """A chart from three columns: x, the expected values and the observed values."""
    x, expected, observed = np.array(columns, dtype=np.float64).tolist()
    return Chart(kind, x_label, y_label, Series(x, expected), Series(x, observed))
