"""A job as the tables that the kernel reads. Time is in units of the horizon."""

import math
from collections import defaultdict
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.analysis.domains.sizes import fitting_sizes
from ssaref.core.model import Channel, Model
from ssaref.core.model.expressions import Apply, Count, Expression, species_in
from ssaref.fast.blocks import Job
from ssaref.fast.compiler.programs import Program, Value
from ssaref.fast.kernel.elementary import UNIT
from ssaref.fast.kernel.pack_intervals import INSTRUCTION
from ssaref.fast.kernel.packs import LANES

# The first rows of the sheet, which has a column for each lane. The counts come next.
TIME, CARRY, DRIFT, DUE, EVENTS, TOTAL, UNIFORM, PICKED, LOW, HIGH, COUNTS = range(11)

LARGE_COUNT = 2**50  # A species that starts past this is kept as an offset from its start.
MOST_TRAVEL = 2**52  # A run that could have moved a count further goes to the exact engine.
LARGEST_SCALE = 2**200
MAX_DEGREE = 8
MAX_SINGLE_GROUP = 6 * LANES
LEAST_GROUP = 8
MAX_GROUPS = 63  # A set of groups is the bits of an integer.
STEP_ROUNDINGS = 24  # What a step adds to the roundings in its total rate; see docs/ensemble.md.


def _record(whole: str, real: str = "") -> np.dtype[Any]:
    fields = [(name, "u4") for name in whole.split()] + [(name, "f8") for name in real.split()]
    return np.dtype(fields, align=True)


PRODUCT = _record("result a b", "less")  # Row `result` is row a × (row b − less).
RATE = _record("a b", "less scale")  # A channel's rate is scale × row a × (row b − less).
FORMULA = _record("channel low high result reads reads_end", "scale")
GUARD = _record("channel count", "sign limit")  # Out of bounds if sign × count > limit.
CHANGE = _record("count", "amount")
MOVE = _record("count", "channel amount")
GROUP = _record("instructions formulas products guards")  # Where each table's share starts.


class Plan(NamedTuple):
    """Channels are numbered from 0 here, and come in groups that are worked out together."""

    groups: NDArray[Any]  # With one more, where the tables end.
    instructions: NDArray[Any]
    formulas: NDArray[Any]
    reads: NDArray[np.uint32]  # The rows of the counts that each formula reads.
    products: NDArray[Any]
    rates: NDArray[Any]
    guards: NDArray[Any]
    changes: NDArray[Any]  # By channel...
    change_starts: NDArray[np.uint32]
    moves: NDArray[Any]  # ...and the same by species.
    touches: NDArray[np.int64]  # The groups that each channel's event puts out of date.
    initial: NDArray[np.float64]
    grid: NDArray[np.float64]
    group_size: int
    every_group: int
    sums: int  # The first row of: the running sums of the rates within each group,
    marks: int  # the total before each group and after the last,
    spreads: int  # and the summed widths of each group's intervals.
    error: float  # The relative error of a time or a partial sum, apart from those widths.
    event_limit: float
    limit_is_budget: bool
    seed: np.uint64


class Layout(NamedTuple):
    """A plan, and what else it takes to use one."""

    plan: Plan
    rows: list[float]
    bases: list[int]  # A count is its base plus its row.
    units: dict[int, Fraction]  # A formula's rate is its channel's unit times its interval.


def lay_out(job: Job) -> Layout:
    model, horizon = job.model, Fraction(job.times[-1])
    tables = _Tables(model, horizon)
    group_size = _group_size(len(model.channels))
    group_count = max(1, math.ceil(len(model.channels) / group_size))
    for number in range(group_count * group_size):
        if number % group_size == 0:
            tables.mark_group()
        tables.add_channel(number)
    tables.mark_group()

    program, channels = tables.program, model.channels
    changes = [
        (COUNTS + index, number, max(-MOST_TRAVEL, min(amount, MOST_TRAVEL)))
        for number, channel in enumerate(channels)
        for index, amount in channel.change
    ]
    largest = max((abs(amount) for channel in channels for _, amount in channel.change), default=1)
    limit = min(MOST_TRAVEL // largest, math.inf if job.budget is None else job.budget)
    roundings = tables.degree + 1 + group_size + group_count + STEP_ROUNDINGS
    plan = Plan(
        groups=np.array(tables.groups, GROUP),
        instructions=np.array(program.instructions, INSTRUCTION),
        formulas=np.array(tables.formulas, FORMULA),
        reads=np.array(tables.reads, np.uint32),
        products=np.array(tables.products, PRODUCT),
        rates=np.array(tables.rates, RATE),
        guards=np.array(tables.guards, GUARD),
        changes=np.array([(row, amount) for row, _, amount in changes], CHANGE),
        change_starts=np.cumsum([0, *(len(each.change) for each in channels)], dtype=np.uint32),
        moves=np.array(sorted(changes), MOVE),
        touches=np.array([tables.touched(channel) for channel in channels], np.int64),
        initial=np.array(
            [x - base for x, base in zip(model.initial, program.bases, strict=True)], float
        ),
        grid=np.array([_share(time, horizon) for time in job.times]),
        group_size=group_size,
        every_group=2**group_count - 1,
        sums=program.reserve(group_count * group_size),
        marks=program.reserve(group_count + 1),
        spreads=program.reserve(group_count),
        error=roundings * UNIT * 1.01,
        event_limit=float(limit),
        limit_is_budget=limit == job.budget,
        seed=np.uint64(job.seed),
    )
    return Layout(plan, program.rows, list(program.bases), tables.units)


def _group_size(channels: int) -> int:
    """A small model is one group. In a large one, an event puts only some groups out of date."""
    if channels <= MAX_SINGLE_GROUP:
        return max(channels, 1)
    return max(LEAST_GROUP, math.ceil(channels / MAX_GROUPS))


def _share(time: Fraction, horizon: Fraction) -> float:
    """Python rounds a ratio of integers correctly."""
    return time.numerator * horizon.denominator / (time.denominator * horizon.numerator)


class _Tables:
    """The tables for rates, built channel by channel."""

    def __init__(self, model: Model, horizon: Fraction) -> None:
        self.model, self.horizon = model, horizon
        bases = [count if abs(count) > LARGE_COUNT else 0 for count in model.initial]
        self.program = Program(COUNTS, bases)
        self.count_bits = [(abs(base) + 2**53).bit_length() for base in bases]
        self.groups: list[tuple[int, ...]] = []
        self.formulas: list[tuple[float, ...]] = []
        self.products: list[tuple[float, ...]] = []
        self.rates: list[tuple[float, ...]] = []
        self.guards: list[tuple[float, ...]] = []
        self.reads: list[int] = []
        self.units: dict[int, Fraction] = {}
        self.readers: dict[int, int] = defaultdict(int)  # The groups that depend on each species.
        self.degree = 1

    def mark_group(self) -> None:
        tables = self.program.instructions, self.formulas, self.products, self.guards
        self.groups.append(tuple(len(table) for table in tables))
        self.program.forget_results()

    def touched(self, channel: Channel) -> int:
        groups = 0
        for index, _ in channel.change:
            groups |= self.readers[index]
        return groups

    def add_channel(self, number: int) -> None:
        if number >= len(self.model.channels):  # This only fills the last group.
            self._add_product(Fraction(0), [])
            return
        formula = self.model.channels[number].propensity
        sizes = fitting_sizes(formula, self.count_bits)
        product = self._as_product(formula) if sizes else None
        reads = sorted(species_in(formula))
        if product:
            self._add_product(*product)
        else:
            value = self.program.value(formula, sizes) if sizes else self.program.undefined()
            self._add_formula(number, value, reads)
        if product and product[0] == 0:  # A channel that is switched off can cross no bound.
            return
        for index in reads + self._add_guards(number, product[1] if product else []):
            self.readers[index] |= 1 << len(self.groups) - 1

    def _as_product(self, formula: Expression) -> tuple[Fraction, list[tuple[int, int]]] | None:
        """The scale and the factors, if a rate is a product that can never be negative."""
        if (product := _factors(formula)) is None:
            return None
        scale, factors = product[0] * self.horizon, product[1]
        for index, less in factors:
            low = self.model.species[index].low
            if low is None or low < 0 or self.program.bases[index]:
                return None
            if less and (index, less - 1) not in factors:  # X − 1 is safe only beside X.
                return None
        return (scale, factors) if scale == 0 or _in_range(scale) else None

    def _add_product(self, scale: Fraction, factors: list[tuple[int, int]]) -> None:
        self.degree = max(self.degree, len(factors))
        rows = [(COUNTS + index, less) for index, less in sorted(factors)]
        (first, _), *middle, last = rows + [(self.program.one.rows[0], 0)] * (2 - len(rows))
        for factor in middle:
            self.products.append((result := self.program.reserve(1), first, *factor))
            first = result
        self.rates.append((first, *last, float(scale)))

    def _add_formula(self, number: int, value: Value, reads: list[int]) -> None:
        scale = abs(value.scale) * self.horizon
        if not _in_range(scale):
            scale = Fraction(1)
        self.units[number] = unit = scale / self.horizon
        rows = self.program.unscaled(Value(value.scale / unit, value.rows))
        result, start = self.program.reserve(2), len(self.reads)
        self.reads += [COUNTS + index for index in reads]
        self.formulas.append((number, *rows, result, start, len(self.reads), float(scale)))
        self.rates.append((result + 1, self.program.one.rows[0], 0, float(scale)))

    def _add_guards(self, number: int, factors: list[tuple[int, int]]) -> list[int]:
        """Watch each bound that the channel might cross. Return the species watched.
        [implements IN-4]"""
        watched = []
        for index, amount in self.model.channels[number].change:
            species, sign = self.model.species[index], 1 if amount > 0 else -1
            bound = species.high if amount > 0 else species.low
            if bound is None or (bound == 0 and (index, -amount - 1) in factors):
                continue
            limit = sign * (bound - amount - self.program.bases[index])
            self.guards.append((number, COUNTS + index, sign, max(-(2**53), min(limit, 2**53))))
            watched.append(index)
        return watched


def _in_range(scale: Fraction) -> bool:
    return scale * LARGEST_SCALE >= 1 and scale <= LARGEST_SCALE


def _factors(formula: Expression) -> tuple[Fraction, list[tuple[int, int]]] | None:
    """A constant and factors (species, less), if their product is a formula of modest degree."""
    parts: list[Expression]
    match formula:
        case int() | Fraction():
            return Fraction(formula), []
        case Count(index):
            return Fraction(1), [(index, 0)]
        case Apply("subtract", (Count(index), int() as less)) if less >= 0:
            return Fraction(1), [(index, less)]
        case Apply("choose", (Count(index), int() as amount)) if amount <= MAX_DEGREE:
            return Fraction(1, math.factorial(amount)), [(index, less) for less in range(amount)]
        case Apply("multiply", operands):
            parts = list(operands)
        case Apply("divide", (top, int() | Fraction() as bottom)) if bottom:
            parts = [top, 1 / Fraction(bottom)]
        case Apply("power", (base, int() as degree)) if 0 < degree <= MAX_DEGREE:
            parts = [base] * degree
        case _:
            return None
    constant = Fraction(1)
    factors: list[tuple[int, int]] = []
    for part in parts:
        if (product := _factors(part)) is None or len(factors) + len(product[1]) > MAX_DEGREE:
            return None
        constant, factors = constant * product[0], factors + product[1]
    return constant, factors
