"""What can be proved of each species and variable at the states that the solver never saw.

The means tried are, in order of cost: conservation laws and declared bounds; a drift condition on
each count alone; a list of all the reachable states; and drift conditions on sums of counts.
[implements CME-8]
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain, product
from math import inf, nan
from typing import NamedTuple

import numpy as np

from ssaref.analysis.clockwork import clockwork
from ssaref.analysis.conservation import conservation_laws
from ssaref.analysis.domains.box_intervals import Box, End, enclose, plus, times, with_ranges
from ssaref.analysis.domains.doubles import nearest_double
from ssaref.analysis.domains.envelopes import envelope
from ssaref.analysis.proving import Prover
from ssaref.analysis.rate_tables import variable_values
from ssaref.array_types import Integers
from ssaref.core.errors import IllPosedError, LimitError
from ssaref.core.model import Model
from ssaref.core.model.expressions import TIME, Apply, Count, Expression, species_in, symbols_in
from ssaref.master.distributions import Segment, distinct_values
from ssaref.master.drift import ORDER, CountNorms, Region
from ssaref.master.drift_weights import proposed_weights
from ssaref.master.listing import Listing
from ssaref.master.pushes import Pushes

# A norm is loose if it is this many times the greatest count that the solver saw, plus ORDER.
LOOSE = 32
LISTED_STATES = 20_000
LAW_OPERATIONS = 2_000_000


class Tail(NamedTuple):
    """How large a quantity can be, up to the horizon. Each bound is within a rounding."""

    norm: float  # Of order ORDER. It is infinite if no bound is known.
    width: float = inf  # The most by which two of its values can differ.
    unit: float = 1  # The size below which an error is judged as absolute, and not as relative.
    is_defined: bool = True  # Whether it is proved to be so at every reachable state.


def bound_tails(
    model: Model, asked: Sequence[Fraction], extremes: Integers, states: int
) -> list[list[Tail]]:
    """For each species and then each variable, from the model's initial state.

    Each has one tail for all the times asked for, unless it reads the time and has one for each.
    `extremes` has the least and the greatest counts that the solver saw, and `states` is the most
    states that it held. They guide the search, and no proof relies on them.
    """
    laws, start, horizon = [], np.array([model.initial], np.int64), asked[-1]
    extremes, timed = np.concatenate([extremes, start]), clockwork(model, horizon)
    with suppress(LimitError):
        laws = conservation_laws(model, LAW_OPERATIONS)
    prover = Prover(model, laws, timed.ranges)
    channels, seen = [number - 1 for number in prover.may_fire], np.abs(extremes).max(axis=0)
    sizes: list[int] = seen.tolist()

    def norms_in(box: Box) -> CountNorms:
        pushes = Pushes(prover.model, box, prover.may_execute, timed.triggerings)
        norms = CountNorms(Region(prover.model, box), channels, horizon, pushes)
        norms.try_each_alone(
            i for i, n in enumerate(sizes) if norms.region.largest(i) > 2 * n + ORDER
        )
        return norms

    def loose() -> set[int]:
        return {
            i for i, norm in enumerate(norms.of_order(ORDER)) if norm > LOOSE * (sizes[i] + ORDER)
        }

    def variable_tails() -> list[list[Tail]]:
        return [
            [
                _variable_tail(norms, with_ranges(formula, prover.ranges | {TIME: (time, time)}))
                for time in (asked if TIME in symbols_in(formula) else asked[:1])
            ]
            for _, formula in model.variables
        ]

    norms = norms_in(prover.box)
    variables = variable_tails()
    if not loose() and all(tail.norm < inf for tail in chain(*variables)):
        return _species_tails(norms) + variables
    listing = Listing(start, horizon, max(LISTED_STATES, 4 * states))
    with suppress(IllPosedError, LimitError):  # The solver raises it, if the law comes near.
        segments = [segment for segment in listing.through(model, asked) if len(segment.laws)]
        return _listed_tails(model, asked, segments, variables)
    extremes = np.concatenate([extremes, listing.states[:, : len(model.species)]])
    if (box := _within_barriers(prover.model, prover.box, extremes)) != prover.box:
        norms = norms_in(box)
    with suppress(LimitError):
        # A fast channel that reads only bounded counts gives a bound, but a poor one. So the
        # second pass seeks weights that cancel the terms of all the counts.
        for checked, target in product((set(), set(range(len(sizes)))), sorted(loose())):
            if target not in loose() or (checked and norms.of_order(ORDER)[target] == inf):
                continue
            for weights in proposed_weights(norms, target, loose() | checked):
                if norms.try_weights(norms.pushes.with_feeders(weights, loose())):
                    norms.try_each_alone(sorted(loose()))
                if target not in loose():
                    break
    return _species_tails(norms) + variable_tails()


def _double(bound: End) -> float:
    return bound if isinstance(bound, float) else nearest_double(bound)


def _species_tails(norms: CountNorms) -> list[list[Tail]]:
    box = norms.region.box
    return [
        [Tail(_double(norm), _double(plus(box[index][1], -box[index][0])))]
        for index, norm in enumerate(norms.of_order(ORDER))
    ]


def _variable_tail(norms: CountNorms, written: Expression) -> Tail:
    box = norms.region.box
    formula = _with_totals(norms.model, written, box)
    if not (values := enclose(formula, box)):
        return Tail(inf, is_defined=False)
    norm: End = 0
    unit: End = 0
    for monomial, (low, high) in envelope(formula, box).items():
        size = max(-low, high)
        norm, unit = plus(norm, times(size, norms.of_monomial(monomial, ORDER))), plus(unit, size)
    norm, width = min(norm, max(-values[0], values[1])), plus(values[1], -values[0])
    return Tail(_double(norm), _double(width), _double(min(1, unit, norm)) or 1)


def _with_totals(model: Model, formula: Expression, box: Box) -> Expression:
    """The formula, with its value in place of each sum of counts that nothing changes."""
    if not isinstance(formula, Apply):
        return formula
    if formula.operator == "add" and enclose(formula, box):
        terms = envelope(formula, box)
        weights = {key[0][0]: low for key, (low, _) in terms.items() if key}
        is_linear = all(
            low == high and key in ((), *(((index, 1),) for index, _ in key))
            for key, (low, high) in terms.items()
        )
        if (
            is_linear
            and model.assigned.isdisjoint(weights)
            and all(box[index][0] >= 0 for index in weights)
        ):
            changes = (channel.change for channel in model.channels)
            if not any(sum(weights.get(i, 0) * n for i, n in change) for change in changes):
                at_start = {i: (model.initial[i],) * 2 for i in species_in(formula)}
                if (value := enclose(formula, at_start)) and not isinstance(value[0], float):
                    return value[0]
    return replace(formula, operands=tuple(_with_totals(model, o, box) for o in formula.operands))


def _listed_tails(
    model: Model, asked: Sequence[Fraction], segments: list[Segment], variables: list[list[Tail]]
) -> list[list[Tail]]:
    """The tails of a model that can be in only these states at the times asked for."""
    ends = [end for part in segments for end in (part.states.min(axis=0), part.states.max(axis=0))]
    sizes, widths = np.abs(ends).max(axis=0).tolist(), np.ptp(ends, axis=0).tolist()
    tails = [[Tail(float(size), float(width))] for size, width in zip(sizes, widths, strict=True)]
    by_time = list(zip((part for part in segments for _ in part.laws), asked, strict=True))
    for index, known in enumerate(variables):
        # Where one tail serves all the times, so does one look at each segment.
        groups = [[pair] for pair in by_time] if known[1:] else [[(s, asked[0]) for s in segments]]
        for place, (tail, group) in enumerate(zip(known, groups, strict=True)):
            with suppress(LimitError):
                size = float(np.max([_largest(model, index, *pair) for pair in group])) + 1e-300
                if size < tail.norm:
                    known[place] = Tail(size, tail.width, min(tail.unit, size))
    return tails + variables


def _largest(model: Model, index: int, segment: Segment, time: Fraction) -> float:
    """A variable's greatest size at some states. It is NaN if it is undefined at one."""
    if not symbols_in(model.variables[index][1]):
        return float(np.abs(variable_values(model, index, segment.states)).max())
    values = distinct_values(model, len(model.species) + index, segment, time)[0]
    return nan if None in values else nearest_double(max(-values[0], values[-1]))


def _within_barriers(model: Model, box: Box, states: Integers) -> Box:
    """The box, cut at each furthest count that nothing can pass. The start is a state given."""
    narrowed = dict(box)
    for sign, ends in ((1, states.max(axis=0).tolist()), (-1, states.min(axis=0).tolist())):
        crossed = set()
        for one in (one for each in model.interventions for one in each.assignments):
            if isinstance(one.target, Count):
                values = enclose(one.value, box)
                if values is None or sign * values[sign > 0] > sign * ends[one.target.index]:
                    crossed.add(one.target.index)
        for channel in model.channels:
            for index, amount in channel.change:
                if amount * sign > 0 and index not in crossed:
                    low, high = sorted((ends[index], ends[index] - amount + sign))
                    near = {i: box[i] for i in species_in(channel.propensity)}
                    near[index] = max(low, box[index][0]), min(high, box[index][1])
                    rate = enclose(channel.propensity, near)
                    if rate is None or rate[1] > 0:
                        crossed.add(index)
        for index in box.keys() - crossed:
            low_end, high_end = narrowed[index]
            narrowed[index] = (low_end, ends[index]) if sign > 0 else (ends[index], high_end)
    return narrowed
