"""A model with the draws that drive one path."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ssaref.conformance.judges.replay.allowance import Allowances
from ssaref.core.model import Model
from ssaref.protocol.export import model_message
from ssaref.protocol.messages import ModelMessage, ReplayRequest

Pair = tuple[float, float]

# A correct simulator may read one of these early. A faulty one that goes on is soon carried past
# the horizon by them, so it answers with a path to explain and does not run out of draws.
SPARE_DRAWS: list[Pair] = [(e, 0.5) for e in (1.125, 1e2, 1e4, 1e8, 1e15, 2.0**80, 2.0**120)]


class Subject:
    """A model, with what all the scripts for it share."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @cached_property
    def allowances(self) -> Allowances:
        return Allowances(self.model)

    @cached_property
    def message(self) -> ModelMessage:
        return model_message(self.model)


@dataclass(frozen=True)
class Script:
    """Each number means exactly the double that it is."""

    subject: Subject
    horizon: float
    draws: Sequence[Pair]  # (E, U)
    budget: int | None = None

    def request(self) -> ReplayRequest:
        return ReplayRequest(self.subject.message, self.horizon, self.budget, list(self.draws))
