"""Run the fine clock's own loops in Python, following the rules of proofs/filter/FineSums.v.

The low part of each pair is replaced by the pair's derivation. A step that no rule allows fails.
"""

from collections import defaultdict
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from ssaref.fast.kernel.margins import MAX_SCALE
from tests.proofs.traced_sums import Factors, python_kernel


class Derivation(NamedTuple):
    high: float
    kind: str
    exact: Fraction
    depth: int = 0  # The multiplications in a product, or the most additions that a term has met.


def derivation_of(high, low):
    if isinstance(low, Derivation):
        assert high == low.high
        return low
    assert low == 0
    if isinstance(high, Factors) and high.roundings == 0:
        return Derivation(float(high), "factors", high.exact)
    assert high == 0
    return Derivation(0.0, "sum", Fraction(0))


def multiply(first, second):
    first = derivation_of(*first)
    high = first.high * float(second[0])
    if not isinstance(second[0], Factors):
        scale = sum(map(Fraction, second))
        assert first.kind in ("factors", "formula")
        assert 1 / MAX_SCALE <= scale <= MAX_SCALE
        assert first.exact >= 0
        return high, Derivation(high, "sum", first.exact * scale)
    factor = derivation_of(*second)
    assert factor.depth == 0
    if first.kind == "supplied" and factor.exact == 1:
        return high, first._replace(kind="formula")
    assert first.kind == "factors"
    assert first.depth < 8
    return high, Derivation(high, "factors", first.exact * factor.exact, first.depth + 1)


def add(kind, first, second):
    first, second = derivation_of(*first), derivation_of(*second)
    assert {first.kind, second.kind} <= {"sum", "tidy sum"}
    high, depth = first.high + second.high, max(first.depth, second.depth) + 1
    return high, Derivation(high, kind, first.exact + second.exact, depth)


def fine_total(trace, rates):
    """The total that a wait is divided by. `rates` has the exact value of each formula."""
    plan, memory, totals = trace.plan, trace.memory, []
    for formula in plan.formulas:
        top = float(memory[formula.result + 1])
        memory[formula.result + 2] = Derivation(top, "supplied", rates[formula.channel])

    def wait(_, total):
        totals.append(derivation_of(*total))
        return 0.0, 0.0

    kernel = python_kernel(
        multiply=multiply,
        _add_loosely=partial(add, "sum"),
        add_pairs=partial(add, "tidy sum"),
        _fine_wait=wait,
        flags_of=bool,
    )
    kernel.add_fine_waits(plan, memory, defaultdict(float), plan.every_group, None, 1)
    [total] = totals
    return total
