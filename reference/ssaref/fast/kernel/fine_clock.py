"""A second clock with twice the precision, for runs in which a time is in doubt.

A pair of doubles stands for their sum (double-double arithmetic). The run's fine time is the sum
over all the lanes, so it must have the kernel to itself. [implements ENS-2]
"""

from fractions import Fraction
from typing import Any

from ssaref.array_types import Floats
from ssaref.core.exact.rationals import Rational
from ssaref.fast.kernel.elementary import LN2, LN2_REST, split_power
from ssaref.fast.kernel.jit import compiled, inlined
from ssaref.fast.kernel.pack_intervals import two_sum
from ssaref.fast.kernel.packs import Pack, everywhere, flags_of, fma, load, lowest_bit, store, where
from ssaref.fast.kernel.plan import CARRY, TIME, KernelPlan

Pair = tuple[Pack, Pack]


def as_pair(number: Rational) -> tuple[float, float]:
    """The nearest double, and the nearest double to the rest."""
    return float(number), float(number - Fraction(float(number)))


# Highest power first: 2 atanh(s)/s as a series in s².
FINE_SERIES = tuple(as_pair(Fraction(2, 2 * power + 1)) for power in range(19, -1, -1))


@inlined
def _add_loosely(a: Pair, b: Pair) -> Pair:
    """Quicker than `add_pairs`, but the low part grows with each term of a long sum."""
    high, lost = two_sum(a[0], b[0])
    return high, a[1] + (lost + b[1])


@inlined
def add_pairs(a: Pair, b: Pair) -> Pair:
    high, low = _add_loosely(a, b)
    return two_sum(high, low)


@inlined
def multiply(a: Pair, b: Pair) -> Pair:
    high = a[0] * b[0]
    return high, fma(a[0], b[1], fma(a[1], b[0], fma(a[0], b[0], -high)))


@inlined
def divide(a: Pair, b: Pair) -> Pair:
    high = a[0] / b[0]
    return high, fma(-high, b[1], fma(-high, b[0], a[0]) + a[1]) / b[0]


@inlined
def _constant(high: float, low: float) -> Pair:
    return everywhere(high), everywhere(low)


@compiled
def fine_log(x: Pack) -> Pair:
    """As `elementary.log`."""
    k, f = split_power(x)
    zero = everywhere(0.0)
    s = divide((f - 1.0, zero), two_sum(f, everywhere(1.0)))
    square, series = multiply(s, s), (zero, zero)
    for high, low in FINE_SERIES:
        series = add_pairs(multiply(series, square), _constant(high, low))
    return add_pairs(multiply((k, zero), _constant(LN2, LN2_REST)), multiply(s, series))


@inlined
def _fine_wait(v: Pack, total: Pair) -> Pair:
    high, low = divide(fine_log(v), total)
    return -high, -low


@inlined
def _fine_group(plan: KernelPlan, memory: Floats, rests: Floats, group: Any) -> Pair:
    """A group's total. Each row of `rests` is what rounding took from that row of the memory."""
    start, end = plan.groups[group], plan.groups[group + 1]
    total, zero = _constant(0.0, 0.0), everywhere(0.0)
    for index in range(start.formulas, end.formulas):
        top = plan.formulas[index].result + 1
        store(rests, top, load(memory, top + 1))
    for index in range(start.products, end.products):
        product = plan.products[index]
        first = load(memory, product.a), load(rests, product.a)
        factor = load(memory, product.b) - product.offset
        store(rests, product.result, multiply(first, (factor, zero))[1])
    for index in range(start.terms, end.terms):
        term = plan.terms[index]
        ways = multiply((load(memory, term.a), load(rests, term.a)), (load(memory, term.b), zero))
        total = _add_loosely(total, multiply(ways, _constant(term.scale, plan.scale_rests[index])))
    return total


@compiled
def add_fine_waits(
    plan: KernelPlan, memory: Floats, rests: Floats, stale: int, v: Pack, lanes: int
) -> None:
    """Add some lanes' waits to the fine clock, which is in `rests`. The rates are up to date."""
    while stale:  # A group's total is kept in two rows that would otherwise be unused.
        group = lowest_bit(stale)
        high, low = _fine_group(plan, memory, rests, group)
        store(rests, plan.group_totals + group, high)
        store(rests, plan.widths + group, low)
        stale &= stale - 1
    total = _constant(0.0, 0.0)
    for group in range(len(plan.groups) - 1):
        part = load(rests, plan.group_totals + group), load(rests, plan.widths + group)
        total = add_pairs(total, part)
    high, low = _fine_wait(v, total)
    wait = where(flags_of(lanes), high, 0.0), where(flags_of(lanes), low, 0.0)
    high, low = add_pairs((load(rests, TIME), load(rests, CARRY)), wait)
    store(rests, TIME, high)
    store(rests, CARRY, low)
