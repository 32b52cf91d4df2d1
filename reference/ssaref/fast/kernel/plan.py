"""How a model reaches the kernel: the layout of its tables, and of the kernel's memory."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Floats, Integers

# The kernel's memory is an array with a column for each lane. These are its first rows, and the
# counts follow from row COUNTS on. DUE is the next grid time.
TIME, CARRY, BIAS, DUE, EVENTS, TOTAL, UNIFORM, PICKED, LOW, HIGH, COUNTS = range(11)


def _record(whole: str, real: str = "") -> np.dtype[Any]:
    fields = [(name, "u4") for name in whole.split()] + [(name, "f8") for name in real.split()]
    return np.dtype(fields, align=True)


# An instruction's operands are rows of memory. Its result goes to `result` and the row after it.
INSTRUCTION = _record("operation result a_low a_high b_low b_high")
PRODUCT = _record("result a b", "offset")  # Row `result` is row a × (row b − offset).
RATE = _record("a b", "offset scale")  # A channel's rate is scale × row a × (row b − offset).
FORMULA = _record("channel low high result reads reads_end", "scale")
GUARD = _record("channel count", "sign limit")  # Out of bounds if sign × count > limit.
CHANGE = _record("count", "channel amount")
GROUP = _record("instructions formulas products guards")  # Where it starts in each table.


class KernelPlan(NamedTuple):
    """What the kernel reads. Channels are numbered from 0, and are updated a group at a time."""

    groups: NDArray[Any]  # A last entry gives where the tables end.
    instructions: NDArray[Any]
    formulas: NDArray[Any]
    reads: NDArray[np.uint32]  # The rows of the counts that each formula reads.
    products: NDArray[Any]
    rates: NDArray[Any]
    guards: NDArray[Any]
    changes: NDArray[Any]  # In order of channel.
    change_starts: NDArray[np.uint32]
    changes_by_species: NDArray[Any]
    dependents: Integers  # The groups that each channel's event puts out of date.
    initial: Floats
    grid: Floats
    group_size: int
    every_group: int
    sums: int  # The first row of the running sums of the rates within each group.
    group_sums: int  # The first row of the totals before each group and after the last.
    widths: int  # The first row of the summed widths of each group's intervals.
    error: float  # The relative error of a time or a partial sum, apart from those widths.
    event_limit: float
    limit_is_budget: bool
    seed: np.uint64
