"""Memos: answers that the exact engine has given, in hash tables that the kernel can read."""

import math
import mmap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Floats, Integers
from ssaref.fast.kernel.jit import compiled
from ssaref.fast.kernel.packs import LANES

MEMO_CELLS = 2**19
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
WANTED, WANTED_LANE, FREE_SLOT, ENTRIES = range(4)


class Memo(NamedTuple):
    """A table that is at most half full. A key is a question's number and the counts it reads."""

    keys: Integers  # The number is stored from 1, so that a free slot starts with 0.
    values: Floats
    notes: Integers  # Indexed by WANTED (a question, or −1), WANTED_LANE, FREE_SLOT and ENTRIES.


def blank_table(shape: tuple[int, ...], kind: type[np.generic]) -> NDArray[Any]:
    """Zeros that cost nothing until they are used, unlike NumPy's. Few entries ever are."""
    pages = mmap.mmap(-1, math.prod(shape) * np.dtype(kind).itemsize or 1, access=mmap.ACCESS_COPY)
    return np.ndarray(shape, kind, pages)


def new_memo(questions: int, most_reads: int, answer_length: int) -> Memo:
    """One step's answers must all fit at once, or the step could never be taken."""
    cells = 1 + max(most_reads, answer_length)
    slots = 1 << max(4 * LANES * questions, MEMO_CELLS // cells if questions else 1).bit_length()
    keys = blank_table((slots, 1 + most_reads), np.int64)
    return Memo(keys, blank_table((slots, answer_length), np.float64), np.array([-1, 0, 0, 0]))


@compiled
def look_up(memo: Memo, question: int, reads: Any, memory: Floats, lane: int) -> int:
    """The slot of the answer for a lane. If there is none, note that it is wanted and return −1."""
    digest = np.uint64(question + 1) * HASH_MULTIPLIER
    for place in range(len(reads)):
        digest = (digest + np.uint64(np.int64(memory[reads[place], lane]))) * HASH_MULTIPLIER
    slot: Any = np.int64(digest >> np.uint64(33)) & (len(memo.keys) - 1)
    while memo.keys[slot, 0]:
        found = memo.keys[slot, 0] == question + 1
        for place in range(len(reads)):
            found &= memo.keys[slot, place + 1] == memory[reads[place], lane]
        if found:
            return int(slot)
        slot = (slot + 1) & (len(memo.keys) - 1)
    memo.notes[WANTED], memo.notes[WANTED_LANE], memo.notes[FREE_SLOT] = question, lane, slot
    return -1


def remember(memo: Memo, counts: Floats, answer: Sequence[float]) -> None:
    """Store the wanted answer, for the counts that it reads. A full memo is emptied instead."""
    question, _, slot, entries = memo.notes.tolist()
    if 2 * entries >= len(memo.keys):
        memo.keys[:], memo.notes[ENTRIES] = 0, 0
    else:
        memo.keys[slot, : 1 + len(counts)], memo.values[slot] = (question + 1, *counts), answer
        memo.notes[ENTRIES] += 1
