"""A channel's exact rate at a state, remembered by the counts that it depends on."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from math import log2
from operator import itemgetter
from typing import NamedTuple

from ssaref.core.errors import IllPosedError, LimitError, SsarefError
from ssaref.core.exact.rationals import MAX_BITS, bit_size, rounded_text
from ssaref.core.model import Model, State
from ssaref.core.model.expressions import Apply, Expression, species_in
from ssaref.core.model.system import ways
from ssaref.formats.models.toml_writer import without_choose
from ssaref.inspection.doubles import InDoubles, nearest_double, range_hazard
from ssaref.inspection.machine_integers import IntegerParts
from ssaref.inspection.records import Hazard, Problem

MAX_REMEMBERED = 200_000
_IRRATIONAL_COST = 200

# The logarithm to base 2 of a positive rate, None for a rate of 0, or what is wrong.
Rate = float | Problem | None


class Evaluation(NamedTuple):
    rate: Rate
    hazards: dict[Hazard, str]  # that the channel had not shown before
    cost: int  # in operations


def complaint(error: SsarefError) -> str:
    """An error from `Model.propensity`, from the channel's name on."""
    problem = error.args[0]
    return f"{problem.model.channel_text(problem.number)} {problem.text}"


class ChannelRate:
    """One channel of a model, as the search needs it."""

    def __init__(self, model: Model, number: int) -> None:
        self._model, self._number = model, number
        self._channel = channel = model.channels[number - 1]
        self.reads = species_in(channel.propensity) | {
            index
            for index, amount in channel.change
            if (model.species[index].low if amount < 0 else model.species[index].high) is not None
        }
        self.key: Callable[[State], Hashable] = itemgetter(*self.reads) if self.reads else len
        self.remembered: dict[Hashable, Rate] = {}
        # Mass action has no written form, so the ways are taken to be counted first.
        self._formula = channel.propensity if channel.constant is None else ways(channel.reactants)
        with suppress(LimitError):
            self._formula = without_choose(self._formula)
        self._integers = IntegerParts(self._formula, model.names)
        self._is_written = channel.constant is None and isinstance(self._formula, Apply)
        self._cost = 4 + _cost(channel.propensity) * (1 + self._is_written)
        self._cost += self._integers.terms // 2
        self._named: set[Hazard] = set()

    def evaluate(self, state: State) -> Evaluation:
        """Raises LimitError where the rate is past the limit on size."""
        try:
            rate = self._model.propensity(state, self._number)
        except IllPosedError as error:
            return Evaluation(error.args[0].kind, {}, 3 * self._cost)
        hazards, bits = self._integers.hazards(state), bit_size(rate)
        if self._is_written:
            rounded = InDoubles(self._formula, state)
            kind, double = rounded.hazard(rate), rounded.value
            bits = max(bits, int(min(rounded.largest_exponent, MAX_BITS)))
        else:
            kind, double = range_hazard(rate), nearest_double(rate)
        if kind and kind not in self._named:
            self._named.add(kind)
            hazards[kind] = f"has the rate {rounded_text(rate)}, and doubles give {double!r}"
        logarithm = log2(rate.numerator) - log2(rate.denominator) if rate else None
        return Evaluation(logarithm, hazards, self._cost * (1 + (bits >> 11) ** 2) + bits // 64)


class Rates:
    """Every channel, and which of them must be looked at again after each one fires."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.channels = {n: ChannelRate(model, n) for n in range(1, len(model.channels) + 1)}
        self._readers = defaultdict(list)
        for number, channel in self.channels.items():
            for index in channel.reads:
                self._readers[index].append(number)
        self._dependents = {0: list(self.channels)}
        self._size = 0

    def dependents(self, fired: int) -> list[int]:
        """The channels whose rates may have changed. At the start, `fired` is 0."""
        if fired not in self._dependents:
            change = self.model.channels[fired - 1].change
            self._dependents[fired] = sorted({n for i, _ in change for n in self._readers[i]})
        return self._dependents[fired]

    def remember(self, channel: ChannelRate, state: State, rate: Rate) -> None:
        self._size += 1 + len(channel.reads) // 16
        if self._size > MAX_REMEMBERED:
            self._size = 0
            for other in self.channels.values():
                other.remembered.clear()
        channel.remembered[channel.key(state)] = rate


def _cost(formula: Expression) -> int:
    if not isinstance(formula, Apply):
        return 1
    is_root = formula.operator == "power" and not isinstance(formula.operands[1], int)
    is_irrational = is_root or formula.operator in ("exp", "ln", "log")
    return (_IRRATIONAL_COST if is_irrational else 1) + sum(map(_cost, formula.operands))
