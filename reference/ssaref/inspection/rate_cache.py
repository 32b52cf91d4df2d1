"""Each channel's exact rate at a state, cached by the counts that it depends on."""

from collections.abc import Callable, Hashable, Iterable
from math import log2
from operator import itemgetter

from ssaref.analysis.interpreter import Domain, interpret
from ssaref.analysis.structure import dependencies, index_by_species
from ssaref.core.errors import IllPosedError
from ssaref.core.exact.rationals import MAX_BITS, bit_size
from ssaref.core.exact.trigonometry import TRIGONOMETRIC
from ssaref.core.model import Model, State
from ssaref.core.model.expressions import Apply
from ssaref.inspection.hazards import HazardFinder
from ssaref.inspection.records import Hazard, Problem

MAX_CACHED = 200_000
_IRRATIONAL_COST = 200

# The logarithm to base 2 of a positive rate; None for a rate of 0; or, where the channel is
# ill-posed, the kind of problem and the words for it.
Rate = float | tuple[Problem, str] | None


class ChannelRate:
    """One channel, with its cache of rates."""

    def __init__(self, model: Model, number: int) -> None:
        self._model, self._number, channel = model, number, model.channels[number - 1]
        self.reads = dependencies(model, channel)
        # With nothing read, `len` gives every state the same key.
        self.key: Callable[[State], Hashable] = itemgetter(*self.reads) if self.reads else len
        self.cached: dict[Hashable, Rate] = {}
        self._hazards = finder = HazardFinder(channel, model.names)
        cost = interpret(channel.propensity, Domain(lambda _: 1, _cost), lambda _: 1)
        self._cost = 4 + cost * (1 + finder.has_formula) + finder.integer_terms // 2

    def evaluate(self, state: State) -> tuple[Rate, dict[Hazard, str], int]:
        """The rate, any new hazards, and the cost in operations. It may raise LimitError."""
        try:
            rate = self._model.propensity(state, self._number)
        except IllPosedError as error:
            return (error.args[0].kind, error.args[0].text), {}, 3 * self._cost
        hazards, exponent = self._hazards.at(state, rate)
        bits = max(bit_size(rate), int(min(exponent, MAX_BITS)))
        logarithm = log2(rate.numerator) - log2(rate.denominator) if rate else None
        return logarithm, hazards, self._cost * (1 + (bits >> 11) ** 2) + bits // 64


class RateCache:
    """Every channel, and the dependency graph: which rates may change when each one fires."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.channels = {n: ChannelRate(model, n) for n in range(1, len(model.channels) + 1)}
        self._readers = index_by_species((channel.reads for channel in self.channels.values()), 1)
        self._dependents = {0: list(self.channels)}
        self._size = 0

    def dependents(self, fired: int) -> list[int]:
        """The channels whose rates may have changed. At the start, `fired` is 0."""
        if fired not in self._dependents:
            change = self.model.channels[fired - 1].change
            self._dependents[fired] = sorted({n for i, _ in change for n in self._readers[i]})
        return self._dependents[fired]

    def store(self, channel: ChannelRate, state: State, rate: Rate) -> None:
        self._size += 1 + len(channel.reads) // 16
        if self._size > MAX_CACHED:
            self._size = 0
            for other in self.channels.values():
                other.cached.clear()
        channel.cached[channel.key(state)] = rate


def _cost(formula: Apply, operand_costs: Iterable[int]) -> int:
    is_root = formula.operator == "power" and not isinstance(formula.operands[1], int)
    is_irrational = is_root or formula.operator in ("exp", "ln", "log", *TRIGONOMETRIC)
    return (_IRRATIONAL_COST if is_irrational else 1) + sum(operand_costs)
