"""Bounds on the high moments of the counts, from drift conditions that are verified exactly.

The norm of order k of a quantity Z is (E|Z|^k)^(1/k). If V = offset + Σ weight·|count| has a drift
of at most cV + b, its norm grows no faster than the solution of m' = cm + b. docs/law.md has the
proof, and the names here follow it. [implements CME-8]
"""

import itertools
from collections import defaultdict, deque
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from math import ceil, floor, inf, prod

from ssaref.analysis.domains.box_intervals import Box, End, plus, product, times
from ssaref.analysis.domains.envelopes import Envelope, above_exp, degree, envelope
from ssaref.analysis.structure import index_by_species
from ssaref.analysis.work import WorkMeter
from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import Amounts, Model
from ssaref.core.model.expressions import species_in
from ssaref.master.pushes import Pushes

# A sum of products of falling factorials y(y − 1)···(y − n + 1), where y is the size of a count.
# Each key lists the species with their n. No product is negative, and mass action is just one.
FallingSum = dict[Amounts, Rational]

ORDER = 32  # A higher order loses less in Hölder's inequality, but needs a larger offset.
MAX_ORDER = 32 * ORDER
MAX_DEGREE = 16
MAX_SPLITS = 3  # Of the counts in one V, at their floors.
MAX_OPERATIONS = 400_000  # On terms. Each takes some microseconds.


class Region:
    """A box of states, with bounds on each channel's rate there and on how it moves each size."""

    def __init__(self, model: Model, box: Box) -> None:
        self.model, self.box = model, box
        self._rates: dict[int, tuple[FallingSum, FallingSum | None]] = {}

    def largest(self, index: int) -> End:
        """The greatest size of a count."""
        return max(-self.box[index][0], self.box[index][1])

    def step(self, index: int, amount: int) -> int:
        """The most that a change to a count adds to its size."""
        low, high = self.box[index]
        return amount if low >= 0 else -amount if high <= 0 else abs(amount)

    def rate(self, channel: int) -> tuple[FallingSum, FallingSum | None]:
        """Sums below and above the rate of a channel, from 0. None if it has no bound above."""
        if channel not in self._rates:
            terms = envelope(self.model.channels[channel].propensity, self.box)
            below = _above({key: (-high, -low) for key, (low, high) in terms.items()}) or {}
            top = max(map(degree, below), default=0)
            if any(value > 0 and degree(key) == top for key, value in below.items()):
                below = {}  # Far out this bound is below 0, which is a better one.
            self._rates[channel] = {key: -value for key, value in below.items()}, _above(terms)
        return self._rates[channel]


class CountNorms:
    """For each species, a bound on the norm of its count at every time up to the horizon."""

    def __init__(
        self, region: Region, channels: Iterable[int], horizon: Fraction, pushes: Pushes
    ) -> None:
        """The region holds every reachable state, and only these channels, from 0, can fire."""
        self.region, self.model, self.horizon = region, region.model, horizon
        self.channels, self.pushes = sorted(channels), pushes
        self.meter = WorkMeter(MAX_OPERATIONS)
        self._movers: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        for channel in self.channels:
            for index, amount in self.model.channels[channel].change:
                self._movers[index].append((channel, amount))
        self._proofs: list[Amounts] = []  # The weights of each V, which may rely on earlier ones.
        self._tables: dict[int, tuple[int, list[End]]] = {}  # By order: proofs used, and norms.

    def of_order(self, order: int) -> list[End]:
        done, norms = self._tables.get(order) or (0, self._box_norms())
        self._tables[order] = len(self._proofs), norms
        for weights in self._proofs[done:] if order <= MAX_ORDER else ():
            self._apply(weights, order, norms)
        return norms

    def of_monomial(self, monomial: Iterable[tuple[int, Rational]], order: int) -> End:
        """The norm of a product of powers, by Hölder's inequality."""
        norms = self.of_order(order)
        factors = [index for index, exponent in monomial for _ in range(ceil(exponent))]
        tailed = [index for index in factors if norms[index] < self.region.largest(index)]
        higher = self.of_order(order << max(len(tailed) - 1, 0).bit_length())
        return product((higher if index in tailed else norms)[index] for index in factors)

    def try_weights(self, weights: Amounts) -> list[int]:
        """Verify a drift condition for these weights. Gives the species whose bounds it halves."""
        halved = self._apply(weights, ORDER, self.of_order(ORDER))
        if halved:
            self._proofs.append(weights)
            self._tables[ORDER] = len(self._proofs), self._tables[ORDER][1]
        return halved

    def try_each_alone(self, species: Iterable[int]) -> None:
        """Try each count as V, and again whenever a count that drives it gets a better bound."""
        reads = [species_in(channel.propensity) for channel in self.model.channels]
        wanted, readers = list(species), index_by_species(reads)
        queue, waiting, allowed = deque(wanted), set(wanted), set(wanted)
        while queue and self.meter.affords(0):
            waiting.remove(index := queue.popleft())
            if self.try_weights(((index, 1),)):
                moved = {i for k in readers[index] for i, _ in self.model.channels[k].change}
                woken = sorted((moved | self.pushes.fed_by(index)) & allowed - waiting - {index})
                queue.extend(woken)
                waiting.update(woken)

    def _box_norms(self) -> list[End]:
        return list(map(self.region.largest, range(len(self.model.species))))

    def _apply(self, weights: Amounts, order: int, norms: list[End]) -> list[int]:
        try:
            total = self._weighted_norm(weights, order)
        except LimitError:
            return []
        halved = []
        for index, weight in weights if not isinstance(total, float) else ():
            if 2 * (norm := ceil(Fraction(total) / weight)) < norms[index]:
                halved.append(index)
                norms[index] = norm
        return halved

    def _weighted_norm(self, weights: Amounts, order: int) -> End:
        """A bound on the norm of Σ weight·|count|, with the best of several offsets."""
        added, factor = self.pushes.on_sum(weights, self.of_order(order))
        if inf in (added, factor):
            return inf
        steps = [(region, self._steps(region, weights)) for region in self._regions(weights)]
        longest = max((abs(step) for _, moves in steps for step in moves.values()), default=0)

        def bound(offset: int) -> End:
            damping = Fraction(order, offset) if offset else 0
            drifts = [(region, self._drift(region, moves, damping)) for region, moves in steps]
            return times(factor, self._integrate(drifts, weights, offset, order, added))

        if all(step <= 0 for _, moves in steps for step in moves.values()):
            return times(factor, plus(self._start(weights), added))
        best: End = inf
        if bound(0) < inf:  # This is no proof, but it is kinder than any offset.
            for doublings in range(64):
                found = bound(order * longest << doublings)
                if best <= found < inf:
                    break
                best = min(best, found)
        return best

    def _start(self, weights: Amounts) -> int:
        return sum(weight * abs(self.model.initial[index]) for index, weight in weights)

    def _regions(self, weights: Amounts) -> list[Region]:
        """Some counts are taken in ranges, so that a pull towards 0 shows where they are large.

        These are the counts with a floor, or else a lone count of either sign.
        """
        box, floors = self.region.box, self.pushes.floors
        split = [index for index, _ in weights if floors.get(index)][:MAX_SPLITS]
        if len(weights) == 1 and box[weights[0][0]][0] < 0 < box[weights[0][0]][1]:
            split = [weights[0][0]]
        if not split:
            return [self.region]
        self.meter.spend(len(self.model.species) / 50)
        choices = []
        for index in split:
            (low, high), moves = box[index], (abs(amount) for _, amount in self._movers[index])
            edge = floors.get(index, 0) + max(moves, default=1)
            below, above = (min(low, -edge), -edge), (edge, max(high, edge))
            middle = -edge * (low < 0), edge * (high > 0)
            choices.append([below] * (low < 0) + [middle] + [above] * (high > 0))
        parts = (dict(zip(split, ranges, strict=True)) for ranges in itertools.product(*choices))
        return [Region(self.model, {**box, **part}) for part in parts]

    def _steps(self, region: Region, weights: Amounts) -> dict[int, int]:
        """The most that each channel adds to V. A count near its floor may take nothing off."""
        steps: defaultdict[int, int] = defaultdict(int)
        for index, weight in weights:
            floor, (low, high) = self.pushes.floors.get(index), region.box[index]
            for channel, amount in self._movers[index]:
                step = region.step(index, amount)
                is_near = floor and max(low, -high) < floor + abs(amount)
                steps[channel] += weight * (max(step, 0) if is_near else step)
        return steps

    def _drift(self, region: Region, steps: dict[int, int], damping: Rational) -> FallingSum | None:
        """A bound on Σ rate × (step + damping × step²), or None if there is none."""
        drift: FallingSum = {}
        for channel, step in steps.items():
            gain = step + damping * step * step
            if (rate := region.rate(channel)[gain > 0]) is None:
                return None
            self.meter.spend(1 + len(rate))
            for key, value in rate.items():
                drift[key] = drift.get(key, 0) + gain * value
        return drift

    def _integrate(
        self,
        drifts: list[tuple[Region, FallingSum | None]],
        weights: Amounts,
        offset: int,
        order: int,
        added: End,
    ) -> End:
        """The greatest m up to the horizon, with the best of several slopes c."""
        lowered = []
        for region, drift in drifts:
            if drift is None:
                return inf
            lowered.append((region, self._lowered(region, drift, weights, 2)))
        linear = {Fraction(d.get(((i, 1),), 0), w) for _, d in lowered for i, w in weights}
        braking = min((value for _, d in lowered for key, value in d.items() if key), default=0)
        start = self._start(weights)
        best: End = inf
        for slope in sorted({*sorted(linear)[-6:], -max(linear), Fraction(braking)}):
            inflow: End = 0
            for region, drift in lowered:
                rest = drift | {((i, 1),): drift.get(((i, 1),), 0) - slope * w for i, w in weights}
                for key, value in self._lowered(region, rest, weights, 1).items():
                    if value > 0:
                        inflow = plus(inflow, times(value, self._norm_in(region, key, order)))
            found = plus(offset + start, times(inflow, self.horizon))
            if slope < 0:
                found = min(found, plus(offset, max(start, times(inflow, -1 / slope))))
            best = min(best, times(plus(found, added), above_exp(slope * self.horizon)))
        return best

    def _norm_in(self, region: Region, key: Amounts, order: int) -> End:
        sure = product(region.largest(index) for index, n in key for _ in range(n))
        return min(sure, self.of_monomial(key, order))

    def _lowered(
        self, region: Region, drift: FallingSum, weights: Amounts, least: int
    ) -> FallingSum:
        """A sum that is no less, in which positive terms of degree `least` or more lose factors.

        A count's factor becomes a constant if the count is bounded, or if a negative term of
        higher degree in that count outweighs the whole term once the count is large.
        """
        drift, weighted = dict(drift), dict(weights)
        top = int(max(map(degree, drift), default=0))
        for level in range(top, least - 1, -1):
            self.meter.spend(len(drift))
            for key in [key for key in drift if drift[key] > 0 and degree(key) == level]:
                options: list[tuple[End, int, Amounts]] = []
                for place, (index, n) in enumerate(key):
                    if level > 1 and any(i in weighted for i, _ in key):
                        options.append((region.largest(index), place, ()))
                    for higher in range(n + 1, n + 1 + top - level):
                        brake = (*key[:place], (index, higher), *key[place + 1 :])
                        if drift.get(brake, 0) < 0:
                            bits = ceil(Fraction(2 * drift[key], -drift[brake])).bit_length()
                            options.append((higher + 2 ** -(-bits // (higher - n)), place, brake))
                limit, place, brake = min(options, default=(inf, 0, ()))
                if isinstance(limit, float):
                    continue
                if brake:
                    drift[brake] = Fraction(drift[brake], 2)  # The other half is used up.
                rest = key[:place] + key[place + 1 :]
                drift[rest] = drift.get(rest, 0) + drift.pop(key) * limit ** key[place][1]
        return drift


def _above(terms: Envelope) -> FallingSum | None:
    """A sum that is at least an envelope's value, or None if there is none of modest degree."""
    total: FallingSum = {}
    for monomial, (_, high) in terms.items():
        powers = [(index, (ceil if high > 0 else floor)(e)) for index, e in monomial]
        is_simple = all(n for _, n in powers) and sum(n for _, n in powers) <= MAX_DEGREE
        if isinstance(high, float) or (high > 0 and not is_simple):
            return None
        for orders in itertools.product(*(range(1, n + 1) for _, n in powers)) if is_simple else ():
            pairs = list(zip(powers, orders, strict=True))
            key = tuple((index, k) for (index, _), k in pairs)
            total[key] = total.get(key, 0) + high * prod(_stirling(n, k) for (_, n), k in pairs)
    return {key: value for key, value in total.items() if value}


@cache
def _stirling(power: int, order: int) -> int:
    """The coefficient in y^power of the falling factorial of this order."""
    if order in (1, power):
        return 1
    return order * _stirling(power - 1, order) + _stirling(power - 1, order - 1)
