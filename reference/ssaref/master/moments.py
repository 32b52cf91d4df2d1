"""Means and standard deviations, each with a bound on its error, or else withheld.

docs/law.md derives the bounds, and the names here follow it. [implements CME-4, CME-8]
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from mpmath import MPContext

from ssaref.analysis.domains.doubles import HIGHER_ORDER, UNIT
from ssaref.analysis.domains.estimates import RELATIVE_ERROR
from ssaref.analysis.rate_tables import variable_values
from ssaref.array_types import Flags, Integers
from ssaref.core.errors import IllPosedError, LimitError
from ssaref.core.model import Model
from ssaref.core.model.expressions import TIME, symbols_in
from ssaref.master.distributions import Moments, Numbers, Segment, distinct_values
from ssaref.master.drift import ORDER
from ssaref.master.limits import require_memory
from ssaref.master.tails import Tail, bound_tails

MAX_ERROR = 1e-4  # A moment whose bound is more than this share of its scale is withheld.
MAX_SLACK = 1e-3  # The bounds are to first order, so they need γ + δ to be below this.
MAX_REFINEMENT = 1e-100  # The least share of the moments' tolerance that a leak may be cut to.
BLOCK_ENTRIES = 2**18

# Solves the law again, with at most this leak.
Refine = Callable[[Any], Iterable[Segment]]


class _Computed(NamedTuple):
    """The moments of a computed law that is scaled to sum to 1. Each is by name and time."""

    mean: Numbers
    sd: Numbers
    deviation: Numbers  # The mean distance from the mean.
    span: Numbers  # The greatest difference between two values.
    mean_rounding: Numbers
    sd_rounding: Numbers
    undefined: Numbers  # 1 if the quantity has no value at a state that has a probability.
    distortion: Numbers  # γ.
    stray: Numbers  # δ.


class _Bounded(NamedTuple):
    """Each is by kind (the mean, then the sd), name and time."""

    values: Numbers
    errors: Numbers
    shares: Numbers  # Each error over its scale.
    needs: Numbers  # A δ that would bring the tail's part of the error within the tolerance.


def find_moments(
    model: Model,
    start: Integers,
    times: Sequence[Fraction],
    segments: Sequence[Segment],
    tolerance: Fraction,
    refine: Refine,
) -> Moments:
    """The moments of the law from a start state, refined towards a relative tolerance."""
    names = [*model.names, *dict(model.variables)]
    if not names:
        return Moments({}, {}, {}, {}, {})
    one = 1.0 if segments[0].laws.dtype != object else segments[0].laws.flat[0].context.one
    size = 300 if isinstance(one, float) else 30 * (200 + one.context.prec // 8)
    require_memory(size * len(names) * len(times), "the moments")
    ends = [end for part in segments for end in (part.states.min(axis=0), part.states.max(axis=0))]
    most = max(len(segment.states) for segment in segments)
    pairs = zip(model.species, start.tolist(), strict=True)
    started = replace(model, species=tuple(replace(kind, initial=count) for kind, count in pairs))
    tails = bound_tails(started, times, np.array(ends), most)
    aim = min(one * tolerance.numerator / tolerance.denominator, one * MAX_ERROR)
    computed = _compute(model, times, segments)
    best, leak, obstacle = _bound(computed, tails, aim), math.inf, ""
    while True:
        # The moments that need least go first, so that one that is out of reach spoils no other.
        needs = np.where(best.shares > aim, best.needs, math.inf).min(axis=2).ravel()
        needs = needs[(needs < leak) & (needs > aim * aim * MAX_REFINEMENT)]
        if not len(needs):
            break
        leak = needs[needs > needs.max() * 1e-10].min() / 16
        try:
            finer = _bound(_compute(model, times, refine(leak)), tails, aim)
        except (IllPosedError, LimitError, MemoryError) as error:
            is_ill_posed = isinstance(error, IllPosedError)
            obstacle = "reaches an ill-posed state" if is_ill_posed else "is past the limits"
            break
        better = finer.errors < best.errors
        best = _Bounded(*(np.where(better, new, old) for new, old in zip(finer, best, strict=True)))
    kept = best.shares <= MAX_ERROR
    withheld = {
        names[row]: _reason(tails[row], computed.undefined[row].any(), obstacle)
        for row in np.flatnonzero(~kept.all(axis=(0, 2))).tolist()
    }
    values, errors = (np.where(kept, part, one * math.nan) for part in best[:2])
    mean, sd, mean_error, sd_error = (dict(zip(names, x, strict=True)) for x in (*values, *errors))
    return Moments(mean, sd, mean_error, sd_error, withheld)


def _reason(tails: list[Tail], is_undefined: bool, obstacle: str) -> str:
    if is_undefined:
        return "undefined, or too large for a double, at a state that has a probability"
    if not all(tail.is_defined for tail in tails):
        return "not proved to be defined at every state that can be reached"
    if any(tail.norm == math.inf for tail in tails):
        return "rare large values may decide the moments, as no bound on their growth was found"
    if obstacle:
        return f"rare large values may decide the moments, and a law that shows them {obstacle}"
    return "rare large values, or rounding, may decide the moments"


def _bound(computed: _Computed, tails: Sequence[list[Tail]], aim: Any) -> _Bounded:
    """How far the true moments can be from the computed ones."""
    mean, sd, deviation, span, mean_rounding, sd_rounding, undefined, distortion, stray = computed
    shape = max(map(len, tails)), len(Tail._fields)
    table = np.array([np.broadcast_to(np.array(row, float), shape) for row in tails])
    norm, width, unit, _ = np.moveaxis(table, 2, 0)
    with np.errstate(all="ignore"):
        reach = np.minimum(norm + abs(mean) + mean_rounding, width)  # H: the norm of f − mean.
        first, second = (
            np.where(stray > 0, stray ** (1 - n / ORDER) * reach**n + stray * span**n, 0)
            for n in (1, 2)
        )
        shift = distortion * (deviation + 2 * mean_rounding) + first
        spread = 2 * (distortion + stray) * (sd + sd_rounding) ** 2 + second + shift**2
        divisor = np.maximum(sd - sd_rounding, spread**0.5)
        is_plain = (divisor > 0) & (divisor < math.inf)
        sd_error = spread / np.where(is_plain, divisor, 1) + sd_rounding
        errors = HIGHER_ORDER * np.array([shift + mean_rounding, sd_error])
        is_proved = (undefined == 0) & (distortion + stray <= MAX_SLACK) & (errors < math.inf)
        errors = np.where(is_proved, errors, math.inf)
        scales = np.maximum(np.array([np.maximum(abs(mean), deviation), sd]), unit)
        shares = errors / np.where((scales > 0) & is_proved, scales, 1e-300)
        allowed = aim * scales / 2
        reach = np.maximum(np.maximum(reach, span), 1e-300)
        needs = np.array(
            [
                (allowed[0] / reach) ** (ORDER / (ORDER - 1)),
                (allowed[1] / reach * np.maximum(sd, allowed[1]) / reach) ** (ORDER / (ORDER - 2)),
            ]
        )
        needs = np.minimum(needs, aim / 8)
        is_needed = (needs < stray) & (undefined == 0)
    return _Bounded(np.array([mean, sd]), errors, shares, np.where(is_needed, needs, math.inf))


def _compute(model: Model, times: Sequence[Fraction], segments: Iterable[Segment]) -> _Computed:
    columns, blocks, done = len(model.species) + len(model.variables), [], 0
    is_timed = any(TIME in symbols_in(formula) for _, formula in model.variables)
    for segment in segments:
        length = 1 if is_timed else BLOCK_ENTRIES // len(segment.states) + 1
        for start in range(0, len(segment.laws), length):
            part, time = slice(start, start + length), times[done + start]
            chances, slack = segment.laws[part, :, 0], segment.slack[part, :, 0].T
            rows = [_of_name(model, column, segment, time, chances) for column in range(columns)]
            blocks.append(np.concatenate([rows, [slack] * columns], axis=1))
        done += len(segment.laws)
    return _Computed(*np.concatenate(blocks, axis=2).swapaxes(0, 1))


def _of_name(
    model: Model, column: int, segment: Segment, time: Fraction, chances: Numbers
) -> Numbers:
    """The parts of `_Computed` that depend on the name, by time."""
    index, states = column - len(model.species), segment.states
    if index < 0:
        return _of_values(states[:, column], np.zeros(len(states), bool), chances)
    undefined = np.ones(len(states), bool)
    try:
        if chances.dtype != object and not symbols_in(model.variables[index][1]):
            values = variable_values(model, index, states)
            found = _of_values(np.nan_to_num(values), np.isnan(values), chances)
            mean, sd, *_, sd_rounding, _ = found
            # A small spread about a large mean needs the exact values.
            if not (sd_rounding > 1e-8 * np.maximum(sd, np.minimum(abs(mean), 1)) + 1e-99).any():
                return found
        keys, places = distinct_values(model, column, segment, time)
        exact = np.array([key or 0 for key in keys], object)[places]
        return _of_values(exact, np.array([key is None for key in keys])[places], chances)
    except (LimitError, OverflowError):
        return _of_values(np.zeros(len(states), np.int64), undefined, chances)


def _of_values(values: Numbers, undefined: Flags, chances: Numbers) -> Numbers:
    """The same, for values that are exact or else are doubles within RELATIVE_ERROR."""
    context: MPContext | None = chances[0, 0].context if chances.dtype == object else None
    unit = context.eps if context else UNIT

    def rounded(numbers: Numbers) -> Numbers:
        if context is None:
            return numbers.astype(np.float64, copy=False)
        convert = np.frompyfunc(lambda x: context.mpf(x.numerator) / x.denominator, 1, 1)
        return np.asarray(convert(numbers.astype(object)))

    with np.errstate(all="ignore"):
        # Measured from the likeliest value, a small spread survives a large mean.
        modes, masses = values[chances.argmax(axis=1)], chances.sum(axis=1)
        offsets = rounded(values - modes[:, None])
        shifts = (chances * offsets).sum(axis=1) / masses
        distances = abs(offsets - shifts[:, None])
        weighted = chances * distances
        deviations = weighted.sum(axis=1) / masses
        sds = ((weighted * distances).sum(axis=1) / masses) ** 0.5
        means = rounded(modes) + shifts
        rounding = (4 * len(values) + 16) * unit * (sds + abs(shifts))
        if values.dtype == np.float64:
            rounding = rounding + RELATIVE_ERROR * (sds + abs(means))
        if context is None:  # Covers underflow. One state with a whole value has none.
            is_exact = ((chances > 0).sum(axis=1) == 1) & (values.dtype == np.int64)
            rounding = rounding + np.where(is_exact, 0, 1e-150)
        span = rounded(np.array([values.max() - values.min()] * len(chances), values.dtype))
        lacking = (chances[:, undefined] > 0).any(axis=1).astype(int)
        mean_rounding = rounding + 4 * unit * abs(means)
        return np.array([means, sds, deviations, span, mean_rounding, rounding, lacking])
