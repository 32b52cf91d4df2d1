"""A case: one test of a simulator, as plain data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ssaref.conformance.symptoms import Cause
from ssaref.core.model import Model
from ssaref.protocol.messages import SimulationRequest


class Task(Protocol):
    """What a case asks of a simulator. No request depends on the reply to an earlier one."""

    def seed_count(self, model: Model) -> int: ...

    def requests(self, model: Model, seeds: Sequence[int]) -> Iterator[SimulationRequest]: ...


@dataclass(frozen=True)
class Case:
    mode: str
    name: str
    title: str
    clauses: tuple[str, ...]  # that a pass is evidence for
    model: Model
    events: int  # about how many it asks for
    task: Task | None  # None for the pooled case and for an audit, which ask for nothing
    aim: Cause | None = None  # the mistake that it was built to catch
    # Causes that simpler cases have already tested for, each with the cause to report in its place.
    cause_overrides: Mapping[Cause, Cause] = field(default_factory=dict)
    # Smaller cases that cover the same ground, to run if the simulator declines this one.
    substitutes: Sequence["Case"] = ()
    seeds: tuple[int, ...] = ()

    @property
    def id(self) -> str:
        return f"{self.mode}/{self.name}"
