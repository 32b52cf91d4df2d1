"""Starting a program many times, on all the cores that this process may use."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def in_parallel(call: Callable[[int], Any], numbers: Iterable[int]) -> list[Any]:
    """The results in order. The first exception cancels the calls that have not begun."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with ThreadPoolExecutor(cores) as pool:
        return list(pool.map(call, numbers))


def run_seed(seed: int, run: int) -> int:
    """A seed for each run, from 1 to 2^31 − 2. Different sums give different seeds.

    Simple generators begin alike from neighbouring seeds, so the sum is scrambled: this power
    permutes the numbers modulo the prime 2^31 − 1.
    """
    return pow((seed + run - 1) % (2**31 - 2) + 1, 65537, 2**31 - 1)
