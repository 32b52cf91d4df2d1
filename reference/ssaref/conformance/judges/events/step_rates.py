"""The rates of all the channels before each step of a log, and weighted sums of them.

A table of steps by channels would be slow for a large network. But most of its rates are a
constant, times the count of one of a few *hub* species, times the count of a partner. One matrix
product sums hub × partner over the steps for every such pair, and each channel's sum is read from
that. No term is negative, so the sums are as accurate as a table's. Other channels are tabulated.

Most counts do not move within a batch of steps. They are taken into the constants for that batch,
and a channel whose constant is then 0 is left out.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ssaref.analysis.rate_tables import estimate_rates, fill_rates, rate_table
from ssaref.analysis.structure import as_product, bound_guards
from ssaref.array_types import Flags, Floats, Integers
from ssaref.conformance.judges.events.logged_steps import LoggedSteps
from ssaref.core.model import Channel, Model

FEWEST_FACTORED = 64  # With fewer such channels, a table is as quick.
_PAIRS_PER_CHANNEL = 64  # So many pairs in a matrix product cost as much as a column of a table.
_BROAD_SHARE = 8  # A hub is paired with every species if it has a channel for one in so many.
_EXTREME = 1e60  # With the constants and the horizon inside this, no sum leaves a double's range.

Factor = tuple[int, int]  # (species, offset) stands for the count minus the offset.
_ONE: Factor = (-1, 0)  # This stands for 1, the hub of each rate of the first order.


class _Product(NamedTuple):
    constant: float
    hub: Factor
    partner: Factor


class _Factors:
    """A factor for each of some channels."""

    def __init__(self, factors: list[Factor]) -> None:
        distinct, which = np.unique([_ONE, *factors], axis=0, return_inverse=True)
        (self.species, self.offsets), self.which = distinct.T, which.ravel()[1:]

    def at(self, states: Floats, is_moving: Flags) -> tuple[Floats, Integers, Floats]:
        """Columns of values, the first all 1. Each channel's factor is a column times a scale."""
        is_column = is_moving[self.species] | (self.species < 0)
        values, offsets = states.take(self.species[is_column], axis=1), self.offsets[is_column]
        values[:, 0] = 1
        if offsets.any():
            values = np.maximum(values - offsets, 0.0)  # X(X − 1) is 0 at 0.
        columns = np.where(is_column, is_column.cumsum() - 1, 0)
        scales = np.where(is_column, 1, np.maximum(states[0, self.species] - self.offsets, 0))
        return values, columns[self.which], scales[self.which]


@dataclass(frozen=True)
class _Pairs:
    """A block during some steps. Each rate is a constant times a cell of hub by partner."""

    hubs: Floats  # hub by step
    partners: Floats  # step by partner
    constants: Floats
    cells: Integers
    live: Integers  # the positions of the channels whose constants are not 0

    def rows(self, chosen: Flags) -> "_Pairs":
        return replace(self, hubs=self.hubs[:, chosen], partners=self.partners[chosen])

    def total(self) -> Floats:
        shape = len(self.hubs), self.partners.shape[1]
        coefficients = np.bincount(self.cells, self.constants, shape[0] * shape[1]).reshape(shape)
        return np.asarray(np.einsum("hs,hs->s", self.hubs, coefficients @ self.partners.T))

    def of(self, steps: Integers, positions: Integers) -> Floats:
        hub, partner = np.divmod(self.cells[positions], self.partners.shape[1])
        return self.constants[positions] * self.hubs[hub, steps] * self.partners[steps, partner]

    def sums(self, weights: Floats) -> Floats:
        weighted = (weights[:, None] * self.hubs).reshape(-1, len(self.partners))
        return self._by_channel((weighted @ self.partners).reshape(len(weights), -1))

    def sums_by(self, strata: Integers, weights: Floats) -> Floats:
        order, sizes = np.argsort(strata.astype(np.uint8), kind="stable"), np.bincount(strata)
        weighted = (weights[:, None] * self.hubs).reshape(-1, len(order)).take(order, axis=1)
        pairs = np.empty((len(sizes), len(weighted), self.partners.shape[1]))
        for stratum, (start, end) in enumerate(pairwise([0, *sizes.cumsum().tolist()])):
            partners = self.partners.take(order[start:end], axis=0)
            np.matmul(weighted[:, start:end], partners, out=pairs[stratum])
        return self._by_channel(pairs.reshape(len(sizes), len(weights), -1)).swapaxes(0, 1)

    def variation(self, weights: Floats) -> Floats:
        """|h′p′ − hp| is at most |h′ − h|p′ + h|p′ − p|."""
        moves = np.diff(self.partners, axis=0)
        pairs = (weights * np.abs(np.diff(self.hubs))) @ self.partners[1:]
        pairs += (weights * self.hubs[:, :-1]) @ np.abs(moves, out=moves)
        return self._by_channel(pairs.ravel())

    def _by_channel(self, pairs: Floats) -> Floats:
        sums: Floats = pairs[..., self.cells[self.live]]
        sums *= self.constants[self.live]
        return sums


class _Block:
    """Some channels, whose rates are read from one matrix that is hub by partner."""

    def __init__(self, products: dict[int, _Product]) -> None:
        constants, hubs, partners = map(list, zip(*products.values(), strict=True))
        self.channels, self.constants = np.array(list(products)), np.array(constants)
        self.hubs, self.partners = _Factors(hubs), _Factors(partners)

    def at(self, states: Floats, is_moving: Flags) -> _Pairs:
        hubs, rows, hub_scales = self.hubs.at(states, is_moving)
        partners, columns, partner_scales = self.partners.at(states, is_moving)
        constants = self.constants * hub_scales * partner_scales
        cells = rows * partners.shape[1] + columns
        return _Pairs(hubs.T.copy(), partners, constants, cells, np.flatnonzero(constants > 0))


class RatePlan:
    """Which of a model's channels are in blocks, and which are tabulated."""

    def __init__(self, model: Model, horizon: float) -> None:
        self.model = model
        is_large = len(model.channels) >= FEWEST_FACTORED and 1 / _EXTREME < horizon < _EXTREME
        self.blocks = _blocks(model) if is_large and model.is_plain else []
        # For each channel, its block or −1 for the table, and its position there.
        self.homes, self.positions = np.full((2, len(model.channels)), -1)
        for number, block in enumerate(self.blocks):
            self.homes[block.channels] = number
            self.positions[block.channels] = range(len(block.channels))
        self.columns = np.flatnonzero(self.homes < 0)
        self.positions[self.columns] = range(len(self.columns))
        tabulated = tuple(model.channels[index] for index in self.columns)
        self._tabulated = replace(model, channels=tabulated) if self.blocks else model

    def during(self, steps: LoggedSteps) -> "StepRates":
        """The rates in each step. If the model is not plain, each phase has a table of its own."""
        if (intervals := steps.intervals) is None:
            return self.at(steps.before)
        table = np.empty((len(steps.run), len(self.columns)))
        order = np.argsort(intervals.phase, kind="stable")
        phases, starts = np.unique(intervals.phase[order], return_index=True)
        for phase, rows in zip(phases, np.split(order, starts[1:]), strict=True):
            table[rows] = rate_table(intervals.models[phase], steps.before[rows].astype(np.int64))
        return StepRates(self, table, [])

    def at(self, states: Floats) -> "StepRates":
        """The rates at states in the state set. An ill-posed one is an error."""
        table = np.empty((len(states), 0))
        if len(self.columns):
            counts = states.astype(np.int64)
            table = estimate_rates(self._tabulated, counts)
            table = fill_rates(self.model, counts, table, self.columns)
        pairs = []
        if self.blocks:
            states = np.ascontiguousarray(states)
            is_moving = np.asarray((states != states[0]).any(axis=0))
            pairs = [block.at(states, is_moving) for block in self.blocks]
        # Each sparse product would otherwise make its own copy of the table in this order.
        return StepRates(self, np.ascontiguousarray(table), pairs)


def _blocks(model: Model) -> list[_Block]:
    """One block for the hubs of many partners, and one for the rest if it is dense enough."""
    found = {j: _safe_factors(model, channel) for j, channel in enumerate(model.channels)}
    pairs = {j: each for j, each in found.items() if each}
    readers = Counter(factor for _, pair in pairs.values() if _ONE not in pair for factor in pair)
    readers[_ONE] = 2 * len(pairs)
    products = {
        j: _Product(constant, *sorted(pair, key=lambda factor: (-readers[factor], factor)))
        for j, (constant, pair) in pairs.items()
    }
    width = len(model.species)
    partners_of = Counter(hub for hub, _ in {each[1:] for each in products.values()})
    broad, narrow = dict[int, _Product](), dict[int, _Product]()
    for j, each in products.items():
        is_broad = each.hub == _ONE or partners_of[each.hub] * _BROAD_SHARE >= width
        (broad if is_broad else narrow)[j] = each
    blocks = [_Block(broad)] if len(broad) >= FEWEST_FACTORED else []
    cells = len({hub for _, hub, _ in narrow.values()}) * len({p for *_, p in narrow.values()})
    if (blocks or len(narrow) >= FEWEST_FACTORED) and 0 < cells <= _PAIRS_PER_CHANNEL * len(narrow):
        blocks.append(_Block(narrow))
    return blocks


def _safe_factors(model: Model, channel: Channel) -> tuple[float, list[Factor]] | None:
    """A constant and two factors, if that is the rate and no state can make it ill-posed."""
    constant, factors = as_product(model, channel.propensity) or (0, [])
    if not 1 <= len(factors) <= 2 or (
        constant and not 1 / _EXTREME < float(min(constant, 2 * _EXTREME)) < _EXTREME
    ):
        return None
    # The rate must be 0 at each count below an offset, or from which the jump would go below 0.
    needed = [(species, offset - 1) for species, offset in factors if offset]
    for species, sign, limit in bound_guards(model, channel):
        if sign > 0 or not 0 < -limit <= 2:
            return None
        needed += [(species, offset) for offset in range(-limit)]
    lows = {model.species[species].low for species, _ in factors}
    is_safe = lows == {0} and set(needed) <= set(factors)
    return (float(constant), [*factors, _ONE][:2]) if is_safe else None


@dataclass(frozen=True)
class StepRates:
    """Weights have a row for each kind of sum, and a column for each step.

    The last axis of a sum has the `channels`. Any other channel's rate is 0 at every step.
    """

    plan: RatePlan
    table: Floats  # step by tabulated channel
    pairs: list[_Pairs]  # for each block

    def rows(self, chosen: Flags) -> "StepRates":
        return StepRates(self.plan, self.table[chosen], [each.rows(chosen) for each in self.pairs])

    @cached_property
    def channels(self) -> Integers | slice:
        blocks = zip(self.plan.blocks, self.pairs, strict=False)
        live = [block.channels[pairs.live] for block, pairs in blocks]
        return np.concatenate([self.plan.columns, *live]) if live else slice(None)

    @cached_property
    def total(self) -> Floats:
        with np.errstate(over="ignore"):  # The judge refuses such rates.
            total = self.table @ np.ones(self.table.shape[1])
        return sum((each.total() for each in self.pairs), total)

    def of(self, steps: Integers, channels: Integers) -> Floats:
        """The rate of each of these channels, counted from 0, at the step that is given for it."""
        if not self.pairs:
            return self.table[steps, channels]
        homes, positions = self.plan.homes[channels], self.plan.positions[channels]
        rates = np.empty(len(steps))
        rates[homes < 0] = self.table[steps[homes < 0], positions[homes < 0]]
        for number, pairs in enumerate(self.pairs):
            rates[homes == number] = pairs.of(steps[homes == number], positions[homes == number])
        return rates

    def sums(self, weights: Floats) -> Floats:
        """The weighted sums of each channel's rate over the steps."""
        return _joined([weights @ self.table, *(each.sums(weights) for each in self.pairs)])

    def sums_by(self, strata: Integers, weights: Floats) -> Floats:
        """The sums within strata, from 0 to the highest: kind by stratum by channel."""
        parts = [each.sums_by(strata, weights) for each in self.pairs]
        if self.table.size:
            starts, shape = np.arange(len(strata) + 1), (len(strata), strata.max() + 1)
            sums = [csr_array((row, strata, starts), shape).T @ self.table for row in weights]
            parts.insert(0, np.array(sums))
        return _joined(parts)

    def variation(self, weights: Floats) -> Floats:
        """At least the weighted sum of how far each rate moves from one step to the next."""
        tabulated = weights @ np.abs(np.diff(self.table, axis=0))
        return _joined([tabulated, *(each.variation(weights) for each in self.pairs)])


def _joined(parts: list[Floats]) -> Floats:
    return np.concatenate(parts, axis=-1) if len(parts) > 1 else parts[0]
