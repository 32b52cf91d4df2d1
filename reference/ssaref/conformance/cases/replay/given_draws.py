"""A model with the draws that drive one path."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ssaref.core.model import Model
from ssaref.protocol.export import model_message
from ssaref.protocol.messages import ReplayRequest

Pair = tuple[float, float]

# A correct simulator may read one of these early. A faulty one that goes on is soon carried past
# the horizon by them, so it answers with a path to explain and does not run out of draws.
SPARE_DRAWS: list[Pair] = [(e, 0.5) for e in (1.125, 1e2, 1e4, 1e8, 1e15, 2.0**80, 2.0**120)]


@dataclass(frozen=True)
class Replay:
    """Each number means exactly the double that it is."""

    model: Model
    horizon: float
    draws: Sequence[Pair]  # (E, U)
    budget: int | None = None

    def request(self) -> ReplayRequest:
        return ReplayRequest(_message(self.model), self.horizon, self.budget, list(self.draws))


# A case sends one model many times, and its message is costly to write.
_message = lru_cache(maxsize=1)(model_message)
