"""Where a channel's rate would come out wrong in doubles or in machine integers."""

import math
from collections.abc import Sequence
from contextlib import suppress

from ssaref.analysis.domains.doubles import InDoubles, nearest_double, normal_double
from ssaref.analysis.domains.machine_integers import integer_parts, too_wide
from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational, brief_text, rounded_text
from ssaref.core.model import Channel, State
from ssaref.core.model.expressions import Apply, evaluator
from ssaref.core.model.system import ways
from ssaref.formats.models.toml_writer import formula_text, without_choose
from ssaref.inspection.records import Hazard

TOLERANCE = 2.0**-32
_PRODUCTS: dict[int, Hazard] = {31: "product-past-2^31", 53: "product-past-2^53"}


class HazardFinder:
    """Finds the hazards of one channel. It reports each kind only once."""

    def __init__(self, channel: Channel, names: Sequence[str]) -> None:
        # Mass action has no written formula, so assume that a simulator counts the ways first.
        self._formula = channel.propensity if channel.constant is None else ways(channel.reactants)
        with suppress(LimitError):
            self._formula = without_choose(self._formula)
        self._parts = [
            (part, evaluator(part), pieces)
            for part, pieces in integer_parts(self._formula)
            if isinstance(part, Apply)
        ]
        self._names, self._reported = names, set[Hazard]()
        self.integer_terms = sum(part.terms for part, _, _ in self._parts)
        self.has_formula = channel.constant is None and isinstance(self._formula, Apply)

    def at(self, state: State, rate: Rational) -> tuple[dict[Hazard, str], float]:
        """The new hazards at a state with this exact rate, and the largest exponent met."""
        found: dict[Hazard, str] = {}
        for part, evaluate, pieces in self._parts:
            with suppress(ArithmeticError, LimitError):  # In a piece that the rate does not use.
                value = evaluate(state)
                for kind in _integer_hazards(part, value):
                    if kind not in self._reported and all(f(state) == k for f, k in pieces):
                        self._reported.add(kind)
                        found[kind] = self._integer_message(part, value)
        rounded = InDoubles(self._formula, state) if self.has_formula else None
        if (hazard := _double_hazard(rate, rounded)) and hazard not in self._reported:
            self._reported.add(hazard)
            double = rounded.value if rounded else nearest_double(rate)
            found[hazard] = f"has the rate {rounded_text(rate)}, and doubles give {double!r}"
        return found, rounded.largest_exponent if rounded else 0

    def _integer_message(self, part: Apply, value: Rational) -> str:
        equation = f"{formula_text(part, self._names)} = {brief_text(value)}"
        if part.operator != "divide":
            return f"has the product {equation}"
        return f"has {equation}, which integer division makes {brief_text(math.trunc(value))}"


def _integer_hazards(part: Apply, value: Rational) -> list[Hazard]:
    if part.operator == "divide":
        return ["integer-division"] if value.denominator > 1 else []
    return [kind for bits, kind in _PRODUCTS.items() if too_wide(value, bits)]


def _double_hazard(rate: Rational, rounded: InDoubles | None) -> Hazard | None:
    """Why the rate in doubles is far from the exact rate, if it is."""
    if math.isnan(nearest := normal_double(rate)):
        return "outside-double-range"
    if rounded is None or abs(rounded.value - nearest) <= TOLERANCE * nearest:
        return None
    if rounded.has_overflowed:
        return "outside-double-range"
    return "cancellation" if rounded.has_cancelled else "rounding"
