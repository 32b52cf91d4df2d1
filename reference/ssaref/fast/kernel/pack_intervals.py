"""Interval arithmetic on packs, for the rates that are not plain products. [implements ENS-2]

An interval (low, high) holds the value that the exact engine gives a formula. Where that may be
undefined or refused, or a condition is undecided, both ends are NaN. An operation that needs no
rounding does not widen its interval, so whole numbers cancel to exactly 0.
"""

from enum import IntEnum
from math import inf, nan
from typing import Any

from ssaref.analysis.domains.doubles import UNIT
from ssaref.fast.kernel.elementary import EXP_LIMIT, exp, log
from ssaref.fast.kernel.jit import compiled, inlined, inlined_early
from ssaref.fast.kernel.margins import FUNCTION_ERROR, MAX_WHOLE
from ssaref.fast.kernel.packs import Pack, floor, fma, lanes_of, load, store, where

Interval = tuple[Pack, Pack]

TINY = 2.0**-900  # Covers any underflow. Above it, the error of a product is itself a double.
MAX_FACTORIAL = 170


class Operation(IntEnum):
    ADD = 0
    SUBTRACT = 1
    MULTIPLY = 2
    DIVIDE = 3
    MIN = 4
    MAX = 5
    FLOOR = 6
    POSITIVE = 7  # 1 if the first is above 0, and otherwise 0.
    WHEN = 8  # The first if the second is 1; 0 if the second is 0, even if the first is undefined.
    PROVIDED = 9  # The first, provided that the second is not negative.
    EXP = 10  # Of the first, provided that its magnitude is at most the second.
    LN = 11
    POWER = 12
    FACTORIAL = 13
    NEGATE = 14


@inlined
def two_sum(a: Pack, b: Pack) -> tuple[Pack, Pack]:
    """The rounded sum, and exactly what the rounding lost (Knuth)."""
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)


@inlined
def _least(a: Pack, b: Pack) -> Pack:
    return where(a < b, a, where(b <= a, b, nan))


@inlined
def _greatest(a: Pack, b: Pack) -> Pack:
    return where(a > b, a, where(b >= a, b, nan))


@inlined
def _sum_above(a: Pack, b: Pack) -> Pack:
    total, lost = two_sum(a, b)
    return where(lost <= 0.0, total, fma(abs(total), 2 * UNIT, total))


@inlined
def _add(a: Interval, b: Interval) -> Interval:
    return -_sum_above(-a[0], -b[0]), _sum_above(a[1], b[1])


@inlined
def _negate(a: Interval) -> Interval:
    return -a[1], -a[0]


@inlined
def _multiply_ends(a: Pack, b: Pack, dividing: bool) -> Interval:
    """An interval around a × b or a / b, for numbers that are not negative."""
    if dividing:
        value = a / b
        exact = (fma(value, b, -a) == 0.0) & (a >= TINY) | (a == 0.0)
    else:
        value = a * b
        exact = (fma(a, b, -value) == 0.0) & (value >= TINY) | (a == 0.0) | (b == 0.0)
    low = where(value < TINY, 0.0, fma(value, -2 * UNIT, value))
    high = where(value < TINY, 2 * TINY, fma(value, 2 * UNIT, value))
    return where(exact, value, low), where(exact, value, high)


@inlined
def _multiply_positive(a: Interval, b: Interval, dividing: bool) -> Interval:
    if dividing:
        low = _multiply_ends(a[0], b[1], True)[0]
        return where(b[0] > 0.0, low, nan), _multiply_ends(a[1], b[0], True)[1]
    return _multiply_ends(a[0], b[0], False)[0], _multiply_ends(a[1], b[1], False)[1]


@inlined
def _magnitude(a: Interval) -> Interval:
    return where(a[0] >= 0.0, a[0], where(a[1] <= 0.0, -a[1], 0.0)), _greatest(-a[0], a[1])


@inlined
def _multiply_or_divide(a: Interval, b: Interval, dividing: bool) -> Interval:
    if not lanes_of((a[0] < 0.0) | (b[0] < 0.0)):
        return _multiply_positive(a, b, dividing)
    low, high = _share_nan(_multiply_positive(_magnitude(a), _magnitude(b), dividing))
    plus = (a[0] >= 0.0) & (b[0] >= 0.0) | (a[1] <= 0.0) & (b[1] <= 0.0)
    minus = (a[0] >= 0.0) & (b[1] <= 0.0) | (a[1] <= 0.0) & (b[0] >= 0.0)
    return where(plus, low, -high), where(minus, -low, high)


@compiled
def _multiply(a: Interval, b: Interval) -> Interval:
    return _share_nan(_multiply_or_divide(a, b, False))


@inlined
def _clamped(x: Pack) -> Pack:
    return where(x < -EXP_LIMIT, -EXP_LIMIT, where(x > EXP_LIMIT, EXP_LIMIT, x))


@compiled
def _exp(a: Interval) -> Interval:
    """The top follows from the bottom, since e^d ≤ 1 + d + d² for a width d up to 1."""
    value, width = exp(_clamped(a[0])), _clamped(a[1]) - _clamped(a[0])
    low = where(a[0] == 0.0, 1.0, value * (1 - 2 * FUNCTION_ERROR))
    high = value * (fma(width, width, width) + (1 + 2 * FUNCTION_ERROR))
    high = where((a[1] > EXP_LIMIT) | (width > 1.0), inf, where(a[1] == 0.0, 1.0, high))
    return where(a[0] < -EXP_LIMIT, 0.0, low), high


@compiled
def _ln(a: Interval) -> Interval:
    """The top follows from the bottom, since ln lies below its tangent."""
    value, rise = log(a[0]), (a[1] - a[0]) / a[0]
    low = where((a[0] >= TINY) & (a[1] < inf), fma(abs(value), -2 * FUNCTION_ERROR, value), nan)
    return _share_nan((low, fma(abs(value) + rise, 2 * FUNCTION_ERROR, value + rise)))


@inlined
def _power(a: Interval, b: Interval) -> Interval:
    """A power of a positive number, or a positive power of 0."""
    low, high = _exp(_multiply(_ln(a), b))
    zero = (a[0] == 0.0) & (a[1] == 0.0) & (b[0] > 0.0)
    return where(zero, 0.0, low), where(zero, 0.0, high)


@inlined
def _factorial(a: Interval) -> Interval:
    fits = (a[0] == a[1]) & (floor(a[0]) == a[0]) & (a[0] >= 0.0) & (a[0] <= MAX_FACTORIAL)
    one = where(fits, 1.0, nan)
    value, left = (one, one), where(fits, a[0], 0.0)
    while lanes_of(left > 1.0):
        factor = where(left > 1.0, left, 1.0)
        value, left = _multiply(value, (factor, factor)), left - 1.0
    return value


@inlined
def _share_nan(a: Interval) -> Interval:
    """Make both ends NaN if either is."""
    known = a[0] <= a[1]
    return where(known, a[0], nan), where(known, a[1], nan)


@inlined_early
def _operate(operation: int, a: Interval, b: Interval) -> Interval:
    if operation == Operation.MULTIPLY:
        return _multiply_or_divide(a, b, False)
    if operation == Operation.ADD:
        return _add(a, b)
    if operation == Operation.DIVIDE:
        return _multiply_or_divide(a, b, True)
    if operation == Operation.SUBTRACT:
        return _add(a, _negate(b))
    if operation == Operation.MIN:
        return _least(a[0], b[0]), _least(a[1], b[1])
    if operation == Operation.MAX:
        return _greatest(a[0], b[0]), _greatest(a[1], b[1])
    if operation == Operation.FLOOR:
        return floor(a[0]), floor(a[1])
    if operation == Operation.POSITIVE:
        truth = where(a[0] > 0.0, 1.0, where(a[1] <= 0.0, 0.0, nan))
        return truth, truth
    if operation == Operation.WHEN:
        otherwise = where(b[1] == 0.0, 0.0, nan)
        return where(b[0] == 1.0, a[0], otherwise), where(b[0] == 1.0, a[1], otherwise)
    if operation == Operation.PROVIDED:
        return where(b[0] >= 0.0, a[0], nan), a[1]
    if operation == Operation.EXP:
        return _exp((where(_magnitude(a)[1] <= b[0], a[0], nan), a[1]))
    if operation == Operation.NEGATE:
        return _negate(a)
    if operation == Operation.LN:
        return _ln(a)
    if operation == Operation.POWER:
        return _power(a, b)
    return _factorial(a)


@inlined
def _whole_result(step: Any, a: Interval, b: Interval, memory: Any) -> bool:
    """Store a sum, difference or product of whole numbers. Return whether it is exact."""
    if step.operation == Operation.MULTIPLY:
        value = a[0] * b[0]
    else:
        value = a[0] + b[0] if step.operation == Operation.ADD else a[0] - b[0]
    store(memory, step.result, value)
    store(memory, step.result + 1, value)
    return not lanes_of(~((abs(value) < MAX_WHOLE) & (a[0] == a[1]) & (b[0] == b[1])))


@compiled
def execute(instructions: Any, start: int, end: int, memory: Any) -> None:
    """Carry out a range of instructions on the kernel's memory."""
    for index in range(start, end):
        step = instructions[index]
        a = load(memory, step.a_low), load(memory, step.a_high)
        b = load(memory, step.b_low), load(memory, step.b_high)
        if step.is_whole and _whole_result(step, a, b, memory):
            continue
        low, high = _share_nan(_operate(step.operation, a, b))
        store(memory, step.result, low)
        store(memory, step.result + 1, high)
