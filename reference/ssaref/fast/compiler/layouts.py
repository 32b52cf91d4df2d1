"""Arranging the channels that can fire into bundles and groups, as a plan for the kernel."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Flags, Floats, Integers
from ssaref.fast.compiler.kernel_tables import SMALL_MODEL, CompiledJob, Pairs
from ssaref.fast.compiler.pools import Pools, Units
from ssaref.fast.compiler.shapes import Shape, best_shape, small_shape
from ssaref.fast.kernel import plan
from ssaref.fast.kernel.margins import MAX_WHOLE, relative_error
from ssaref.fast.kernel.packs import LANES
from ssaref.fast.kernel.plan import COUNTS, PAUSE, KernelPlan


class Layout(NamedTuple):
    """A plan, and what Python needs in order to use it."""

    plan: KernelPlan
    channels: Integers  # The model's number, from 0, for each of the plan's channels.
    firings: Integers  # For the kernel to count in.
    rows: int
    max_count: int  # While no count is past this, every pool is exact.
    step_cost: float


def lay_out(
    compiled: CompiledJob, awake: Flags, firings: Floats, lanes: int, units: Units
) -> Layout:
    """A plan that pauses before any species that is not awake gets a count.

    It is made to be quick for so many lanes, if the model's channels go on firing as they have.
    """
    kept = compiled.can_fire(awake)
    channels = np.flatnonzero(kept)
    changes, reads = compiled.changes.among(kept), compiled.reads.among(kept)
    amounts = compiled.amounts[kept[compiled.changes.channels]]
    pausing = np.zeros(len(channels), bool)
    pausing[changes.channels[(amounts == 0) | ~awake[changes.species]]] = True
    if is_small := len(channels) <= SMALL_MODEL and not pausing.any():
        shape = small_shape(compiled, channels, units)
    else:
        # A channel that has not fired yet may do so, above all while few have.
        weights = firings[channels] + (100 + firings.sum() / 256) / len(channels)
        weights /= weights.sum()
        shape = best_shape(compiled, channels, changes, reads, weights, lanes, units)

    # The rows after the program's hold the pools, and then each group's 0 and its running sums.
    groups, first_pool = len(shape.chunks), len(compiled.program.rows)
    group = np.repeat(np.arange(groups), np.diff(shape.group_starts))
    terms = shape.pooling.terms(shape.bundle, pools := Pools(first_pool))
    sums, shares = first_pool + len(pools), pools.shares()
    sum_after = sums + shape.bundle + group + 1  # The first row that takes in each channel.
    group_sums = int(sum_after.max(initial=sums)) + 1
    sum_ends = np.searchsorted(sum_after, np.arange(sums, group_sums), "right")
    group_terms = np.searchsorted(group[terms.channel], np.arange(groups + 1))
    group_rows = np.r_[sums, sum_after[shape.group_starts[1:-1]] - 1, group_sums]

    stale = np.zeros(len(awake), np.int64)  # For each species, the groups that read it.
    np.bitwise_or.at(stale, reads.species, 1 << group[reads.channels])
    share_starts = np.searchsorted(shares["count"], COUNTS + np.arange(len(awake) + 1))
    changed, pauses = changes.species, pausing[changes.channels]
    effects = np.where(pauses, 0, amounts), np.where(pauses, PAUSE, stale[changed])

    # A term is added to the rest of its group. A search adds groups, and channels of one bundle.
    additions = int(np.diff(group_terms).max())
    additions += 0 if is_small else groups + 1 + int(np.diff(sum_ends).max())
    moved = changes.among(np.full(len(channels), is_small))  # Only a small plan has moves.
    moves = _small_tables(compiled, moved, amounts[: len(moved.channels)], len(channels), sums)
    budget, scales = compiled.job.budget, units.values[compiled.scale[channels], 0]
    term_scales, term_rests = units.values[terms.scale].T.copy()
    spans = share_starts[changed], share_starts[changed + 1]
    kernel_plan = KernelPlan(
        groups=_table(plan.GROUP, *_group_starts(compiled, kept, shape), group_terms, group_rows),
        instructions=compiled.instructions,
        formulas=compiled.formulas,
        reads=compiled.read_rows,
        products=compiled.products[kept[compiled.product_channels]],
        guards=compiled.guards[kept[compiled.guard_channels]],
        terms=_table(plan.TERM, terms.hub, terms.factor, sum_after[terms.channel], term_scales),
        scale_rests=term_rests,
        sum_ends=sum_ends.astype(np.uint32),
        rates=_table(plan.RATE, compiled.first[channels], compiled.second[channels], scales),
        change_starts=np.searchsorted(changes.channels, np.arange(len(channels) + 1)).astype("u4"),
        changes=_table(plan.CHANGE, COUNTS + changed, *spans, *effects),
        shares=shares,
        **moves,
        triggers=compiled.triggers,
        settlement_reads=compiled.settlement_reads,
        settlement_rows=compiled.settlement_rows,
        initial=compiled.initial,
        grid=compiled.grid,
        is_small=is_small,
        every_group=2**groups - 1,
        stride=2 ** int(np.diff(group_rows).max() - 2).bit_length() // 2,
        state_end=compiled.program.state_end,
        pools=first_pool,
        sums=sums,
        group_sums=group_sums,
        group_totals=group_sums + groups + 1,
        widths=group_sums + 2 * groups + 1,
        guesses=group_sums + 3 * groups + 1,
        error=relative_error(compiled.degree + 1 + additions),
        budget=math.inf if budget is None else float(min(budget, MAX_WHOLE)),
        seed=np.uint64(compiled.job.seed),
    )
    rows, tally = kernel_plan.guesses + 2 * len(kernel_plan.words), np.zeros_like(channels)
    max_count = MAX_WHOLE // int(np.bincount(shares["pool"], shares["multiple"]).max(initial=1))
    return Layout(kernel_plan, channels, tally, rows, max_count, shape.step_cost)


def _group_starts(compiled: CompiledJob, kept: Flags, shape: Shape) -> list[Any]:
    """Where each group starts among the instructions, formulas, products and guards."""
    firsts = np.r_[shape.chunks * compiled.chunk, len(kept)]
    instructions = [*compiled.chunk_instructions, len(compiled.instructions)]
    owners = compiled.formulas["channel"], compiled.product_channels, compiled.guard_channels
    others = [np.searchsorted(channels[kept[channels]], firsts) for channels in owners]
    return [[instructions[chunk] for chunk in (*shape.chunks, -1)], *others]


def _small_tables(
    compiled: CompiledJob, changes: Pairs, amounts: Floats, channels: int, sums: int
) -> dict[str, Any]:
    """The moves, words, switches and digits. A digit holds LANES − 1 changes, either way."""
    bits = ((LANES - 1) * int(np.abs(amounts).max(initial=1))).bit_length() + 1
    width, order = 52 // bits, np.argsort(changes.species, kind="stable")
    species, digit = np.unique(changes.species, return_inverse=True)
    values = np.zeros((-(-len(species) // width) + 1, channels or 1))  # By word and channel.
    np.add.at(values, (digit // width, changes.channels), amounts * 2.0 ** (digit % width * bits))
    word, channel = np.nonzero(np.diff(values))
    words = np.arange(len(values))
    starts = np.searchsorted(word, words), np.minimum(words * width, len(species))
    moves = COUNTS + changes.species, changes.channels, amounts
    shifts = np.arange(len(species)) % width * bits
    return {
        "moves": _table(plan.MOVE, *moves)[order],
        "words": _table(plan.WORD, *starts, values[:, 0]),
        "switches": _table(plan.SWITCH, sums + 1 + channel, values[word, channel + 1]),
        "digits": _table(plan.DIGIT, COUNTS + species, shifts, compiled.least[species]),
        "digit_bits": bits,
        "digit_bias": 2.0**52 + sum(2 ** (bits * place + bits - 1) for place in range(width)),
    }


def _table(kind: np.dtype[Any], *columns: Any) -> NDArray[Any]:
    table = np.empty(len(columns[0]), kind)
    for name, column in zip(kind.names or (), columns, strict=True):
        table[name] = column
    return table
