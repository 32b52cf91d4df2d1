"""The direct method itself, run on whole numbers, which is far quicker if there are many channels.

Multiply every rate, and the draw E, by one positive number. The wait E/λ and each channel's share
of λ stay as they were, and so does the path. The number used here makes the rates whole.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import compress, count
from math import lcm
from operator import ne
from typing import Any, cast

from ssaref.core.direct import direct_method
from ssaref.core.draws import Draw
from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational, simplest
from ssaref.core.model import Channel, Model, State
from ssaref.core.model.expressions import Apply, Count, species_in, split_product
from ssaref.core.path import Step

# Scaling saves time only with so many channels, and either so many simple products among them or so
# many species that an event leaves most formulas alone.
FEWEST = 8
MOST_SCALE = 2**2048  # Past this, whole numbers would be longer than the fractions they stand for.
_ONE = -1  # The index of a 1 that follows the counts, and stands in for a missing factor.

_Product = tuple[Rational, int, int]


def scaled_direct_method(
    model: Model, draws: Iterator[Draw], horizon: Fraction, budget: int | None = None
) -> Iterator[Step]:
    """The very steps of `direct_method`."""
    products = [safe_product(model, c) for c in model.channels if len(model.channels) >= FEWEST]
    if not products or max(len(model.species), sum(map(bool, products))) < FEWEST:
        yield from direct_method(model, draws, horizon, budget)
        return
    scaled = _ScaledModel(model, products)
    # A step asks for its rates before its draw, so each draw gets the scale of its own step.
    scaled_draws = ((e / Fraction(1, scaled.scale), u) for e, u in draws)
    for step in direct_method(cast(Model, scaled), scaled_draws, horizon, budget):
        draw = step.draw and (step.draw[0] / scaled.scale, step.draw[1])
        yield step._replace(rates=_Rates(step.rates, scaled.scale), draw=draw)


class _ScaledModel:
    """A model with its rates times `scale`. It remembers each rate until a count in it changes."""

    def __init__(self, model: Model, products: list[_Product | None]) -> None:
        self.model, self.initial, self.jump = model, model.initial, model.jump
        self.unit = _common_multiple(each[0].denominator for each in products if each)
        self.scale = self.unit
        # For each count, the channels to work out again when it changes.
        self.products: dict[int, list[tuple[int, Rational, int, int]]] = defaultdict(list)
        self.formulas: dict[int, list[int]] = defaultdict(list)
        for position, (channel, product) in enumerate(zip(model.channels, products, strict=True)):
            if product:
                constant, first, second = product
                entry = position, _times(constant, self.unit), first, second
                for index in {first, second}:
                    self.products[index].append(entry)
            else:  # The counts that it changes decide whether its jump is legal.
                for index in species_in(channel.propensity).union(dict(channel.change), [_ONE]):
                    self.formulas[index].append(position)
        self.counts: State | None = None
        self.rates: list[Rational] = [0] * len(products)  # Each is times `unit`.
        self.denominators: dict[int, int] = {}  # Those of the formulas' rates, even so.

    def propensities(self, state: State) -> list[Rational]:
        """[implements STEP-1]"""
        last, counts = self.counts, (*state, 1)
        changed = [*compress(count(), map(ne, counts, last))] if last else range(_ONE, len(state))
        self.counts, rates = counts, self.rates
        for index in changed:
            for position, constant, first, second in self.products[index]:
                rates[position] = constant * counts[first] * counts[second]
        # In order, so that an ill-posed state gets the same message as it does without scaling.
        for position in sorted({each for index in changed for each in self.formulas[index]}):
            rates[position] = _times(self.model.propensity(state, position + 1), self.unit)
            self.denominators[position] = rates[position].denominator

        factor = _common_multiple(self.denominators.values())
        self.scale = self.unit * factor
        if factor == 1:
            return rates.copy()
        return [rate * factor if type(rate) is int else _times(rate, factor) for rate in rates]


def safe_product(model: Model, channel: Channel) -> _Product | None:
    """(c, i, j) if the rate is c × count i × count j, and no state can make it ill-posed."""
    try:
        constant, factors = split_product(channel.propensity)
    except LimitError:  # The model will report this, with the channel and the state.
        return None
    indices = []
    for factor in factors:
        match factor:
            case Count(index) | Apply("choose", (Count(index), 1)) if model.species[index].low == 0:
                indices.append(index)
            case _:
                return None
    for index, amount in channel.change:
        is_safe = model.species[index].high is None if amount > 0 else index in indices
        if not is_safe or amount < -1:
            return None
    first, second, *_ = *indices, _ONE, _ONE
    return (constant, first, second) if constant >= 0 and len(indices) <= 2 else None


def _common_multiple(denominators: Iterable[int]) -> int:
    """The least, or 1 if that is too long to be of use."""
    common = 1
    for denominator in set(denominators):
        common = lcm(common, denominator)
        if common > MOST_SCALE:
            return 1
    return common


def _times(value: Rational, factor: int) -> Rational:
    """A product, which is an int if it is whole."""
    multiple, left_over = divmod(factor, value.denominator)
    return simplest(value * factor) if left_over else value.numerator * multiple


class _Rates(Sequence[Rational]):
    """The model's own rates. Few callers look at them, so they are worked out only on demand."""

    def __init__(self, scaled: Sequence[Rational], scale: int) -> None:
        self._scaled, self._scale = scaled, scale

    @cached_property
    def _values(self) -> list[Rational]:
        return [rate and simplest(Fraction(rate, self._scale)) for rate in self._scaled]

    def __len__(self) -> int:
        return len(self._scaled)

    def __getitem__(self, index: Any) -> Any:
        return self._values[index]

    def __eq__(self, other: object) -> bool:
        return self._values == other

    def __repr__(self) -> str:
        return repr(self._values)
