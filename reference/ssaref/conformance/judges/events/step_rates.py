"""The rates of all the channels before each step of a log, and weighted sums of them.

A table of steps by channels would be slow for a large network. But most of its rates are a
constant, times the count of one of a few *hub* species, times the count of a partner. One matrix
product sums hub × partner over the steps for every such pair, and each channel's sum is read from
that. No term is negative, so the sums are as accurate as a table's. Other channels are tabulated.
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
from ssaref.conformance.judges.events.jumps import Jumps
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


class _Block:
    """Some channels, whose rates are read from a matrix that is hub by partner."""

    def __init__(self, products: dict[int, _Product], partners: list[Factor] | None, width: int):
        """Without `partners`, they are all the species, so that no state need be copied."""
        self.hubs, self.partners = sorted({each.hub for each in products.values()}), partners
        rows = {hub: row for row, hub in enumerate(self.hubs)}
        columns = {each: at for at, each in enumerate(partners or [(i, 0) for i in range(width)])}
        self.channels, self.width = np.array(list(products)), len(columns)
        self.constants = np.array([each.constant for each in products.values()])
        cells = [rows[hub] * self.width + columns[other] for _, hub, other in products.values()]
        self.cells = np.array(cells)
        totals = np.bincount(self.cells, self.constants, len(rows) * self.width)
        self.coefficients = totals.reshape(len(rows), self.width)

    def counts(self, states: Floats) -> tuple[Floats, Floats]:
        """The hubs and the partners, each with a row for a step."""
        return _values(self.hubs, states), _values(
            self.partners, states
        ) if self.partners else states


def _values(factors: list[Factor], states: Floats) -> Floats:
    species, offsets = (np.array(each) for each in zip(*factors, strict=True))
    values = np.asarray(states.take(species, axis=1))
    values[:, species < 0] = 1
    return np.maximum(values - offsets, 0.0) if offsets.any() else values  # X(X − 1) is 0 at 0.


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
        # The place of each channel among those of the table and then of each block.
        self.order = np.argsort(np.concatenate([self.columns, *(b.channels for b in self.blocks)]))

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
        # Each sparse product would otherwise make its own copy of the table in this order.
        return StepRates(self, np.ascontiguousarray(table), [b.counts(states) for b in self.blocks])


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
        (broad if is_broad and not each.partner[1] else narrow)[j] = each
    blocks = [_Block(broad, None, width)] if len(broad) >= FEWEST_FACTORED else []
    hubs = {each.hub for each in narrow.values()}
    partners = {each.partner for each in narrow.values()}
    if (blocks or len(narrow) >= FEWEST_FACTORED) and 0 < len(hubs) * len(
        partners
    ) <= _PAIRS_PER_CHANNEL * len(narrow):
        blocks.append(_Block(narrow, sorted(partners), width))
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
    """Weights have a row for each kind of sum, and a column for each step."""

    plan: RatePlan
    table: Floats  # step by tabulated channel
    counts: list[tuple[Floats, Floats]]  # of each block's hubs and partners

    def rows(self, chosen: Flags | Integers | slice) -> "StepRates":
        counts = [(hubs[chosen], partners[chosen]) for hubs, partners in self.counts]
        return StepRates(self.plan, self.table[chosen], counts)

    def _blocks(self) -> list[tuple[_Block, Floats, Floats]]:
        return [(block, *pair) for block, pair in zip(self.plan.blocks, self.counts, strict=True)]

    @cached_property
    def total(self) -> Floats:
        with np.errstate(over="ignore"):  # The judge refuses such rates.
            total = self.table @ np.ones(self.table.shape[1])
        for block, hubs, partners in self._blocks():
            total += np.einsum("sh,sh->s", hubs, partners @ block.coefficients.T)
        return total

    def of(self, steps: Integers, channels: Integers) -> Floats:
        """The rate of each of these channels, counted from 0, at the step that is given for it."""
        if not self.counts:
            return self.table[steps, channels]
        homes, positions = self.plan.homes[channels], self.plan.positions[channels]
        rates = np.empty(len(steps))
        rates[homes < 0] = self.table[steps[homes < 0], positions[homes < 0]]
        for number, (block, hubs, partners) in enumerate(self._blocks()):
            own, at = positions[homes == number], steps[homes == number]
            hub, partner = np.divmod(block.cells[own], block.width)
            rates[homes == number] = block.constants[own] * hubs[at, hub] * partners[at, partner]
        return rates

    def sums(self, weights: Floats) -> Floats:
        """The weighted sums of each channel's rate over the steps."""
        pairs = []
        for hubs, partners in self.counts:
            weighted = weights[:, None, :] * np.ascontiguousarray(hubs.T)
            pairs.append((weighted.reshape(-1, len(hubs)) @ partners).reshape(len(weights), -1))
        return self._merged(weights @ self.table, pairs)

    def sums_by(self, strata: Integers, weights: Floats) -> tuple[Integers, Floats]:
        """Strata, and the sums within them, as an array that is kind by stratum by channel."""
        if not self.counts:
            starts, shape = np.arange(len(strata) + 1), (len(strata), strata.max() + 1)
            sums = [csr_array((row, strata, starts), shape).T @ self.table for row in weights]
            return np.arange(shape[1]), np.array(sums)
        order = np.argsort(strata, kind="stable")
        present, starts = np.unique(strata[order], return_index=True)
        parts = [order[a:b] for a, b in pairwise([*starts, len(order)])]
        return present, np.stack([self.rows(at).sums(weights[:, at]) for at in parts], axis=1)

    def variation(self, weights: Floats) -> Floats:
        """At least the weighted sum of how far each rate moves from one step to the next."""

        def moves(counts: Floats) -> csr_array:
            jumps = Jumps.between(counts[:-1], counts[1:])
            sizes = np.abs(jumps.amounts) * weights[jumps.rows]
            return csr_array((sizes, jumps.species, jumps.starts), counts[1:].shape)

        # |h′p′ − hp| ≤ |h′ − h|p′ + h|p′ − p|
        pairs = [(moves(h).T @ p[1:] + (moves(p).T @ h[:-1]).T).ravel() for h, p in self.counts]
        return self._merged(weights @ np.abs(np.diff(self.table, axis=0)), pairs)

    def _merged(self, tabulated: Floats, pairs: list[Floats]) -> Floats:
        """Sums for every channel, from those of the table and of each block's pairs."""
        blocks = zip(self.plan.blocks, pairs, strict=True)
        parts = [each.take(block.cells, axis=-1) * block.constants for block, each in blocks]
        return np.concatenate([tabulated, *parts], axis=-1).take(self.plan.order, axis=-1)
