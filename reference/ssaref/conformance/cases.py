"""What every kind of case has in common: it asks a simulator things, and returns symptoms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from ssaref.conformance.results import Chart, Severity
from ssaref.model import Model
from ssaref.protocol.messages import Reply, SimulationRequest

AnyReply = TypeVar("AnyReply", bound=Reply)


@dataclass(frozen=True)
class Cause:
    """A kind of mistake. Symptoms with the same cause become one finding."""

    clause: str
    title: str  # what is wrong, as a short sentence
    likely: str  # the mistake in a program that usually does this
    # A basic mistake spoils most cases, so it also accounts for the faults in later ones.
    is_basic: bool = False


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


class BrokenError(Exception):
    """The simulator gave no usable answer."""


class NonsenseError(BrokenError):
    """A reply breaks the protocol, as by having the wrong shape."""


class Examiner(Protocol):
    """What a case may use while it runs."""

    def ask(self, request: SimulationRequest, reply_type: type[AnyReply]) -> AnyReply:
        """The simulator's reply. Raises UnsupportedError or BrokenError, which end the case."""

    def next_seed(self) -> int:
        """A seed far from all others in the run. It depends only on the run's seed and the case."""


@dataclass(frozen=True)
class Case:
    """One test of a simulator."""

    id: str  # "MODE/NAME"
    title: str
    clauses: tuple[str, ...]  # that a pass is evidence for
    model: Model
    events: int  # about how many it asks for
    run: Callable[[Examiner], list[Symptom]]
    aim: Cause | None = None  # the mistake that it was built to catch
    seeds: int = 16  # the most that it takes
    selector: str = ""  # the --case pattern that repeats it, if that is not its id

    @property
    def mode(self) -> str:
        return self.id.partition("/")[0]
