"""How far interventions can push the sizes |x| of the counts. [implements CME-8]

docs/law.md has the proof, and the names here follow it.
"""

from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from math import ceil, inf
from typing import NamedTuple

from ssaref.analysis.domains.box_intervals import Box, End, enclose, plus, product, times
from ssaref.analysis.domains.envelopes import above_exp, degree, envelope
from ssaref.core.model import Amounts, Model
from ssaref.core.model.expressions import Count, Expression

MAX_POWER = 100


class _Size(NamedTuple):
    """A new count's size is at most `constant` + Σ slope·|count|."""

    constant: End
    slopes: dict[int, End]  # By species. Each is positive.


class _Timed(NamedTuple):
    """An intervention whose times are the same on every path."""

    repeats: int
    is_stale: bool  # Its new values may come from an earlier time.
    sizes: dict[int, _Size]  # By the species that it sets.


class Pushes:
    """`floors` has, by species, a size such that no other intervention raises a count above it."""

    def __init__(
        self, model: Model, box: Box, executed: Collection[int], repeats: Mapping[int, int]
    ) -> None:
        """Only these interventions are executed, and the timed ones at most so many times."""
        self._box, self._timed = box, list[_Timed]()
        self.floors: dict[int, int | float] = {}
        for number in sorted(executed):
            each = model.interventions[number - 1]
            is_stale = each.uses_trigger_values and each.delay != 0
            sizes = {
                one.target.index: self._size(one.target.index, one.value)
                for one in each.assignments
                if isinstance(one.target, Count)
            }
            if number not in repeats:
                for index, size in sizes.items():
                    floor = self._floor(index, size, is_stale)
                    self.floors[index] = max(self.floors.get(index, 0), floor)
            elif repeats[number]:
                self._timed.append(_Timed(repeats[number], is_stale, sizes))

    def fed_by(self, index: int) -> set[int]:
        """The species that a timed intervention sets from this one."""
        pairs = (pair for each in self._timed for pair in each.sizes.items())
        return {target for target, size in pairs if index in size.slopes}

    def with_feeders(self, weights: Amounts, among: set[int]) -> Amounts:
        """The weights, and a weight of 1 for each of some other species that feeds those."""
        grown = dict(weights)
        while feeders := [i for i in among - grown.keys() if self.fed_by(i) & grown.keys()]:
            grown |= dict.fromkeys(feeders, 1)
        return tuple(sorted(grown.items()))

    def on_sum(self, weights: Amounts, norms: Sequence[End]) -> tuple[End, End]:
        """All that interventions add to the norm of a weighted sum, and all that they multiply by.

        `norms` bounds each count, for those that the sum does not have.
        """
        weighted = dict(weights)
        added: End = 0
        factor: End = 1
        for index, weight in weights:
            added = plus(added, times(weight, self.floors.get(index, 0)))
        for repeats, is_stale, sizes in self._timed:
            gains: dict[int, End] = dict(weights)
            for index in sizes.keys() & weighted.keys():
                constant, slopes = max(sizes[index].constant, 0), sizes[index].slopes
                for other, slope in slopes.items():
                    if other not in weighted:
                        constant = plus(constant, times(slope, norms[other]))
                        continue
                    # A count's own new value replaces it, unless that comes from an earlier time.
                    gain = max(plus(slope, -1), 0) if other == index and not is_stale else slope
                    gains[other] = plus(gains[other], times(weighted[index], gain))
                added = plus(added, times(repeats * weighted[index], constant))
            most = max(times(gains[index], Fraction(1, weight)) for index, weight in weights)
            is_small = repeats <= MAX_POWER
            power = product([most] * repeats) if is_small else above_exp(times(repeats, most - 1))
            factor = times(factor, power)
        return added, factor

    def _largest(self, index: int) -> End:
        return max(-self._box[index][0], self._box[index][1])

    def _size(self, index: int, formula: Expression) -> _Size:
        """A value below the box would be out of bounds, which ends the path."""
        is_signed = self._box[index][0] < 0

        def most(low: End, high: End) -> End:
            return max(-low, high) if is_signed else high

        if (values := enclose(formula, self._box)) and most(*values) < inf:
            return _Size(most(*values), {})
        constant: End = 0
        slopes: dict[int, End] = {}
        for monomial, ends in envelope(formula, self._box).items():
            if monomial and most(*ends) <= 0:
                continue
            if len(monomial) == 1 and degree(monomial) <= 1:  # A root of a count is no larger.
                slopes[monomial[0][0]] = plus(slopes.get(monomial[0][0], 0), most(*ends))
            else:
                factors = (self._largest(i) for i, power in monomial for _ in range(ceil(power)))
                constant = plus(constant, product([most(*ends), *factors]))
        return _Size(constant, slopes)

    def _floor(self, index: int, size: _Size, is_stale: bool) -> int | float:
        """A size such that the new one is at most this or the old one."""
        constant, slopes = size.constant, dict(size.slopes)
        own = 0 if is_stale else slopes.pop(index, 0)
        for other, slope in slopes.items():
            constant = plus(constant, times(slope, self._largest(other)))
        if own <= 1 and constant <= 0:
            return 0
        return ceil(Fraction(constant) / Fraction(1 - own)) if own < 1 and constant < inf else inf
