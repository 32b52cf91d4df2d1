"""A job as the tables that the kernel reads. Time is in units of the horizon."""

import math
import operator
from collections import defaultdict
from fractions import Fraction
from typing import Any

import numpy as np

from ssaref.analysis.domains.doubles import HIGHER_ORDER, UNIT
from ssaref.analysis.structure import Factors, as_product, bound_guards, may_be_negative
from ssaref.core.model.expressions import Expression, species_in
from ssaref.fast.blocks import Job
from ssaref.fast.compiler.programs import Program, Scaled
from ssaref.fast.kernel import plan
from ssaref.fast.kernel.packs import LANES
from ssaref.fast.kernel.plan import COUNTS, KernelPlan

LARGE_COUNT = 2**50  # A species that starts past this is kept as an offset from its start.
MAX_TRAVEL = 2**52  # A run that could have moved a count further goes to the exact engine.
MAX_SCALE = 2**200
MAX_SINGLE_GROUP = 6 * LANES
MIN_GROUP = 8
MAX_GROUPS = 63  # A set of groups is a bit mask.
STEP_ROUNDINGS = 24  # What a step adds to the roundings in its total rate; see docs/ensemble.md.


class CompiledJob:
    """The kernel's plan for a job, and what Python needs in order to set up and read its memory."""

    def __init__(self, job: Job) -> None:
        self.job, channels, horizon = job, job.model.channels, job.times[-1]
        # A count is its base plus the value in its row.
        self.bases = [count if abs(count) > LARGE_COUNT else 0 for count in job.model.initial]
        self.units: dict[int, Fraction] = {}  # A formula's rate is its unit times its interval.
        self.program = program = Program(COUNTS, self.bases)
        self._formulas, self._products, self._rates, self._guards = (list[Any]() for _ in range(4))
        self._reads: list[int] = []
        self._degree = 1

        size = _group_size(len(channels))
        group_count, groups = max(1, math.ceil(len(channels) / size)), [[0, 0, 0, 0]]
        readers = defaultdict(set)  # For each species, the bits of the groups that depend on it.
        for group in range(group_count):
            program.forget_results()
            for number in range(group * size, (group + 1) * size):
                for index in self._add_channel(number):
                    readers[index].add(1 << group)
            tables = program.instructions, self._formulas, self._products, self._guards
            groups.append([len(table) for table in tables])

        changes = [
            (COUNTS + index, number, max(-MAX_TRAVEL, min(amount, MAX_TRAVEL)))
            for number, channel in enumerate(channels)
            for index, amount in channel.change
        ]
        largest = max((abs(amount) for each in channels for _, amount in each.change), default=1)
        limit = min(MAX_TRAVEL // largest, math.inf if job.budget is None else job.budget)
        dependents = [set().union(*(readers[i] for i, _ in each.change)) for each in channels]
        self.plan = KernelPlan(
            groups=np.array(list(map(tuple, groups)), plan.GROUP),
            instructions=np.array(program.instructions, plan.INSTRUCTION),
            formulas=np.array(self._formulas, plan.FORMULA),
            reads=np.array(self._reads, np.uint32),
            products=np.array(self._products, plan.PRODUCT),
            rates=np.array(self._rates, plan.RATE),
            guards=np.array(self._guards, plan.GUARD),
            changes=np.array(changes, plan.CHANGE),
            change_starts=np.cumsum([0, *(len(each.change) for each in channels)], dtype=np.uint32),
            changes_by_species=np.array(sorted(changes), plan.CHANGE),
            dependents=np.array([sum(bits) for bits in dependents], np.int64),
            initial=np.array(list(map(operator.sub, job.model.initial, self.bases)), float),
            grid=np.array([_share(time, horizon) for time in job.times]),
            group_size=size,
            every_group=2**group_count - 1,
            sums=program.reserve(group_count * size),
            group_sums=program.reserve(group_count + 1),
            widths=program.reserve(group_count),
            error=(self._degree + 1 + size + group_count + STEP_ROUNDINGS) * UNIT * HIGHER_ORDER,
            event_limit=float(limit),
            limit_is_budget=limit == job.budget,
            seed=np.uint64(job.seed),
        )

    def _add_channel(self, number: int) -> set[int]:
        """Add a channel's rate and guards. Return the species they read. [implements IN-4]"""
        model = self.job.model
        if number >= len(model.channels):  # This only pads the last group.
            self._add_product(Fraction(0), [])
            return set()
        channel, factors = model.channels[number], Factors()
        reads = species_in(channel.propensity)
        if product := self._safe_product(channel.propensity):
            self._add_product(*product)
            scale, factors = product
            if scale == 0:  # A channel that is switched off can cross no bound.
                return set()
        else:
            self._add_formula(number, channel.propensity, sorted(reads))
        for index, sign, limit in bound_guards(model, channel):
            if sign < 0 and model.species[index].low == 0 and (index, -limit - 1) in factors:
                continue  # The rate is 0 wherever the count is too low for the jump.
            limit -= sign * self.bases[index]
            self._guards.append((number, COUNTS + index, sign, max(-(2**53), min(limit, 2**53))))
            reads.add(index)
        return reads

    def _safe_product(self, formula: Expression) -> tuple[Fraction, Factors] | None:
        """The scale and the factors, if a rate is a product that can never be negative."""
        product = as_product(self.job.model, formula)
        if product is None or not self.program.size_bounds(formula):
            return None
        scale, factors = product[0] * self.job.times[-1], product[1]
        for index, offset in factors:
            if may_be_negative(self.job.model, index) or self.bases[index]:
                return None
            if offset and (index, offset - 1) not in factors:  # X − 1 is safe only beside X.
                return None
        return (scale, factors) if scale == 0 or _in_range(scale) else None

    def _add_product(self, scale: Fraction, factors: Factors) -> None:
        self._degree = max(self._degree, len(factors))
        rows = [(COUNTS + index, offset) for index, offset in sorted(factors)]
        (first, _), *middle, last = rows + [(self.program.one.rows[0], 0)] * (2 - len(rows))
        for factor in middle:
            self._products.append((result := self.program.reserve(1), first, *factor))
            first = result
        self._rates.append((first, *last, float(scale)))

    def _add_formula(self, number: int, formula: Expression, reads: list[int]) -> None:
        value, horizon = self.program.compile(formula), self.job.times[-1]
        scale = abs(value.scale) * horizon
        if not _in_range(scale):
            scale = Fraction(1)
        self.units[number] = unit = scale / horizon
        rows = self.program.unscaled(Scaled(value.scale / unit, value.rows))
        result, start = self.program.reserve(2), len(self._reads)
        self._reads += [COUNTS + index for index in reads]
        self._formulas.append((number, *rows, result, start, len(self._reads), float(scale)))
        self._rates.append((result + 1, self.program.one.rows[0], 0, float(scale)))


def _group_size(channels: int) -> int:
    """A small model is one group. In a large one, an event puts only some groups out of date."""
    if channels <= MAX_SINGLE_GROUP:
        return max(channels, 1)
    return max(MIN_GROUP, math.ceil(channels / MAX_GROUPS))


def _share(time: Fraction, horizon: Fraction) -> float:
    """Python rounds a ratio of integers correctly."""
    return time.numerator * horizon.denominator / (time.denominator * horizon.numerator)


def _in_range(scale: Fraction) -> bool:
    top, bottom = scale.as_integer_ratio()
    return bottom <= top * MAX_SCALE and top <= bottom * MAX_SCALE
