"""A test vector: exact draws for one edge case, and the paths that they may give."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from ssaref.conformance.judges.replay.given_draws import SPARE_DRAWS, Script, Subject
from ssaref.conformance.symptoms import Cause
from ssaref.core.exact.rationals import Rational


@dataclass(frozen=True)
class Vector:
    """Spare draws are added to those given here."""

    id: str
    clause: str
    title: str
    catches: str  # the bug that it is aimed at
    subject: Subject
    horizon: Rational | float
    given: Sequence[tuple[Rational | float, Rational | float]]  # (E, U)
    budget: int | None = None
    cause: Cause | None = None  # to blame where the divergence itself does not say

    @property
    def draws(self) -> list[tuple[Fraction, Fraction]]:
        return [(Fraction(e), Fraction(u)) for e, u in (*self.given, *SPARE_DRAWS)]

    def script(self) -> Script:
        """The same with each number as its nearest double."""
        draws = [(float(e), float(u)) for e, u in self.draws]
        return Script(self.subject, float(self.horizon), draws, self.budget)
