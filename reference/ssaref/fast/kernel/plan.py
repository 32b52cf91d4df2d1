"""How a model reaches the kernel: the layout of its tables, and of the kernel's memory."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Floats

# The kernel's memory is an array with a column for each lane. These are its first rows, and the
# counts follow from row COUNTS on. DUE is the next grid time or instant, or any earlier time.
TIME, CARRY, BIAS, DUE, EVENTS = range(5)
# These hold the step that is being taken, where one lane is handled at a time.
TOTAL, NEXT_TIME, NEXT_BIAS, DRAW_V, DRAW_U, LOW, HIGH, BEFORE = range(5, 13)
LOG_V = DRAW_V  # Speculation keeps ln V in this row of its scratch.
# These describe the episode. STOP is its next instant, which has STOP_POINT grid times before it.
# VALUES and INPUTS number its parameters and its inputs. Those, and the truths, follow the counts.
AT_INSTANT, EPISODE, STOP, STOP_REST, STOP_POINT, VALUES, INPUTS, COUNTS = range(13, 21)

PAUSE = -1  # In place of a set of groups: Python must make this jump.


def _record(whole: str, real: str = "", mask: str = "") -> np.dtype[Any]:
    kinds = (whole, "u4"), (real, "f8"), (mask, "i8")
    return np.dtype([(name, kind) for names, kind in kinds for name in names.split()], align=True)


# An instruction's operands are rows of memory. Its result goes to `result` and the row after it.
# `is_whole` marks a sum, difference or product of whole numbers.
INSTRUCTION = _record("operation result a_low a_high b_low b_high is_whole")
PRODUCT = _record("result a b", "offset")  # Row `result` is row a × (row b − offset).
FORMULA = _record("channel low high result reads reads_end", "scale")
TRIGGER = _record("low high truth")  # The rows of its interval, and of its truth when last read.
RATE = _record("a b", "scale")  # A channel's rate is scale × row a × row b.
# The same for one or more channels of a bundle. The running sum of the terms goes to row `sum`.
TERM = _record("a b sum", "scale")
# A channel with a positive rate crosses a bound if sign × count > limit.
GUARD = _record("a b count", "sign limit")
GROUP = _record("instructions formulas products guards terms sums")  # Its start in each table.
SHARE = _record("pool count", "multiple")  # A pool is the sum of multiple × count over its shares.
# What a channel adds to a count, that count's shares, and the groups that it puts out of date.
CHANGE = _record("count shares shares_end", "amount", "stale")
MOVE = _record("row", "channel amount")  # What a channel adds to a row.
# Speculation packs the changes of several counts into the digits of one word.
WORD = _record(
    "switches digits", "first"
)  # Its start in each table, and its first channel's value.
SWITCH = _record("sum", "value")  # The word's value if the pick comes after this row of sums.
DIGIT = _record("count shift", "least")  # The least value that the count's row can have.


class KernelPlan(NamedTuple):
    """What the kernel reads. It has the channels that can fire, in order, numbered from 0.

    Consecutive channels form a bundle, whose total rate is a sum of terms. Consecutive bundles form
    a group, which is recomputed as a whole. Only a small plan has moves and words.
    """

    groups: NDArray[Any]  # In this table and in `words`, a last entry gives where the tables end.
    instructions: NDArray[Any]
    formulas: NDArray[Any]
    reads: NDArray[np.uint32]  # The rows of the counts that each formula reads.
    products: NDArray[Any]
    guards: NDArray[Any]
    terms: NDArray[Any]
    scale_rests: Floats  # What rounding took from each term's scale, for the fine clock.
    sum_ends: NDArray[np.uint32]  # For each row of `sums`, the first channel that it leaves out.
    rates: NDArray[Any]
    change_starts: NDArray[np.uint32]
    changes: NDArray[Any]
    shares: NDArray[Any]
    moves: NDArray[Any]  # Of the counts, in order of row.
    words: NDArray[Any]
    switches: NDArray[Any]
    digits: NDArray[Any]
    triggers: NDArray[Any]
    settlement_reads: NDArray[np.uint32]  # The rows that a settlement depends on,
    settlement_rows: NDArray[np.uint32]  # and those that it sets. A plain model has none.
    initial: Floats
    grid: Floats
    is_small: bool  # One group, a bundle for each channel, and no pauses.
    digit_bits: int
    digit_bias: float  # 2⁵², and half of each digit's range, which makes every digit positive.
    every_group: int
    stride: int  # The first step of a binary search among any group's bundles.
    state_end: int  # The rows from AT_INSTANT up to this one are all that a rate may read.
    pools: int  # The first row of the pools, which end at `sums`.
    sums: int  # The first row of the sums within each group: 0, and then one after each bundle.
    group_sums: int  # The first row of the totals before each group and after the last.
    group_totals: int  # The first row of each group's own total.
    widths: int  # The first row of the summed widths of each group's intervals.
    guesses: int  # The first row of the words, each followed by its running sum.
    error: float  # ε: the relative error of a time or a partial sum, apart from those widths.
    budget: float
    seed: np.uint64
