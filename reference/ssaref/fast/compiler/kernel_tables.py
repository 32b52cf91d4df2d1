"""A job as tables with an entry for each channel. Time is in units of the horizon."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.analysis.structure import Factors, as_product, bound_guards, may_be_negative
from ssaref.array_types import Flags, Integers
from ssaref.collector import collector_paused
from ssaref.core.exact.rationals import MAX_BITS, Rational
from ssaref.core.model import Channel, State
from ssaref.core.model.expressions import Count, Expression, species_in
from ssaref.core.whole_rates import safe_product
from ssaref.fast.blocks import Job
from ssaref.fast.compiler.inputs import Inputs
from ssaref.fast.compiler.programs import Program, Scaled
from ssaref.fast.kernel import plan
from ssaref.fast.kernel.margins import MAX_SCALE, MAX_WHOLE
from ssaref.fast.kernel.plan import AT_INSTANT, COUNTS, EPISODE, INPUTS

LARGE_COUNT = 2**50  # A count past this is kept as an offset from a base.
LARGE_CHANGE = 2**44  # Python makes any jump that changes a count by more than this.
SMALL_MODEL = 96  # Channels.
MIN_CHUNK = 8
MAX_GROUPS = 63  # A set of groups is a bit mask.


class Pairs(NamedTuple):
    """Pairs of a channel and a species, in order of channel."""

    channels: Integers
    species: Integers

    @classmethod
    def of(cls, species: Sequence[Sequence[int]]) -> "Pairs":
        channels = np.repeat(np.arange(len(species)), list(map(len, species)))
        return cls(channels, np.fromiter(chain.from_iterable(species), np.int64, len(channels)))

    def among(self, kept: Flags) -> "Pairs":
        """Those of some channels, which are numbered again from 0."""
        is_kept = kept[self.channels]
        return Pairs((np.cumsum(kept) - 1)[self.channels[is_kept]], self.species[is_kept])


class CompiledJob:
    """All that does not depend on which channels can fire. `layouts` makes plans from it.

    Channels are numbered from 0. Those in one chunk share the results of their instructions, so a
    group is made of whole chunks. Counts are kept near `state`, by default the initial one.
    """

    @collector_paused()
    def __init__(self, job: Job, state: State | None = None) -> None:
        self.job, channels, horizon = job, job.model.channels, job.times[-1]
        state = job.model.initial if state is None else state
        # A count is its base plus the value in its row.
        self.bases = [count if abs(count) > LARGE_COUNT else 0 for count in state]
        self.initial = np.array(
            [x - base for x, base in zip(state, self.bases, strict=True)], float
        )
        self.grid = np.array([_share(time, horizon) for time in job.times])
        self.inputs = Inputs(job.model)
        self.program = program = Program(
            COUNTS, self.bases, len(self.inputs.formulas), len(self.inputs.triggers)
        )
        self.one = program.one.rows[0]  # The row that holds 1.
        self.degree = 2  # The most factors in a product. A pooled term has two.
        self.scales: list[Fraction] = []  # Each different constant, times the horizon.
        self.units: dict[int, Fraction] = {}  # A formula's rate is its unit times its interval.
        self.formula_reads: dict[int, list[int]] = {}  # The rows on which its value depends.
        self._scale_indices: dict[tuple[int, int], int | None] = {}
        self._formulas, self._products, self._guards = (list[Any]() for _ in range(3))
        self._read_rows: list[int] = []
        self._unusual = {  # The species with which even mass action needs care.
            index
            for index, each in enumerate(job.model.species)
            if each.low != 0 or each.high is not None or self.bases[index]
        }

        self.least = np.zeros(len(self.bases))  # No count's row can be below this.
        self.least[list(self._unusual)] = -math.inf

        self._add_interventions()
        size = max(MIN_CHUNK, math.ceil(len(channels) / MAX_GROUPS))
        self.chunk = SMALL_MODEL if len(channels) <= SMALL_MODEL else size
        self.chunk_instructions: list[int] = []  # Where each chunk's instructions start.
        entries = []
        for number, channel in enumerate(channels):
            if number % self.chunk == 0:
                program.forget_results()
                self.chunk_instructions.append(len(program.instructions))
            entries.append(self._simple_rate(channel) or self._any_rate(number, channel))
        first, second, scales, needs, reads = zip(*entries, strict=True) if entries else [()] * 5
        # A channel's rate is its scale times its two rows. The second is a count or 1.
        self.first, self.second, self.scale = (
            np.array(x, np.int64) for x in (first, second, scales)
        )
        self.needs = Pairs.of(needs)  # The rate is 0 if one of these counts is.
        self.reads = self.needs if reads == needs else Pairs.of(reads)
        self._is_on = np.array(list(map(bool, self.scales)), bool)[self.scale]

        self.instructions = np.array(program.instructions, plan.INSTRUCTION)
        self.formulas = np.array(self._formulas, plan.FORMULA)
        self.read_rows = np.array(self._read_rows, np.uint32)
        self.product_channels, self.products = _by_channel(self._products, plan.PRODUCT)
        self.guard_channels, self.guards = _by_channel(self._guards, plan.GUARD)
        self._add_changes([channel.change for channel in channels])

    def can_fire(self, present: Flags) -> Flags:
        """Which channels may have a positive rate, if only these species have a count."""
        kept: Flags = self._is_on.copy()
        kept[self.needs.channels[~present[self.needs.species]]] = False
        return kept

    def _add_interventions(self) -> None:
        """The triggers on the state, and the rows that a settlement reads and sets."""
        model, program = self.job.model, self.program
        truths = range(program.state_end - len(self.inputs.triggers), program.state_end)
        intervals = [program.compile(trigger).rows for trigger in self.inputs.triggers.values()]
        triggers = [(*rows, truth) for rows, truth in zip(intervals, truths, strict=True)]
        self.triggers = np.array(triggers, plan.TRIGGER)
        formulas = [formula for each in model.interventions for formula in each.formulas]
        read = sorted(set().union(*map(species_in, formulas)))
        targets = [x.target for each in model.interventions for x in each.assignments]
        self.targets = sorted({target.index for target in targets if isinstance(target, Count)})
        rows = [*range(AT_INSTANT, COUNTS), *range(COUNTS + len(self.bases), program.state_end)]
        rows += [COUNTS + index for index in self.targets]
        self.settlement_reads = np.array([AT_INSTANT, EPISODE, *(COUNTS + i for i in read)], "u4")
        self.settlement_rows = np.array([] if model.is_plain else rows, "u4")

    def _add_changes(self, changes: list[Any]) -> None:
        flat = list(chain.from_iterable(chain.from_iterable(changes)))
        channels = np.repeat(np.arange(len(changes)), list(map(len, changes)))
        self.changes = Pairs(channels, np.array(flat[::2], np.int64))
        # An amount that is too large for the kernel is 0 here.
        self.amounts = np.array([x if abs(x) <= LARGE_CHANGE else 0 for x in flat[1::2]], float)
        self.largest_change = int(np.abs(self.amounts).max(initial=1))

    def _simple_rate(self, channel: Channel) -> tuple[Any, ...] | None:
        """As `_any_rate`, but much quicker, for k × X or k × X × Y that is never ill-posed."""
        reactants, constant = channel.reactants, channel.constant
        if constant is not None and all(amount == 1 for _, amount in reactants):
            needs = [index for index, _ in reactants]
        elif product := safe_product(self.job.model, channel):
            constant, needs = product[0], [index for index in product[1:] if index >= 0]
        else:
            return None
        if self._unusual and self._unusual & {*needs, *dict(channel.change)}:
            return None
        if not 0 < len(needs) <= 2 or constant.numerator.bit_length() > MAX_BITS // 2:
            return None
        second, scale = COUNTS + needs[1] if needs[1:] else self.one, self._scale_index(constant)
        return None if scale is None else (COUNTS + needs[0], second, scale, needs, needs)

    def _any_rate(self, number: int, channel: Channel) -> tuple[Any, ...]:
        """A rate's two rows and scale, the species it needs, and those it or its guards read."""
        model, reads = self.job.model, species_in(channel.propensity)
        has_inputs, read_rows = number in self.inputs.rates, [COUNTS + i for i in sorted(reads)]
        scale, factors = (None, []) if has_inputs else self._safe_product(channel.propensity)
        if scale is None:
            formula = self.inputs.rates.get(number, channel.propensity)
            rows, scale = self._add_formula(number, formula, read_rows + [INPUTS] * has_inputs)
        else:
            rows = self._add_product(number, factors)
        for index, sign, limit in bound_guards(model, channel):  # [implements IN-4]
            if sign < 0 and model.species[index].low == 0 and (index, -limit - 1) in factors:
                continue  # The rate is 0 wherever the count is too low for the jump.
            limit = max(-2 * MAX_WHOLE, min(limit - sign * self.bases[index], 2 * MAX_WHOLE))
            self._guards.append((number, *rows, COUNTS + index, sign, limit))
            reads.add(index)
        return *rows, scale, sorted(dict(factors)), sorted(reads)

    def _scale_index(self, constant: Rational) -> int | None:
        """The place in `scales` of a constant, or None if the kernel cannot use it."""
        key = constant.as_integer_ratio()
        if key not in self._scale_indices:
            scale = constant * self.job.times[-1]
            fits = scale == 0 or in_scale_range(scale)
            self._scale_indices[key] = len(self.scales) if fits else None
            self.scales += [scale] * fits
        return self._scale_indices[key]

    def _safe_product(self, formula: Expression) -> tuple[int | None, Factors]:
        """The scale and the factors, if a rate is a product that can never be negative."""
        product = as_product(self.job.model, formula)
        if product is None or not self.program.size_bounds(formula):
            return None, []
        constant, factors = product
        for index, offset in factors:
            if may_be_negative(self.job.model, index) or self.bases[index]:
                return None, []
            if offset and (index, offset - 1) not in factors:  # X − 1 is safe only beside X.
                return None, []
        scale = self._scale_index(constant)
        return scale, [] if scale is None else factors

    def _add_product(self, number: int, factors: Factors) -> tuple[int, int]:
        self.degree = max(self.degree, len(factors))
        rows = [(COUNTS + index, offset) for index, offset in sorted(factors)]
        while len(rows) < 2 or rows[-1][1]:  # The last factor must have no offset.
            rows.append((self.one, 0))
        (first, _), *middle, (last, _) = rows
        for factor in middle:
            self._products.append((number, result := self.program.reserve(1), first, *factor))
            first = result
        return first, last

    def _add_formula(
        self, number: int, formula: Expression, reads: list[int]
    ) -> tuple[tuple[int, int], int | None]:
        value, horizon = self.program.compile(formula), self.job.times[-1]
        unit = abs(value.scale)
        if self._scale_index(unit) is None:
            unit = 1 / horizon
        self.units[number], self.formula_reads[number] = unit, reads
        rows = self.program.unscaled(Scaled(value.scale / unit, value.rows))
        result, start = self.program.reserve(3), len(self._read_rows)
        self._read_rows += reads
        span = start, len(self._read_rows)
        self._formulas.append((number, *rows, result, *span, float(unit * horizon)))
        return (result + 1, self.one), self._scale_index(unit)


def _by_channel(entries: list[Any], kind: np.dtype[Any]) -> tuple[Integers, NDArray[Any]]:
    """The channel that comes first in each entry, and a table of the rest."""
    channels = np.array([entry[0] for entry in entries], np.int64)
    return channels, np.array([entry[1:] for entry in entries], kind)


def _share(time: Fraction, horizon: Fraction) -> float:
    """Python rounds a ratio of integers correctly."""
    return time.numerator * horizon.denominator / (time.denominator * horizon.numerator)


def in_scale_range(scale: Fraction) -> bool:
    top, bottom = scale.as_integer_ratio()
    return bottom <= top * MAX_SCALE and top <= bottom * MAX_SCALE
