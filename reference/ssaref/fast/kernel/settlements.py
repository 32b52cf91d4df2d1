"""Interventions in the kernel. It notices when they are due, but knows none of their rules.

A *settlement* is all that the exact procedure does at one time: the episode that follows, and the
counts that it assigns. The kernel finds each in a memo. [implements INT-3, INT-6]
"""

import math
from typing import Any

from ssaref.array_types import Floats
from ssaref.fast.kernel.jit import compiled, inlined
from ssaref.fast.kernel.memos import Memo, look_up
from ssaref.fast.kernel.pack_intervals import execute
from ssaref.fast.kernel.packs import lanes_of, load, lowest_bit
from ssaref.fast.kernel.plan import AT_INSTANT, DUE, KernelPlan


@inlined
def unsettled_lanes(plan: KernelPlan, memory: Floats) -> int:
    """The lanes that are at an instant, or in which a trigger may have changed."""
    lanes: int = lanes_of(load(memory, AT_INSTANT) > 0.0)
    if plan.groups[0].instructions:  # The triggers' instructions come before any group's.
        execute(plan.instructions, 0, plan.groups[0].instructions, memory)
    for index in range(len(plan.triggers)):
        trigger = plan.triggers[index]
        low, high = load(memory, trigger.low), load(memory, trigger.high)
        was_true = load(memory, trigger.truth) > 0.0
        is_true, is_false = (low > 0.0) | (high < 0.0), (low == 0.0) & (high == 0.0)
        lanes |= lanes_of(~(was_true & is_true | ~was_true & is_false))
    return lanes


@compiled
def apply_settlement(rows: Any, memory: Floats, lane: int, settlement: Any) -> None:
    """Give each of the rows its new value. −∞ stands for a count that is not assigned."""
    for place in range(len(rows)):
        if settlement[place] != -math.inf:
            memory[rows[place], lane] = settlement[place]
    memory[DUE, lane] = 0.0  # The next step finds it afresh.


@inlined
def settle_lanes(plan: KernelPlan, memory: Floats, settlements: Memo, lanes: int) -> bool:
    """Return False if a settlement is missing."""
    while lanes:
        lane, lanes = lowest_bit(lanes), lanes & lanes - 1
        slot = look_up(settlements, 0, plan.settlement_reads, memory, lane)
        if slot < 0:
            return False
        apply_settlement(plan.settlement_rows, memory, lane, settlements.values[slot])
    return True
