"""A test vector: exact draws for one edge case, and the paths that they may give."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from ssaref.conformance.cases.replay.given_draws import SPARE_DRAWS, Replay
from ssaref.conformance.symptoms import Cause
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import Model


@dataclass(frozen=True)
class Vector:
    """Spare draws are added to those given here."""

    id: str
    clause: str
    title: str
    catches: str  # the bug that it is aimed at
    model: Model
    horizon: Rational | float
    given: Sequence[tuple[Rational | float, Rational | float]]  # (E, U)
    budget: int | None = None
    cause: Cause | None = None  # to blame where the divergence itself does not say

    @property
    def draws(self) -> list[tuple[Fraction, Fraction]]:
        return [(Fraction(e), Fraction(u)) for e, u in (*self.given, *SPARE_DRAWS)]

    def replay(self) -> Replay:
        """The same with each number as its nearest double."""
        draws = [(float(e), float(u)) for e, u in self.draws]
        return Replay(self.model, float(self.horizon), draws, self.budget)
