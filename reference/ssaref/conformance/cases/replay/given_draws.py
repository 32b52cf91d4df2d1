"""A model with the draws that drive one path: a replay in doubles, or an exact test vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from ssaref.conformance.cases.case import shared_message
from ssaref.conformance.symptoms import Cause
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import Model
from ssaref.protocol.messages import ReplayRequest

DoubleDraw = tuple[float, float]  # (E, U)

# These follow the draws that a path needs. A correct simulator may read one ahead. They soon carry
# a faulty one past the horizon, so it returns a path to explain and does not run out of draws.
SPARE_DRAWS: list[DoubleDraw] = [(e, 0.5) for e in (1.125, 1e2, 1e4, 1e8, 1e15, 2.0**80, 2.0**120)]


@dataclass(frozen=True)
class Replay:
    """The inputs of one replay request. Each number means exactly the double that it is."""

    model: Model
    horizon: float
    draws: Sequence[DoubleDraw]
    budget: int | None = None

    def request(self) -> ReplayRequest:
        return ReplayRequest(
            shared_message(self.model), self.horizon, self.budget, list(self.draws)
        )


@dataclass(frozen=True)
class Vector:
    """A test vector: the exact inputs of one edge case."""

    id: str
    clause: str
    title: str
    catches: str  # the bug that it is aimed at
    model: Model
    horizon: Rational | float
    given: Sequence[tuple[Rational | float, Rational | float]]  # (E, U), without the spare draws
    budget: int | None = None
    cause: Cause | None = None  # to blame if the divergence itself does not show the cause

    @property
    def draws(self) -> list[tuple[Fraction, Fraction]]:
        return [(Fraction(e), Fraction(u)) for e, u in (*self.given, *SPARE_DRAWS)]

    def replay(self) -> Replay:
        """The same inputs, with each number rounded to its nearest double."""
        draws = [(float(e), float(u)) for e, u in self.draws]
        return Replay(self.model, float(self.horizon), draws, self.budget)
