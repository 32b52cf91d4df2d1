"""The allowance: what rounding lets a binary64 direct method do at a state. See docs/replay.md."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import TypeVar

from ssaref.analysis.domains import rounding_intervals
from ssaref.analysis.domains.rounding_intervals import LARGEST, SLACK, SMALLEST, ZERO, Span
from ssaref.analysis.structure import may_be_negative
from ssaref.array_types import Floats
from ssaref.core.exact.rationals import Rational
from ssaref.core.exact.trigonometry import TRIGONOMETRIC
from ssaref.core.model import Model, State
from ssaref.core.model.expressions import Apply, Count, Expression, species_in
from ssaref.formats.models.toml_writer import without_choose

_Real = TypeVar("_Real", float, Floats)

# The relative error allowed in adding a wait to the time of the previous event.
CLOCK_SLACK = 2 * SLACK
UNDERFLOW = 2.0**-1020  # an absolute error that covers results near 0
_RECENT_STATES = 64


@dataclass(frozen=True)
class Allowance:
    """The span of values that rounding may give each rate, and what follows. [implements KIT-3]"""

    rates: tuple[Span, ...]

    @cached_property
    def total(self) -> Span:
        return rounding_intervals.add(*self.rates)

    @cached_property
    def is_exact(self) -> bool:
        """Whether picking a channel and dividing by the total are free of rounding."""
        return rounding_intervals.is_power_of_two(self.total)

    @property
    def may_be_negative(self) -> bool:
        """Whether cancellation can take a rate below 0, which a simulator is free to refuse."""
        return any(rate.low < 0 for rate in self.rates)

    def boundary(self, channel: int) -> Span:
        """The values that c_j = (a_1 + ... + a_j)/λ may be computed as, for a positive total."""
        partial = rounding_intervals.add(*self.rates[:channel])
        ratios = [part / whole for part in partial for whole in self.total]
        ratio = Span(min(ratios), max(ratios))
        if self.is_exact or partial == ZERO:
            return ratio
        low, high = ratio.widened(channel + 1)
        return Span(low - UNDERFLOW, high + UNDERFLOW)

    def may_pick(self, channel: int, u: float) -> bool:
        """Whether U is in a channel's interval, or on its edge, give or take rounding."""
        return self.rates[channel - 1] != ZERO and (
            self.boundary(channel - 1).low <= u <= self.boundary(channel).high
        )

    def picks(self, u: float) -> list[int]:
        """Every channel that `may_pick` allows, found by bisection."""
        channels = range(1, len(self.rates) + 1)
        first = bisect_left(channels, u, key=lambda channel: self.boundary(channel).high)
        reached = takewhile(lambda channel: self.boundary(channel - 1).low <= u, channels[first:])
        return [channel for channel in reached if self.rates[channel - 1] != ZERO]

    def arrival(self, time: _Real, e: _Real, e_error: float = 0) -> tuple[_Real, _Real]:
        """The least and the most that t + E/λ may be computed as, for a positive total."""
        error = e_error * (1 + e)
        low = time + (e - error) / self.total.high * (1 - SLACK)
        high = time + (e + error) / self.total.low * (1 + SLACK)
        return low * (1 - CLOCK_SLACK) - UNDERFLOW, high * (1 + CLOCK_SLACK) + UNDERFLOW


class Allowances:
    """The allowances of one model. Each rate's span is cached by the counts that it reads."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._formulas = [without_choose(channel.propensity) for channel in model.channels]
        self._inputs = [sorted(species_in(formula)) for formula in self._formulas]
        self._spans: dict[tuple[int, ...], Span] = {}
        self._allowances: dict[tuple[Span, ...], Allowance] = {}
        # A walk's states are asked about as it is planned, and again as it is judged.
        self.at = lru_cache(_RECENT_STATES)(self._at)
        self.exact_rates = lru_cache(_RECENT_STATES)(model.propensities)

    def __reduce__(self) -> tuple[type["Allowances"], tuple[Model]]:
        """Pickle the model alone, since the caches are closures."""
        return Allowances, (self.model,)

    def _at(self, state: State) -> Allowance | None:
        """None if binary64 may go out of range, or cannot tell whether the total is 0."""
        try:
            rates = tuple(self._rate(index, state) for index in range(len(self._formulas)))
            allowance = self._allowances.setdefault(rates, Allowance(rates))
            total = allowance.total
        except ArithmeticError:
            return None
        is_in_range = total == ZERO or SMALLEST <= total.low <= total.high <= LARGEST
        are_counts_exact = max(map(abs, state)) < rounding_intervals.WHOLE_LIMIT
        return allowance if is_in_range and are_counts_exact else None

    def _rate(self, index: int, state: State) -> Span:
        key = (index, *[state[species] for species in self._inputs[index]])
        if key not in self._spans:
            self._spans[key] = rounding_intervals.span_of(self._formulas[index], state)
        return self._spans[key]


# Planning and judging a case ask about the same states, so they share what has been worked out.
allowances_of = lru_cache(maxsize=4)(Allowances)


def cancelling_channel(model: Model) -> int | None:
    """The first channel whose rate may round to below 0, or to no number, where its value is 0.

    That takes a difference, logarithm or sine of rounded numbers, as in 0.3 − 0.1·X. No states are
    searched, so the one at which it happens may be out of reach. [implements KIT-3]
    """

    def may_cancel(formula: Expression) -> bool:
        if not isinstance(formula, Apply) or _is_unrounded(formula):
            return False
        operator, operands = formula.operator, formula.operands
        if _is_even_power(formula) and _is_arithmetic(operands[0]):
            return False
        has_zeros = operator in ("add", "subtract", "ln", "log", *TRIGONOMETRIC)
        if has_zeros and not is_never_negative(formula):
            return True
        is_guard = operator in ("abs", "exp", "max") and is_never_negative(formula)
        return not is_guard and any(map(may_cancel, operands))

    def is_never_negative(formula: Expression) -> bool:
        if isinstance(formula, Count):
            return not may_be_negative(model, formula.index)
        if not isinstance(formula, Apply):
            return isinstance(formula, Rational) and formula >= 0
        if _is_even_power(formula):
            return True
        signs = map(is_never_negative, formula.operands)
        if formula.operator in ("max", "power"):
            return any(signs) if formula.operator == "max" else next(signs)
        keeps_signs = formula.operator in ("add", "multiply", "divide", "min", "choose")
        return formula.operator in ("abs", "exp") or (keeps_signs and all(signs))

    changing = {index for channel in model.channels for index, _ in channel.change}
    for number, channel in enumerate(model.channels, start=1):
        rate = channel.propensity
        is_fixed = changing.isdisjoint(species_in(rate))
        if may_cancel(rate) and not (is_fixed and _is_clear_of_zero(rate, model.initial)):
            return number
    return None


def _is_even_power(formula: Apply) -> bool:
    degree = formula.operands[-1]
    return formula.operator == "power" and isinstance(degree, Rational) and degree % 2 == 0


def _is_arithmetic(formula: Expression) -> bool:
    """Whether a formula has no function that could make no number of a rounded 0."""
    return not isinstance(formula, Apply) or (
        formula.operator in ("add", "subtract", "negate", "multiply", "divide")
        and all(map(_is_arithmetic, formula.operands))
    )


def _is_clear_of_zero(formula: Expression, state: State) -> bool:
    try:
        return rounding_intervals.span_of(without_choose(formula), state).low > 0
    except ArithmeticError:
        return False


def _is_unrounded(formula: Expression) -> bool:
    """Whether a formula is in whole numbers throughout, which are taken to stay below 2⁵³."""
    if isinstance(formula, Apply):
        is_closed = formula.operator in ("add", "subtract", "negate", "multiply", "min", "max")
        return is_closed and all(map(_is_unrounded, formula.operands))
    return isinstance(formula, Count) or (
        isinstance(formula, Rational) and formula.denominator == 1
    )
