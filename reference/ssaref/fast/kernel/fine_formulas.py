"""Formulas to twice the precision, for the fine clock. [implements ENS-2]

This follows `pack_intervals.execute` over the same instructions, in ball arithmetic: a value is
within a radius of a centre, which is a pair of doubles. In `rests`, an interval's first row holds
the centre less the interval's bottom, and its second row holds the radius. Where that is no finer
than the interval, or is NaN, the interval itself is used. So no domain needs checking again.
"""

from math import inf
from typing import Any

from ssaref.analysis.domains.doubles import HIGHER_ORDER, UNIT
from ssaref.array_types import Floats
from ssaref.fast.kernel.fine_clock import Pair, add_pairs, divide, fine_log, multiply
from ssaref.fast.kernel.jit import compiled, inlined
from ssaref.fast.kernel.margins import FINE_RADIUS, FINE_ROUNDING, MIN_RATE
from ssaref.fast.kernel.pack_intervals import TINY, Operation, two_sum
from ssaref.fast.kernel.packs import Pack, everywhere, load, store, where

Ball = tuple[Pair, Pack]


@inlined
def _ball(memory: Floats, rests: Floats, low_row: int, high_row: int) -> Ball:
    low, radius = load(memory, low_row), load(rests, high_row)
    width = (load(memory, high_row) - low) * HIGHER_ORDER
    is_finer = radius < width
    centre = two_sum(low, where(is_finer, load(rests, low_row), 0.0))
    return centre, where(is_finer, radius, width) + TINY  # That covers any underflow.


@inlined
def _size(a: Ball) -> Pack:
    return abs(a[0][0])


@inlined
def _negated(a: Ball) -> Ball:
    return (-a[0][0], -a[0][1]), a[1]


@inlined
def _sum(a: Ball, b: Ball) -> Ball:
    return add_pairs(a[0], b[0]), a[1] + b[1] + FINE_ROUNDING * (_size(a) + _size(b))


@inlined
def _product(a: Ball, b: Ball) -> Ball:
    centre = multiply(a[0], b[0])
    return centre, (_size(a) + a[1]) * b[1] + _size(b) * a[1] + FINE_ROUNDING * abs(centre[0])


@inlined
def _relative_change(radius: Pack, a: Ball) -> Pack:
    """At least radius/|x| for every x in a ball."""
    return where(2.0 * a[1] < _size(a), 2.0 * radius / _size(a), inf)


@inlined
def _quotient(a: Ball, b: Ball) -> Ball:
    centre = divide(a[0], b[0])
    size = abs(centre[0])
    return centre, _relative_change(a[1] + size * b[1], b) + FINE_ROUNDING * size


@inlined
def _logarithm(a: Ball) -> Ball:
    """ln(high + low) is ln(high) + low/high, to within (low/high)²."""
    centre = add_pairs(fine_log(a[0][0]), (a[0][1] / a[0][0], everywhere(0.0)))
    return centre, _relative_change(a[1], a) + FINE_ROUNDING * (abs(centre[0]) + 1.0)


@inlined
def _exponential(a: Ball, estimate: Pack) -> Ball:
    """e^a is estimate × e^t, where t = a − ln(estimate) is so small that e^t is 1 + t within t²."""
    t = _sum(a, _negated(_logarithm(((estimate, everywhere(0.0)), TINY * estimate))))
    reach = _size(t) + t[1]
    radius = where(reach < 1.0, t[1] + reach * reach + 2 * UNIT * reach, inf)
    return (estimate, estimate * t[0][0]), estimate * radius


@inlined
def _operate(operation: int, a: Ball, b: Ball, estimate: Pack) -> Ball:
    if operation == Operation.MULTIPLY:
        return _product(a, b)
    if operation == Operation.DIVIDE:
        return _quotient(a, b)
    if operation in (Operation.ADD, Operation.SUBTRACT):
        return _sum(a, b if operation == Operation.ADD else _negated(b))
    if operation in (Operation.MIN, Operation.MAX):
        gap, radius = _sum(a, _negated(b))
        is_first = gap[0] < 0.0 if operation == Operation.MIN else gap[0] > 0.0
        return (where(is_first, a[0][0], b[0][0]), where(is_first, a[0][1], b[0][1])), radius
    if operation in (Operation.WHEN, Operation.PROVIDED, Operation.NEGATE):
        return _negated(a) if operation == Operation.NEGATE else a
    if operation == Operation.LN:
        return _logarithm(a)
    if operation in (Operation.EXP, Operation.POWER):
        return _exponential(
            a if operation == Operation.EXP else _product(_logarithm(a), b), estimate
        )
    return a[0], everywhere(inf)  # The other operations give whole numbers.


@compiled
def refine(instructions: Any, start: int, end: int, memory: Floats, rests: Floats) -> None:
    """Give a ball to each interval that a range of instructions has just worked out."""
    for index in range(start, end):
        step = instructions[index]
        a = _ball(memory, rests, step.a_low, step.a_high)
        b = _ball(memory, rests, step.b_low, step.b_high)
        low = load(memory, step.result)
        centre, radius = _operate(step.operation, a, b, low)
        near = centre[0] - low
        store(rests, step.result, near + centre[1])
        radius = radius + 2 * UNIT * (abs(near) + abs(centre[1]))
        store(rests, step.result + 1, radius * HIGHER_ORDER)


@inlined
def fine_rest(memory: Floats, rests: Floats, low_row: int, high_row: int) -> tuple[Pack, Pack]:
    """A narrow interval's value less its top, and whether that is known closely enough."""
    low, high = load(memory, low_row), load(memory, high_row)
    centre, radius = _ball(memory, rests, low_row, high_row)
    is_exact = (low == high) & ((low == 0.0) | (low >= MIN_RATE))
    return (centre[0] - high) + centre[1], is_exact | (radius + MIN_RATE <= FINE_RADIUS * low)
