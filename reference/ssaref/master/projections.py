"""A finite state projection: a finite set of reachable states, and the jumps from them."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Flags, Floats, Integers
from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import Model
from ssaref.master.dynamics import Detours, Dynamics
from ssaref.master.limits import BLOCK_BYTES, MAX_COUNT, require_memory

StateKeys = NDArray[Any]

# The memory of a step: for each state by species, channel and start, and then for each jump.
SPECIES_BYTES, CHANNEL_BYTES, LAW_BYTES, JUMP_BYTES = 40, 24, 400, 100


class KeyGrid:
    """Gives each state in a box an integer key, in lexical order. A jump adds a constant to it."""

    def __init__(self, low: list[int], high: list[int], origin: Integers) -> None:
        """`origin` is any state in the box, and has the key 0."""
        self.low, self.high = low, high
        bits = sum((most - least).bit_length() for least, most in zip(low, high, strict=True))
        require_memory(len(low) * bits / 8, f"an index of the states of {len(low):,} species")
        weights, size = [], 1
        for least, most in zip(reversed(low), reversed(high), strict=True):
            weights.append(size if most > least else 0)
            size *= most - least + 1
        fits = size < 2**63
        self.weights = np.array(weights[::-1], dtype=np.int64 if fits else object)
        self.origin = origin
        # Past 63 bits a key is a Python int, whose length grows with the number of species.
        self.key_bytes = 8 if fits else 48 + size.bit_length() // 7
        self.search_work = 50 if fits else 500 + self.key_bytes  # For each key looked up.

    @classmethod
    def around(cls, states: Integers, changes: Integers | None = None) -> KeyGrid:
        """A grid that holds the states and, given changes, has room for jumps and for growth."""
        (low, high), origin = _extent(states, changes), states[0].copy()
        if changes is not None:
            roomy = cls(
                [2 * least - most for least, most in zip(low, high, strict=True)],
                [2 * most - least for least, most in zip(low, high, strict=True)],
                origin,
            )
            if roomy.weights.dtype == np.int64:
                return roomy
        return cls(low, high, origin)

    def holds(self, states: Integers, changes: Integers) -> bool:
        """Whether the states, and every jump from them, are inside."""
        ends = zip(self.low, *_extent(states, changes), self.high, strict=True)
        return all(floor <= least and most <= ceiling for floor, least, most, ceiling in ends)

    def keys(self, states: Integers) -> StateKeys:
        """The keys of states. Those inside the box are distinct."""
        if self.weights.dtype == np.int64:
            return np.asarray(states @ self.weights - self.origin @ self.weights)
        return self.shifts(states - self.origin)

    def shifts(self, changes: Integers, nonzero: tuple[Any, ...] | None = None) -> StateKeys:
        """What each change adds to a key. `nonzero` saves looking for their entries again."""
        if self.weights.dtype == np.int64:
            return np.asarray(changes @ self.weights)
        require_memory(2 * len(changes) * self.key_bytes, f"an index of {len(changes):,} states")
        keys, (rows, columns) = np.zeros(len(changes), dtype=object), nonzero or changes.nonzero()
        for start in range(0, len(rows), length := BLOCK_BYTES // self.key_bytes + 1):
            row, column = rows[start : start + length], columns[start : start + length]
            np.add.at(keys, row, changes[row, column] * self.weights[column])
        return keys


def require_room(model: Model, grid: KeyGrid, states: float, jumps: float, starts: int = 1) -> None:
    """Refuse a projection unless all the arrays of a step fit, with the copies that it makes."""
    species, channels = len(model.species), len(model.channels)
    each = SPECIES_BYTES * species + CHANNEL_BYTES * channels + LAW_BYTES * starts
    size = states * (each + 3 * grid.key_bytes) + jumps * (JUMP_BYTES + 2 * grid.key_bytes)
    what = f"{states:,.0f} states" if states > 1 else "one state"
    what += f" of {species:,} species and {channels:,} channels"
    require_memory(size + 24 * species * channels, what)


def _extent(states: Integers, changes: Integers | None) -> tuple[list[int], list[int]]:
    columns = np.ascontiguousarray(states.T)
    low, high = columns.min(axis=1), columns.max(axis=1)
    if changes is not None:
        low, high = low + changes.min(axis=0, initial=0), high + changes.max(axis=0, initial=0)
    return low.tolist(), high.tolist()


def locate(keys: StateKeys, wanted: StateKeys) -> Integers:
    """The place of each wanted key among sorted keys, or −1."""
    places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)


def distinct_states(states: Integers) -> tuple[Integers, Integers]:
    """The distinct rows in lexical order, and the place of each given row among them."""
    first, places = row_kinds(states)
    return states[first], places


def row_kinds(rows: Integers) -> tuple[Integers, Integers]:
    """Where each distinct row first stands, and the place of each given row among those."""
    keys = KeyGrid.around(rows).keys(rows)
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return first, places


class Jumps(NamedTuple):
    """Pairs of a state, given by its position, and a channel whose rate is positive there."""

    sources: Integers
    channels: Integers  # From 0.
    rates: Floats
    targets: Integers  # −1 for a jump that leaves the projection.

    def where(self, wanted: Flags) -> Jumps:
        return Jumps(*(part[wanted] for part in self))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Projection:
    """States in the order of their keys. Each is reachable, and was checked to be well-posed."""

    dynamics: Dynamics
    changes: Integers  # Channel by species.
    grid: KeyGrid
    keys: StateKeys
    states: Integers
    rates: Floats  # State by channel, with 0 for a channel that changes nothing.

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def model(self) -> Model:
        return self.dynamics.model

    @cached_property
    def detours(self) -> Detours | None:
        return self.dynamics.detours(self.states, self.rates)

    @cached_property
    def jumps(self) -> Jumps:
        """Any detours come last."""
        require_room(self.model, self.grid, len(self), int(np.count_nonzero(self.rates)))
        detours = self.detours
        channels, sources = np.nonzero((detours.direct if detours else self.rates).T)
        targets = locate(self.keys, self.keys[sources] + self.grid.shifts(self.changes)[channels])
        direct = Jumps(sources, channels, self.rates[sources, channels], targets)
        if not detours:
            return direct
        sources, ends, _ = detours.landings
        others = Jumps(sources, detours.channels, detours.rates, self.places(ends))
        return Jumps._make(map(np.concatenate, zip(direct, others, strict=True)))

    @property
    def most_ways(self) -> int:
        """At least the number of jumps out of any state. Lots may give a channel several."""
        return max(len(self.changes), self.most_jumps[0])

    @cached_property
    def exits(self) -> Jumps:
        return self.jumps.where(self.jumps.targets < 0)

    @cached_property
    def totals(self) -> Floats:
        """The rate of leaving each state."""
        return np.bincount(self.jumps.sources, self.jumps.rates, len(self)).astype(np.float64)

    @cached_property
    def top_rate(self) -> float:
        """The uniformisation rate: a little above every total, even after rounding."""
        top = float(self.totals.max()) * (1 + 2.0**-30)
        if math.isinf(top):
            raise LimitError(f"{self.model.source}: a total rate is past the range of a double")
        return top

    @cached_property
    def most_jumps(self) -> tuple[int, int]:
        """The most jumps out of any state, and into any state."""
        outgoing, incoming = np.bincount(self.jumps.sources), np.bincount(self.jumps.targets + 1)
        return int(outgoing.max(initial=0)), int(incoming[1:].max(initial=0))

    @cached_property
    def most_alike(self) -> int:
        """At least the number of jumps from any one state to any other."""
        if self.detours:
            return max(self.most_jumps[0], 1)
        return max(Counter(channel.change for channel in self.model.channels).values(), default=1)

    def exact_jumps(self) -> dict[tuple[int, int], Rational]:
        """The exact rate from each state to each other, and to −1 for all the ways out."""
        require_memory(400 * len(self.jumps.sources), "the exact rates")
        states, rates = list(map(tuple, self.states.tolist())), dict[tuple[int, int], Rational]()
        sources, channels, _, targets = (part.tolist() for part in self.jumps)
        chances = self.detours.landings.chances.tolist() if self.detours else []
        chances = [1] * (len(sources) - len(chances)) + chances
        for source, channel, target, chance in zip(
            sources, channels, targets, chances, strict=True
        ):
            rate = chance * self.dynamics.exact_rate(states[source], channel)
            rates[source, target] = rates.get((source, target), 0) + rate
        return rates

    def derivative(self, law: Floats) -> Floats:
        """The right side of the master equation, at the states of the projection."""
        flows = self.jumps.rates * law[self.jumps.sources]
        return np.bincount(self.jumps.targets + 1, flows, len(self) + 1)[1:] - self.totals * law

    def subset(self, wanted: Flags) -> Projection:
        parts = self.keys[wanted], self.states[wanted], self.rates[wanted]
        return Projection(self.dynamics, self.changes, self.grid, *parts)

    def places(self, states: Integers) -> Integers:
        """Where each of some states is in the projection, or −1."""
        places = locate(self.keys, self.grid.keys(states))
        # A state outside the box may share a key with one inside.
        places[np.nonzero(self.states[places] != states)[0]] = -1
        return places


def project(dynamics: Dynamics, starts: Integers) -> Projection:
    """The projection that holds only the start states."""
    model = dynamics.model
    for number, channel in enumerate(model.channels, start=1):
        if any(abs(amount) >= MAX_COUNT for _, amount in channel.change):
            raise LimitError(
                f"{model.source}: {model.channel_text(number)} changes a count by 2^62 or more, "
                "which is the limit for a law"
            )
    require_room(model, KeyGrid.around(starts[:1]), len(starts), 0)
    changes = dynamics.changes()
    grid = KeyGrid.around(starts, changes)
    keys, first = np.unique(grid.keys(starts), return_index=True)
    states = starts[first]
    rates = dynamics.fill_rates(states, dynamics.estimate_rates(states)) * changes.any(axis=1)
    return Projection(dynamics, changes, grid, keys, states, rates)
