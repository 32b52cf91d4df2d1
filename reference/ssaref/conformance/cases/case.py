"""A case: one test of a simulator, as plain data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol
from weakref import WeakKeyDictionary

from ssaref.conformance.cases.restatements import Restriction, is_within
from ssaref.conformance.symptoms import Cause
from ssaref.core.model import Model
from ssaref.protocol.export import model_message
from ssaref.protocol.messages import ModelMessage, SimulationRequest

INTERVENTION_CLAUSES = ("INT-3", "INT-4", "INT-6")  # that any model which is not plain tests
_messages = WeakKeyDictionary[Model, ModelMessage]()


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
    # Smaller cases that cover the same ground, to run if the simulator declines this one.
    substitutes: Sequence["Case"] = ()
    seeds: tuple[int, ...] = ()
    is_law_fixed: bool = False  # whether a restated form must have the very same law
    restated: str = ""  # the limits within which it has been restated, in words

    @cached_property
    def is_restatable(self) -> bool:
        return self.model.is_plain and not is_within(self.model, tuple(Restriction))

    @property
    def id(self) -> str:
        return f"{self.mode}/{self.name}"


def shared_message(model: Model) -> ModelMessage:
    """A model is sent many times, and in each mode, but its message is costly to write."""
    return _messages.get(model) or _messages.setdefault(model, model_message(model))


def is_slow_to_load(model: Model) -> bool:
    """A correct simulator may take minutes to load a model with so many species."""
    return len(model.species) > 10_000
