"""Facts that follow from how a model is built: what its channels change, and what they read."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from math import factorial, gcd, lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.analysis.domains.doubles import MAX_DOUBLE
from ssaref.array_types import Flags, Floats
from ssaref.core.errors import LimitError
from ssaref.core.model import Channel, Model, State
from ssaref.core.model.expressions import Apply, Count, Expression, species_in, split_product

MAX_FACTORS = 8

# Each (species, offset) stands for the factor: count of the species − offset.
Factors = list[tuple[int, int]]


def change_matrix(model: Model, dtype: type[np.generic] = np.float64) -> NDArray[Any]:
    """The change vectors, channel by species."""
    changes = np.zeros((len(model.channels), len(model.species)), dtype)
    for row, channel in zip(changes, model.channels, strict=True):
        for index, amount in channel.change:
            row[index] = amount
    return changes


def species_read(model: Model) -> set[int]:
    """The indices of the species that any rate reads."""
    return set().union(*(species_in(channel.propensity) for channel in model.channels))


def possible_changes(model: Model) -> Model:
    """The model with idle channels in place of its interventions, which can make the same changes.

    So what its channels cannot change, nothing can. Its rates mean nothing.
    """
    if not (assigned := sorted(model.assigned)):
        return model
    idle = [Channel("", (), ((index, 1),), 0) for index in assigned]
    idle += [Channel("", ((index, 1),), (), 0) for index in assigned]
    return replace(model, channels=(*model.channels, *idle), interventions=())


def bound_guards(model: Model, channel: Channel) -> list[tuple[int, int, int]]:
    """Each (species, sign, limit) such that a jump leaves the state set if sign × count > limit."""
    guards = []
    for index, amount in channel.change:
        species = model.species[index]
        sign, bound = (1, species.high) if amount > 0 else (-1, species.low)
        if bound is not None:
            guards.append((index, sign, sign * (bound - amount)))
    return guards


def dependencies(model: Model, channel: Channel) -> set[int]:
    """The species that decide a channel's rate, and whether its jump stays in the state set."""
    return species_in(channel.propensity) | {index for index, _, _ in bound_guards(model, channel)}


def index_by_species(groups: Iterable[Iterable[int]], start: int = 0) -> defaultdict[int, set[int]]:
    """For each species, the positions of the groups that contain it, counted from `start`."""
    positions = defaultdict(set)
    for position, group in enumerate(groups, start):
        for species in group:
            positions[species].add(position)
    return positions


def as_product(model: Model, formula: Expression) -> tuple[Fraction, Factors] | None:
    """A formula as a constant times up to MAX_FACTORS factors, if it is like k·X·(X − 1)·Y."""
    try:
        constant, parts = split_product(formula)
    except LimitError:  # The exact evaluator will report this, with the channel and the state.
        return None
    factors, divisor = Factors(), 1
    for part in parts:
        match part:
            case Count(index):
                factors.append((index, 0))
            case Apply("subtract", (Count(index), int() as offset)) if 0 <= offset < MAX_FACTORS:
                factors.append((index, offset))
            case Apply("choose", (Count(index), int() as amount)) if amount <= MAX_FACTORS:
                if may_be_negative(model, index):  # The number of ways may then be undefined.
                    return None
                divisor *= factorial(amount)
                factors += [(index, offset) for offset in range(amount)]
            case Apply("power", (base, int() as degree)) if 0 < degree <= MAX_FACTORS:
                if (product := as_product(model, base)) is None or not product[1]:
                    return None
                constant *= product[0] ** degree
                factors += product[1] * degree
            case _:
                return None
        if len(factors) > MAX_FACTORS:
            return None
    return Fraction(constant, divisor), factors


def rational_gcd(numbers: Sequence[Fraction]) -> Fraction:
    """The greatest number of which each is a whole multiple."""
    return Fraction(gcd(*(x.numerator for x in numbers)), lcm(*{x.denominator for x in numbers}))


def may_be_negative(model: Model, index: int) -> bool:
    low = model.species[index].low
    return low is None or low < 0


def constant_rate_part(model: Model, state: State) -> Model | None:
    """The model with only the channels that can fire at a state, if they can fire for ever after.

    That is so if none of them changes a count that a rate reads, or moves a count towards a bound.
    Each is then a Poisson process. Otherwise the result is None.
    """
    if not model.is_plain:
        return None
    rates = model.propensities(state)
    active = [channel for channel, rate in zip(model.channels, rates, strict=True) if rate]
    read = species_read(model)
    for channel in active:
        if bound_guards(model, channel) or not read.isdisjoint(dict(channel.change)):
            return None
    return replace(model, channels=tuple(active))


def float_bounds(model: Model) -> tuple[Floats, Floats]:
    """The least and the greatest count of each species."""

    def limit(bound: int | None, infinity: float) -> float:
        """A bound that is too large for a double is as good as none."""
        return infinity if bound is None or abs(bound) > MAX_DOUBLE else bound

    low = [limit(species.low, -np.inf) for species in model.species]
    high = [limit(species.high, np.inf) for species in model.species]
    return np.array(low, dtype=float), np.array(high, dtype=float)


def out_of_bounds(model: Model, states: Floats) -> Flags:
    """Which rows are outside the state set."""
    low, high = float_bounds(model)
    return any_in_row((states < low) | (states > high))


def any_in_row(flags: Flags) -> Flags:
    """Which rows have a flag set. NumPy is slow along a short axis, so look at the whole first."""
    return np.asarray(flags.any(axis=-1)) if flags.any() else np.zeros(flags.shape[:-1], dtype=bool)
