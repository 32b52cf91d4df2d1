"""The allowance: what rounding lets a binary64 direct method do at a state. See docs/replay.md."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import TypeVar

from ssaref.analysis.domains import rounding_intervals
from ssaref.analysis.domains.rounding_intervals import LARGEST, SLACK, SMALLEST, ZERO, Span
from ssaref.array_types import Floats
from ssaref.core.model import Model, State
from ssaref.core.model.expressions import species_in
from ssaref.formats.models.toml_writer import without_choose

_Real = TypeVar("_Real", float, Floats)

# The relative error allowed in adding a wait to the time of the previous event.
CLOCK_SLACK = 2 * SLACK
UNDERFLOW = 2.0**-1020  # an absolute error that covers results near 0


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

    def at(self, state: State) -> Allowance | None:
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
