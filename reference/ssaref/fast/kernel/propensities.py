"""Step 1 in binary64: the rates of every lane, and their running sums. [implements STEP-1]"""

from typing import Any

from ssaref.array_types import Floats
from ssaref.fast.kernel.fine_formulas import fine_rest, refine
from ssaref.fast.kernel.jit import compiled, inlined, inlined_early
from ssaref.fast.kernel.margins import MIN_RATE, RELATIVE_WIDTH
from ssaref.fast.kernel.memos import Memo, look_up
from ssaref.fast.kernel.pack_intervals import execute
from ssaref.fast.kernel.packs import (
    Pack,
    cell,
    everywhere,
    fma,
    lanes_of,
    load,
    lowest_bit,
    set_cell,
    store,
    where,
)
from ssaref.fast.kernel.plan import KernelPlan


@inlined_early
def _narrow(
    plan: KernelPlan, memory: Floats, memo: Memo, index: int, active: int, rests: Floats
) -> int:
    """Store a narrow interval for a formula, and return the lanes that lack one. [implements IN-3]

    The interval's top is 0 only for a true 0, and is otherwise too large to underflow when scaled.
    The row after it gets the true rate less the top, if the fine clock needs that.
    """
    formula = plan.formulas[index]
    low, high = load(memory, formula.low), load(memory, formula.high)
    narrow = (low >= 0.0) & (high - low <= fma(low, RELATIVE_WIDTH, MIN_RATE))
    top = where((high > 0.0) & (high < MIN_RATE), MIN_RATE, high)
    store(memory, formula.result, low)
    store(memory, formula.result + 1, top)
    wide, missed = active & ~lanes_of(narrow), 0
    if len(rests):
        rest, is_close = fine_rest(memory, rests, formula.low, formula.high)
        store(memory, formula.result + 2, rest)
        wide |= active & ~lanes_of(is_close)
    while wide:
        lane, reads = lowest_bit(wide), plan.reads[formula.reads : formula.reads_end]
        slot = look_up(memo, formula.channel, reads, memory, lane)
        for place in range(3):
            memory[formula.result + place, lane] = memo.values[slot, place] if slot >= 0 else 0.0
        missed |= (slot < 0) << lane
        wide &= wide - 1
    return missed


@inlined_early
def _update_group(
    plan: KernelPlan, memory: Floats, memo: Memo, group: int, active: int, rests: Floats
) -> tuple[Pack, Pack, int]:
    """As `update_rates`, for one group."""
    start, end = plan.groups[group], plan.groups[group + 1]
    total, width, suspects = everywhere(0.0), everywhere(0.0), 0
    if start.instructions < end.instructions:
        execute(plan.instructions, start.instructions, end.instructions, memory)
        if len(rests):
            refine(plan.instructions, start.instructions, end.instructions, memory, rests)
    for index in range(start.formulas, end.formulas):
        suspects |= _narrow(plan, memory, memo, index, active, rests)
        formula = plan.formulas[index]
        gap = load(memory, formula.result + 1) - load(memory, formula.result)
        width = fma(gap, formula.scale, width)
    if plan.is_small or active & active - 1:
        for index in range(start.products, end.products):
            product = plan.products[index]
            factor = load(memory, product.b) - product.offset
            store(memory, product.result, load(memory, product.a) * factor)
        for index in range(start.terms, end.terms):
            term = plan.terms[index]
            total = total + load(memory, term.a) * load(memory, term.b) * term.scale
            store(memory, term.sum, total)
    else:  # The same for a lone lane, which moves far less memory.
        lane, alone = lowest_bit(active), 0.0
        for index in range(start.products, end.products):
            product = plan.products[index]
            number = cell(memory, product.b, lane) - product.offset
            set_cell(memory, product.result, lane, cell(memory, product.a, lane) * number)
        for index in range(start.terms, end.terms):
            term = plan.terms[index]
            alone = alone + cell(memory, term.a, lane) * cell(memory, term.b, lane) * term.scale
            set_cell(memory, term.sum, lane, alone)
        total = everywhere(alone)

    for index in range(start.guards, end.guards):  # [implements IN-4]
        guard = plan.guards[index]
        at_bound = load(memory, guard.count) * guard.sign > guard.limit
        suspects |= lanes_of(at_bound & (load(memory, guard.a) * load(memory, guard.b) > 0.0))
    return total, width, suspects


@inlined
def update_rates(
    plan: KernelPlan, memory: Floats, memo: Memo, stale: int, active: int, rests: Floats
) -> tuple[Pack, Pack, int]:
    """Recompute the stale groups from scratch, so that rounding errors cannot build up.

    Return the total rate; the summed widths of the intervals, by which it may be too large; and the
    suspect lanes: those with a missing rate, or in which a channel may cross a bound.
    """
    group_count, suspects = len(plan.groups) - 1, 0
    while stale:
        group = lowest_bit(stale)
        total, width, lanes = _update_group(plan, memory, memo, group, active, rests)
        if plan.is_small:
            return total, width, lanes
        store(memory, plan.group_totals + group, total)
        store(memory, plan.widths + group, width)
        stale, suspects = stale & stale - 1, suspects | lanes

    total, width = everywhere(0.0), everywhere(0.0)
    for group in range(group_count):
        total = total + load(memory, plan.group_totals + group)
        store(memory, plan.group_sums + group + 1, total)
    for group in range(group_count if len(plan.formulas) else 0):
        width = width + load(memory, plan.widths + group)
    return total, width, suspects


@compiled
def fill_pools(shares: Any, first: int, end: int, memory: Floats) -> None:
    """Work out the pools, which are the rows from `first` to `end`, from the counts."""
    for row in range(first, end):
        store(memory, row, everywhere(0.0))
    for index in range(len(shares)):
        share = shares[index]
        pool = fma(load(memory, share.count), share.multiple, load(memory, share.pool))
        store(memory, share.pool, pool)
