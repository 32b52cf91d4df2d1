"""What can be proved of each species and variable at the states that the solver never saw.

The means tried are, in order of cost: conservation laws and declared bounds; a drift condition on
each count alone; a list of all the reachable states; and drift conditions on sums of counts.
[implements CME-8]
"""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import inf
from typing import NamedTuple

import numpy as np

from ssaref.analysis.conservation import conservation_laws
from ssaref.analysis.domains.box_intervals import Box, End, enclose, plus, times
from ssaref.analysis.domains.doubles import nearest_double
from ssaref.analysis.domains.envelopes import envelope
from ssaref.analysis.proving import Prover
from ssaref.analysis.rate_tables import variable_values
from ssaref.analysis.work import WorkMeter
from ssaref.array_types import Integers
from ssaref.core.errors import IllPosedError, LimitError
from ssaref.core.model import Model
from ssaref.core.model.expressions import Apply, Expression, species_in
from ssaref.master.drift import ORDER, CountNorms, Region
from ssaref.master.drift_weights import proposed_weights
from ssaref.master.expansion import explore
from ssaref.master.projections import project

# A norm is loose if it is this many times the greatest count that the solver saw, plus ORDER.
LOOSE = 32
LISTED_STATES, LISTED_ROUNDS = 20_000, 300
LAW_OPERATIONS = 2_000_000


class Tail(NamedTuple):
    """How large a quantity can be, up to the horizon. Each bound is within a rounding."""

    norm: float  # Of order ORDER. It is infinite if no bound is known.
    width: float = inf  # The most by which two of its values can differ.
    unit: float = 1  # The size below which an error is judged as absolute, and not as relative.
    is_defined: bool = True  # Whether it is proved to be so at every reachable state.


def bound_tails(model: Model, horizon: Fraction, extremes: Integers, states: int) -> list[Tail]:
    """For each species and then each variable, from the model's initial state.

    `extremes` has the least and the greatest counts that the solver saw, and `states` is the most
    states that it held. They guide the search, and no proof relies on them.
    """
    laws, extremes = [], np.concatenate([extremes, [model.initial]])
    with suppress(LimitError):
        laws = conservation_laws(model, LAW_OPERATIONS)
    prover = Prover(model, laws)
    channels, seen = [number - 1 for number in prover.may_fire], np.abs(extremes).max(axis=0)
    sizes: list[int] = seen.tolist()

    def norms_in(box: Box) -> CountNorms:
        norms = CountNorms(Region(model, box), channels, horizon)
        norms.try_each_alone(
            i for i, n in enumerate(sizes) if norms.region.largest(i) > 2 * n + ORDER
        )
        return norms

    def loose() -> set[int]:
        return {
            i for i, norm in enumerate(norms.of_order(ORDER)) if norm > LOOSE * (sizes[i] + ORDER)
        }

    norms = norms_in(prover.box)
    if not loose() and all(tail.norm < inf for tail in _variable_tails(norms)):
        return _species_tails(norms) + _variable_tails(norms)
    with suppress(IllPosedError, LimitError):  # The solver raises it, if the law comes near.
        start, room = project(model, np.array([model.initial])), max(LISTED_STATES, 4 * states)
        near = explore(start, room, WorkMeter(inf), LISTED_ROUNDS)
        if not len(near.exits.sources):
            return _listed_tails(norms, near.states)
        extremes = np.concatenate([extremes, near.states])
    if (box := _within_barriers(model, prover.box, extremes)) != prover.box:
        norms = norms_in(box)
    with suppress(LimitError):
        for target in sorted(loose()):
            for weights in proposed_weights(norms, target, loose()) if target in loose() else ():
                if norms.try_weights(weights):
                    norms.try_each_alone(sorted(loose()))
                if target not in loose():
                    break
    return _species_tails(norms) + _variable_tails(norms)


def _double(bound: End) -> float:
    return bound if isinstance(bound, float) else nearest_double(bound)


def _species_tails(norms: CountNorms) -> list[Tail]:
    box = norms.region.box
    return [
        Tail(_double(norm), _double(plus(box[index][1], -box[index][0])))
        for index, norm in enumerate(norms.of_order(ORDER))
    ]


def _variable_tails(norms: CountNorms) -> list[Tail]:
    tails, box = [], norms.region.box
    for _, written in norms.model.variables:
        formula = _with_totals(norms.model, written, box)
        norm: End = 0
        unit: End = 0
        for monomial, (low, high) in envelope(formula, box).items():
            size = max(-low, high)
            norm, unit = (
                plus(norm, times(size, norms.of_monomial(monomial, ORDER))),
                plus(unit, size),
            )
        if values := enclose(formula, box):
            norm, width = min(norm, max(-values[0], values[1])), plus(values[1], -values[0])
            tails.append(Tail(_double(norm), _double(width), _double(min(1, unit, norm)) or 1))
        else:
            tails.append(Tail(inf, is_defined=False))
    return tails


def _with_totals(model: Model, formula: Expression, box: Box) -> Expression:
    """The formula, with its value in place of each sum of counts that no channel changes."""
    if not isinstance(formula, Apply):
        return formula
    if formula.operator == "add" and enclose(formula, box):
        terms = envelope(formula, box)
        weights = {key[0][0]: low for key, (low, _) in terms.items() if key}
        is_linear = all(
            low == high and key in ((), *(((index, 1),) for index, _ in key))
            for key, (low, high) in terms.items()
        )
        if is_linear and all(box[index][0] >= 0 for index in weights):
            changes = (channel.change for channel in model.channels)
            if not any(sum(weights.get(i, 0) * n for i, n in change) for change in changes):
                at_start = {i: (model.initial[i],) * 2 for i in species_in(formula)}
                if (value := enclose(formula, at_start)) and not isinstance(value[0], float):
                    return value[0]
    return replace(formula, operands=tuple(_with_totals(model, o, box) for o in formula.operands))


def _listed_tails(norms: CountNorms, states: Integers) -> list[Tail]:
    """The tails of a model that can reach only these states."""
    sizes, widths = np.abs(states).max(axis=0).tolist(), np.ptp(states, axis=0).tolist()
    tails = [Tail(float(size), float(width)) for size, width in zip(sizes, widths, strict=True)]
    for index, tail in enumerate(_variable_tails(norms)):
        with suppress(LimitError):
            # It is NaN if the variable is undefined at some state.
            size = float(np.abs(variable_values(norms.model, index, states)).max()) + 1e-300
            if size < tail.norm:
                tail = Tail(size, tail.width, min(tail.unit, size))
        tails.append(tail)
    return tails


def _within_barriers(model: Model, box: Box, states: Integers) -> Box:
    """The box, cut at each furthest count that no channel can pass. The start is a state given."""
    narrowed = dict(box)
    for sign, ends in ((1, states.max(axis=0).tolist()), (-1, states.min(axis=0).tolist())):
        crossed = set()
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
