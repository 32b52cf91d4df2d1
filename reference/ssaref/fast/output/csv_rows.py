"""A block as rows of CSV.

The digits are written by our own compiled code. pyarrow's CSV writer gives the same bytes, but it
takes 3.6 to 7 times the CPU time, nearly as much as simulating short runs, and 75 MB more memory.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Integers
from ssaref.core.exact.rationals import exact_text, rounded_text
from ssaref.fast.blocks import STATUSES, Job, RunBlock
from ssaref.fast.kernel.jit import cached, inlined

Bytes = NDArray[np.uint8]
Texts = tuple[Bytes, NDArray[np.uint64]]  # Some texts joined together, and where each starts.

COMMA, MINUS, ZERO = b",-0"
_ONE, _TEN = np.uint64(1), np.uint64(10)


class CsvRows:
    """Turns blocks into text. Counts that a run did not reach are left empty. [implements ENS-4]"""

    def __init__(self, job: Job) -> None:
        self.times = [f",{rounded_text(time)}" for time in job.times]
        self.endings = [f",{name}\n" if job.budget is not None else "\n" for name in STATUSES]
        self.packed = _joined(self.times), _joined(self.endings)
        self.longest = max(map(len, self.times)) + max(map(len, self.endings))

    def __call__(self, block: RunBlock) -> bytes | Bytes:
        runs, points, species = block.counts.shape
        if block.counts.dtype == object:
            return "".join(self._long_rows(block, index) for index in range(runs)).encode()
        counts, texts, labels = _split(block.counts)
        widest = max(map(len, [str(counts.min(initial=0)), str(counts.max(initial=0)), *texts]))
        row = len(str(block.first_run + runs)) + self.longest + species * (1 + widest)
        text = np.empty(runs * points * row, np.uint8)
        arrays = counts, labels, block.known, block.status
        return text[: _write_rows(text, block.first_run, *arrays, *self.packed, _joined(texts))]

    def _long_rows(self, block: RunBlock, index: int) -> str:
        """One run whose counts may pass 64 bits."""
        run, ending = block.first_run + index, self.endings[block.status[index]]
        rows = []
        for point, (time, state) in enumerate(zip(self.times, block.counts[index], strict=True)):
            cells = (f",{_cell(x)}" if point < block.known[index] else "," for x in state)
            rows.append(f"{run}{time}{''.join(cells)}{ending}")
        return "".join(rows)


def _cell(value: int | float) -> str:
    """A count in full, or the shortest decimal for a variable. It is empty where undefined."""
    if isinstance(value, int):
        return exact_text(value)
    return "" if math.isnan(value) else repr(value).removesuffix(".0")


def _split(cells: NDArray[Any]) -> tuple[Integers, list[str], Integers]:
    """The whole numbers; the texts of any others; and for each cell its text's index, or −1."""
    if cells.dtype != float:
        return cells, [], np.zeros((0, 0, 0), np.int64)
    is_whole = (cells == np.rint(cells)) & (abs(cells) <= 2**53)
    labels = np.full(cells.shape, -1)
    others, labels[~is_whole] = np.unique(cells[~is_whole], return_inverse=True)
    return np.where(is_whole, cells, 0).astype(np.int64), list(map(_cell, others.tolist())), labels


def _joined(texts: list[str]) -> Texts:
    starts = np.cumsum([0, *map(len, texts)], dtype=np.uint64)
    return np.array(bytearray("".join(texts), "ascii"), np.uint8), starts


@inlined
def _copy(text: Bytes, end: Any, source: Bytes, start: Any, stop: Any) -> Any:
    while start < stop:
        text[end] = source[start]
        start, end = start + _ONE, end + _ONE
    return end


@inlined
def _write_number(text: Bytes, end: Any, number: int) -> Any:
    if number < 0:
        text[end] = MINUS
        end += _ONE
    rest, power = np.uint64(abs(number)), _TEN
    while power <= rest:  # This ends by 10¹⁹, which is above any int64 and fits a uint64.
        power, end = power * _TEN, end + _ONE
    place = end
    while rest >= _TEN:
        text[place] = ZERO + rest % _TEN
        rest, place = rest // _TEN, place - _ONE
    text[place] = ZERO + rest
    return end + _ONE


@cached
def _write_rows(
    text: Bytes,
    first_run: int,
    counts: Integers,
    labels: Integers,
    known: Integers,
    status: Bytes,
    times: Texts,
    endings: Texts,
    texts: Texts,
) -> Any:
    end = np.uint64(0)
    for index in range(len(counts)):
        run_start, run_end = end, _write_number(text, end, first_run + index)
        ending, ending_end = endings[1][status[index]], endings[1][status[index] + 1]
        for point in range(counts.shape[1]):
            end = _copy(text, end, text, run_start, run_end)
            end = _copy(text, end, times[0], times[1][point], times[1][point + 1])
            for species in range(counts.shape[2]):
                text[end] = COMMA
                end += _ONE
                if point >= known[index]:
                    continue
                label = labels[index, point, species] if len(labels) else -1
                if label >= 0:
                    end = _copy(text, end, texts[0], texts[1][label], texts[1][label + 1])
                else:
                    end = _write_number(text, end, counts[index, point, species])
            end = _copy(text, end, endings[0], ending, ending_end)
    return end
