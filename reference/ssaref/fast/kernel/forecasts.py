"""Forecasts: guessing a run's picks from those that it made before. No result depends on them.

In a model with few states, each event changes the next pick, so speculation would need a round of
guessing for almost every step. But such a model repeats itself. So each state is hashed to a slot
in a table, and the slot has an entry for each value of U's leading bits. An entry holds the
channel that was last picked there, and the slot of the state that followed.
"""

import math
from typing import Any

import numpy as np

from ssaref.array_types import Floats
from ssaref.fast.kernel.elementary import TWO_52_BITS
from ssaref.fast.kernel.jit import inlined
from ssaref.fast.kernel.lanes import Workspace
from ssaref.fast.kernel.packs import (
    LANES,
    Pack,
    as_floats,
    as_words,
    cell,
    everywhere,
    fma,
    load,
    set_cell,
    store,
)
from ssaref.fast.kernel.plan import KernelPlan
from ssaref.fast.kernel.streams import U_WORDS, WORD_ROWS

SLOT_BITS, DRAW_BITS = 19, 8
SLOT_MASK, DRAW_MASK = 2**SLOT_BITS - 1, 2**DRAW_BITS - 1
TABLE_SIZE = 2**SLOT_BITS + 2**DRAW_BITS
# These rows of the workspace's words follow those of the draws.
ENTRIES, SLOTS, PLACES, FORECAST_ROWS = range(WORD_ROWS, WORD_ROWS + 4)
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


@inlined
def _slots(plan: KernelPlan, memory: Floats) -> Pack:
    """The fractional part of a sum of the counts, whose irrational weights spread the states."""
    total = everywhere(0.0)
    for index in range(len(plan.digits)):
        total = fma(total, math.pi / 3, load(memory, plan.digits[index].count))
    return as_words(fma(total, GOLDEN_RATIO, 2.0 ** (52 - SLOT_BITS))) & SLOT_MASK


@inlined
def forecast(work: Workspace, slot: Any) -> Any:
    """Look up the steps whose words are ready, from a state's slot. Return the slot after them."""
    for step in range(LANES):
        entry = work.forecasts[
            slot + (cell(work.words, U_WORDS, step) >> np.uint64(64 - DRAW_BITS))
        ]
        set_cell(work.words, ENTRIES, step, entry)
        slot = entry & np.uint64(SLOT_MASK)
    return slot


@inlined
def forecast_channels(work: Workspace) -> Pack:
    """The channels that `forecast` last found."""
    return as_floats(load(work.words, ENTRIES) >> SLOT_BITS | TWO_52_BITS) - 2.0**52


@inlined
def learn(plan: KernelPlan, work: Workspace, lane: int, channels: Pack, u: Pack) -> tuple[int, Any]:
    """Enter the steps that a lane has just taken. Return how many were there, and its slot now."""
    words, slots = work.words, _slots(plan, work.scratch)
    store(words, SLOTS, _slots(plan, work.memory))
    latest = following = cell(words, SLOTS, lane)
    store(words, SLOTS, slots)
    store(words, PLACES, slots + (as_words(u + 1.0) >> 52 - DRAW_BITS & DRAW_MASK))
    store(words, ENTRIES, as_words(channels + 2.0**52) << SLOT_BITS)
    known = 0
    for step in range(LANES - 1, -1, -1):
        place, entry = cell(words, PLACES, step), np.uint32(cell(words, ENTRIES, step) | following)
        known += work.forecasts[place] == entry
        work.forecasts[place], following = entry, cell(words, SLOTS, step)
    return known, latest
