"""A case: one test of a simulator, as plain data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ssaref.conformance.symptoms import Cause
from ssaref.core.model import Model
from ssaref.protocol.messages import SimulationRequest


class Task(Protocol):
    """What a case asks of a simulator. The requests depend on nothing that the simulator says."""

    def seed_count(self, model: Model) -> int: ...

    def requests(self, model: Model, seeds: Sequence[int]) -> Iterator[SimulationRequest]: ...


@dataclass(frozen=True)
class Case:
    """A case with no task makes no requests: it judges a saved table, or other cases' counts."""

    id: str  # "MODE/NAME"
    title: str
    clauses: tuple[str, ...]  # that a pass is evidence for
    model: Model
    events: int  # about how many it asks for
    task: Task | None
    aim: Cause | None = None  # the mistake that it was built to catch
    # Causes to report in place of those that the tests name, since plainer cases test for those.
    meanings: Mapping[Cause, Cause] = field(default_factory=dict)
    # Smaller cases that cover the same ground, to run if the simulator declines this one.
    substitutes: tuple["Case", ...] = ()
    seeds: tuple[int, ...] = ()

    @property
    def mode(self) -> str:
        return self.id.partition("/")[0]

    def requests(self) -> Iterator[SimulationRequest]:
        return self.task.requests(self.model, self.seeds) if self.task else iter(())
