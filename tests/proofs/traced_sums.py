"""Run the kernel's own sums and search in Python, following the rules of proofs/filter/Sums.v.

A number that those rules can derive carries its exact value and its count of roundings. Any other
operation gives a plain float, about which nothing is proved.
"""

from collections import defaultdict
from fractions import Fraction
from types import FunctionType, SimpleNamespace

import numpy as np

from ssaref.fast.kernel import decisions, fine_clock, firing, propensities
from ssaref.fast.kernel.margins import MAX_SCALE, MAX_WHOLE
from ssaref.fast.kernel.plan import COUNTS, LOW


class Traced(float):
    def __new__(cls, value, exact=None, roundings=0):
        number = super().__new__(cls, value)
        number.exact, number.roundings = Fraction(value) if exact is None else exact, roundings
        return number


class Operand(Traced):
    def __mul__(self, other):
        value = float(self) * float(other)
        if isinstance(other, Factors) and (other, other.roundings) == (1, 0):
            return self
        if isinstance(self, Factors) and isinstance(other, Factors):
            return Factors(value, self.exact * other.exact, self.roundings + other.roundings + 1)
        is_stored = not isinstance(other, Traced) and 1 / MAX_SCALE <= other <= MAX_SCALE
        if is_stored and self.exact >= 0:  # The constant's own rounding is counted, but not known.
            return Summed(value, self.exact * Fraction(other), self.roundings + 2)
        return value


class Factors(Operand):
    def __sub__(self, offset):
        return count(float(self) - offset, self)


class End(Operand):
    """An end of an interval."""

    def __sub__(self, low):
        return Operand(float(self) - float(low), self.exact - low.exact, 1)


class Summed(Traced):
    def __add__(self, other):
        value = float(self) + float(other)
        if not isinstance(other, Summed):
            return value
        return Summed(value, self.exact + other.exact, max(self.roundings, other.roundings) + 1)

    def __radd__(self, other):
        return Summed(0) + self if other == 0 else other + float(self)


def count(value, *sources):
    """A whole number that is worked out exactly from other such numbers."""
    assert value == int(value)
    assert abs(value) < MAX_WHOLE
    assert all(source.roundings == 0 for source in sources)
    return Factors(value)


def fma(first, second, third):
    if isinstance(first, Factors):  # A pool.
        return count(float(first) * second + float(third), first, third)
    return first * second + third


def set_cell(memory, row, _, value):
    memory[int(row)] = value


# What the operations on packs do in one lane. Intervals are put in the memory beforehand.
ONE_LANE = {
    "load": lambda memory, row: memory[int(row)],
    "cell": lambda memory, row, _: memory[int(row)],
    "store": lambda memory, row, value: set_cell(memory, row, 0, value),
    "set_cell": set_cell,
    "everywhere": lambda value: value if isinstance(value, Traced) else Summed(value),
    "where": lambda flag, chosen, other: chosen if flag else other,
    "either": lambda flag, chosen, other: chosen if flag else other,
    "lanes_of": lambda flag: -int(flag),
    "lowest_bit": lambda mask: (mask & -mask).bit_length() - 1,
    "fma": fma,
    "execute": lambda *_: None,
}


def python_kernel(**replacements):
    """The kernel's functions, with their shipped bodies, as they were before Numba took them."""
    names = vars(decisions) | vars(propensities) | vars(firing) | vars(fine_clock)
    for name, value in names.items():
        if isinstance(function := getattr(value, "py_func", value), FunctionType):
            names[name] = FunctionType(function.__code__, names)
    names |= ONE_LANE | replacements
    return SimpleNamespace(**names)


def records(table):
    rows = table.tolist()
    return [SimpleNamespace(**dict(zip(table.dtype.names, row, strict=True))) for row in rows]


class Trace:
    """One state's sums. `intervals` gives the ends for each channel that has a formula."""

    def __init__(self, compiled, plan, state, intervals, lanes):
        tables = plan._asdict().items()
        self.plan = plan = plan._replace(
            **{name: records(x) for name, x in tables if np.ndim(x) and x.dtype.names}
        )
        self.memory = memory = defaultdict(lambda: Summed(0), {compiled.one: count(1)})
        memory.update(enumerate(map(count, state), start=COUNTS))
        for formula in plan.formulas:
            memory[formula.low], memory[formula.high] = map(End, intervals[formula.channel])
        self.kernel = python_kernel(is_picked=lambda before, after, *_: (before, after))
        self.kernel.fill_pools(plan.shares, plan.pools, plan.sums, memory)
        self.total, self.width, _ = self.kernel.update_rates(
            plan, memory, None, plan.every_group, lanes, ()
        )

    def search(self, threshold):
        """The plan's channel for a threshold, and the partial sums on each side of it."""
        if self.plan.is_small:
            place = int(self.kernel.scan(self.plan, self.memory, threshold, threshold)[0])
            return place, *(self.memory[self.plan.sums + row] for row in (place, place + 1))
        work = SimpleNamespace(memory=self.memory, places={})
        self.memory[LOW] = threshold
        self.kernel._find_bundles(self.plan, work, 1, threshold)
        sums = self.kernel._find_channel(self.plan, work, 0)
        return work.places[firing.PLACE], *sums
