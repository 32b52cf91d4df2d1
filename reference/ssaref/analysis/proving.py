"""What can be proved of every reachable state without visiting it.

The proofs rest on a box, one interval for each count, that no path leaves. A path ends at an
ill-posed state, so it keeps to the declared bounds, and it keeps to the conservation laws. The
box holds the states between executions too. The time and each assigned parameter have a range.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import ceil, floor, gcd, inf

from ssaref.analysis.domains import box_intervals
from ssaref.analysis.domains.box_intervals import (
    Box,
    End,
    Interval,
    enclose,
    is_positive,
    plus,
    with_ranges,
)
from ssaref.analysis.domains.intervals import decide
from ssaref.analysis.structure import index_by_species
from ssaref.core.model import Amounts, Assignment, Channel, Model, State
from ssaref.core.model.expressions import TIME, Count, Expression, Symbol, species_in
from ssaref.core.model.polynomials import mass_action_constant
from ssaref.formats.models.counts import is_whole

# At each end of a range, up to this many counts are tested one by one for a rate of 0.
MAX_TRIMMED = 16
MAX_GROWTHS = 3  # Of a range by one assignment, before it is widened.


def law_total(law: Amounts, state: State) -> int:
    return sum(weight * state[index] for index, weight in law)


class Prover:
    """A box that holds every reachable state, and what follows for the channels.

    `model` has the given model's channels and interventions, with `ranges` in place of symbols.
    """

    def __init__(
        self, model: Model, laws: list[Amounts], known: Mapping[Symbol, Interval] | None = None
    ) -> None:
        """`known` has the ranges of any symbols that were found in another way."""
        self._known = {TIME: (0, inf), **(known or {})}
        self.ranges = {Symbol(name): (n, n) for name, n in model.parameters} | self._known
        self.model = _with_ranges(model, self.ranges)
        self._reads = [species_in(channel.propensity) for channel in model.channels]
        self._declared: Box = {
            index: (-inf if one.low is None else one.low, inf if one.high is None else one.high)
            for index, one in enumerate(model.species)
        }
        self._limits = _within_laws(model, laws, _on_lattice(model, self._declared))
        # The greatest counts that the conservation laws allow, assuming only the lower bounds.
        above = {index: (low, inf) for index, (low, _) in self._declared.items()}
        self._ceilings = _within_laws(model, laws, above)
        self._spare = _spare_amounts(model, laws, self._limits)
        self.box: dict[int, Interval] = {i: (n, n) for i, n in enumerate(model.initial)}
        self.may_fire: set[int] = set()
        self.may_execute: set[int] = set()  # The interventions that may be triggered.
        self._growths = Counter[tuple[int, Count | Symbol]]()
        self._grow()
        while self._intervene():
            self.model = _with_ranges(model, self.ranges)
            self._grow()

    def is_well_posed(self, number: int) -> bool:
        """Whether a channel is proved well posed at every reachable state. [checks IN-3, IN-4]"""
        channel = self.model.channels[number - 1]
        box = self._where_firing(number)
        if box is None:
            return True
        rate = enclose(channel.propensity, box)
        if rate is None or (rate[0] < 0 and not _is_mass_action(channel, box)):
            return False
        if rate[1] == 0:
            return True
        for index, amount in channel.change:
            (low, high), (least, most) = box[index], self._declared[index]
            if amount < 0 and plus(low, amount) < least:
                return False
            if amount > 0 and min(plus(high, amount), self._ceilings[index][1]) > most:
                return False
        return True

    def is_sound(self, number: int) -> bool:
        """Whether an intervention's formulas are proved to give legal values. [checks INT-4]"""
        each = self.model.interventions[number - 1]
        if number not in self.may_execute:
            return enclose(each.trigger, self.box) is not None
        values = {formula: enclose(formula, self.box) for formula in each.formulas}

        def is_within(formula: Expression, least: End, most: End) -> bool:
            return (found := values[formula]) is not None and least <= found[0] <= found[1] <= most

        counts = [(x.formula, x.target) for x in each.assignments if isinstance(x.target, Count)]
        return (
            None not in values.values()
            and is_within(each.delay, 0, inf)
            and all(is_whole(x) and is_within(x, *self._declared[to.index]) for x, to in counts)
        )

    def never_absorbed(self) -> bool:
        """Whether some channel is proved to have a positive rate at every reachable state."""
        return any(is_positive(channel.propensity, self.box) for channel in self.model.channels)

    def repeats_for_ever(self, number: int, state: State) -> bool:
        """Whether a channel's rate is proved to stay positive as it alone fires from a state."""
        channel = self.model.channels[number - 1]
        triggers = (each.trigger for each in self.model.interventions)
        if any(species_in(trigger) & dict(channel.change).keys() for trigger in triggers):
            return False
        ray: dict[int, Interval] = {i: (state[i], state[i]) for i in self._reads[number - 1]}
        for index, amount in channel.change:
            ray[index] = (state[index], inf) if amount > 0 else (-inf, state[index])
        return bool(channel.change) and is_positive(channel.propensity, ray)

    def _grow(self) -> None:
        """Start from the initial state, and let each channel that may fire move its counts."""
        pairs = zip(self._reads, self.model.channels, strict=True)
        readers = index_by_species((read.union(dict(one.change)) for read, one in pairs), 1)
        queue = deque(range(1, len(self._reads) + 1))
        waiting = set(queue)
        while queue:
            number = queue.popleft()
            waiting.remove(number)
            if not self._may_be_positive(number):
                continue
            self.may_fire.add(number)
            for index, amount in self.model.channels[number - 1].change:
                (low, high), (least, most) = self.box[index], self._limits[index]
                self.box[index] = (low, most) if amount > 0 else (least, high)
                if self.box[index] != (low, high):
                    woken = sorted(readers[index] - waiting - self.may_fire)
                    queue.extend(woken)
                    waiting.update(woken)

    def _intervene(self) -> bool:
        """Let each intervention that may be triggered set its targets. Says if a range grew."""
        growths = self._growths.total()
        for number, each in enumerate(self.model.interventions, start=1):
            trigger = enclose(each.trigger, self.box)
            is_true = None if trigger is None else decide(trigger)
            if is_true is False or (is_true and each.was_true):
                continue
            self.may_execute.add(number)
            for one in each.assignments:
                low, high = enclose(one.value, self.box) or (-inf, inf)
                if isinstance(target := one.target, Count):
                    old, limits = self.box[target.index], self._limits[target.index]
                    low = low if isinstance(low, float) else ceil(low)
                    high = high if isinstance(high, float) else floor(high)
                    self.box[target.index] = self._widened((number, target), old, low, high, limits)
                elif target not in self._known:
                    old, limits = self.ranges[target], (-inf, inf)
                    self.ranges[target] = self._widened((number, target), old, low, high, limits)
        return self._growths.total() > growths

    def _widened(
        self, key: tuple[int, Count | Symbol], old: Interval, low: End, high: End, limits: Interval
    ) -> Interval:
        """A range with more values. One that an assignment keeps growing goes to 0 or its limit."""
        if self._growths[key] >= MAX_GROWTHS:
            low = low if low >= old[0] else 0 if low >= 0 else -inf
            high = high if high <= old[1] else 0 if high <= 0 else inf
        new = min(old[0], max(low, limits[0])), max(old[1], min(high, limits[1]))
        self._growths[key] += new != old
        return new

    def _may_be_positive(self, number: int) -> bool:
        box = self._where_firing(number)
        if box is None:
            return False
        rate = enclose(self.model.channels[number - 1].propensity, box)
        return rate is None or rate[1] > 0

    def _where_firing(self, number: int) -> Box | None:
        """The box, less the edges where the rate is 0. None if no reachable state is left."""
        channel = self.model.channels[number - 1]
        change, reactants = dict(channel.change), dict(channel.reactants)
        box = {index: self.box[index] for index in self._reads[number - 1] | change.keys()}

        def is_zero_at(index: int, count: End) -> bool:
            if isinstance(count, float):
                return False
            return enclose(channel.propensity, box | {index: (count, count)}) == (0, 0)

        has_ways = channel.constant is not None and all(box[i][0] >= 0 for i in reactants)
        for index in self._reads[number - 1] & (change.keys() | reactants.keys()):
            low, high = box[index]
            if has_ways:
                low = max(low, reactants[index])
            else:
                for _ in range(min(reactants.get(index, 0), MAX_TRIMMED)):
                    low = plus(low, is_zero_at(index, low))
                for _ in range(min(change.get(index, 0), MAX_TRIMMED)):
                    high = plus(high, -is_zero_at(index, high))
            if low > high:
                return None
            box[index] = low, high
        return None if self._needs_too_much(box) else box

    def _needs_too_much(self, box: Box) -> bool:
        """Whether the least counts in the box are together more than a law allows."""
        needed: defaultdict[tuple[int, End], End] = defaultdict(int)
        for index, (low, _) in box.items():
            for position, weight, spare in self._spare[index]:
                needed[position, spare] += weight * (low - self._limits[index][0])
        return any(amount > spare for (_, spare), amount in needed.items())


def _with_ranges(model: Model, ranges: Mapping[Symbol, Interval]) -> Model:
    if model.is_plain:
        return model
    loose = partial(with_ranges, ranges=ranges)
    channels = (replace(each, propensity=loose(each.propensity)) for each in model.channels)
    interventions = (
        replace(
            each,
            trigger=loose(each.trigger),
            delay=loose(each.delay),
            priority=None if each.priority is None else loose(each.priority),
            assignments=tuple(Assignment(one.target, loose(one.value)) for one in each.assignments),
        )
        for each in model.interventions
    )
    return replace(model, channels=tuple(channels), interventions=tuple(interventions))


def _is_mass_action(channel: Channel, box: Box) -> bool:
    """Mass action such as X*X - X is never negative, although its interval may be."""
    constant = mass_action_constant(channel)
    counts = (box.get(index, (-1, -1))[0] for index, _ in channel.reactants)
    return constant is not None and constant >= 0 and all(low >= 0 for low in counts)


def _on_lattice(model: Model, box: Box) -> Box:
    """Narrow each range to the counts that the changes can reach, such as only the odd ones."""
    changes = defaultdict(set)
    for channel in model.channels:
        for index, amount in channel.change:
            changes[index].add(amount)
    narrowed = {}
    for index, start in enumerate(model.initial):
        (low, high), step = box[index], gcd(*changes[index])
        if min(changes[index], default=0) >= 0:
            low = start
        elif not isinstance(low, float):
            low += (start - low) % step
        if max(changes[index], default=0) <= 0:
            high = start
        elif not isinstance(high, float):
            high -= (high - start) % step
        narrowed[index] = box[index] if index in model.assigned else (low, high)
    return narrowed


def _within_laws(model: Model, laws: list[Amounts], box: Box) -> Box:
    """Narrow each range to what a law leaves for it, given the ranges of the law's other counts."""
    narrowed = dict(box)
    for law in laws:
        for sign in (1, -1):
            signed = tuple((index, sign * weight) for index, weight in law)
            least = {i: box_intervals.times(weight, box[i][weight < 0]) for i, weight in signed}
            finite = {i: term for i, term in least.items() if not isinstance(term, float)}
            spare = law_total(signed, model.initial) - sum(finite.values())
            for index, weight in signed:
                if len(least) - len(finite) > (index not in finite):
                    continue  # Another term has no least value.
                limit = Fraction(spare + finite.get(index, 0), weight)
                low, high = narrowed[index]
                narrowed[index] = (
                    (low, min(high, floor(limit))) if weight > 0 else (max(low, ceil(limit)), high)
                )
    return narrowed


def _spare_amounts(
    model: Model, laws: list[Amounts], box: Box
) -> dict[int, list[tuple[int, int, End]]]:
    """By species: each positive law that has it, its weight, and the law's total less its least."""
    spares: dict[int, list[tuple[int, int, End]]] = defaultdict(list)
    for position, law in enumerate(laws):
        if all(weight > 0 and box[index][0] != -inf for index, weight in law):
            spare = sum(weight * (model.initial[i] - box[i][0]) for i, weight in law)
            for index, weight in law:
                spares[index].append((position, weight, spare))
    return spares
