"""What every kind of case has in common: it asks a simulator things, and returns symptoms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.core.model import Model
from ssaref.protocol.messages import Reply, SimulationRequest

AnyReply = TypeVar("AnyReply", bound=Reply)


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
