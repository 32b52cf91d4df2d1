"""The limits on work and memory, and the refusals that they lead to. [implements CME-5]"""

import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from ssaref.core.errors import LimitError

# Work is counted, never timed, so that a refusal is the same on every machine. The unit is about
# one multiply-add of a sparse product, and other operations are priced by their usual times.
MAX_WORK = 10**11
CALL_WORK = 2_000  # One call into NumPy.
# This much for the arrays of a step, and as much again for the result.
MAX_BYTES = 10**9
MAX_COUNT = 2**62


@dataclass
class Meter:
    """The work done on one job."""

    limit: float = MAX_WORK
    spent: float = 0.0

    def affords(self, work: float) -> bool:
        return self.spent + work <= self.limit

    def patient(self, work: float) -> bool:
        """Whether it is too soon to trust a forecast, as early rates may not last."""
        return self.spent + work < max(self.limit / 50, min(self.limit / 4, 5e8))


class TooLargeError(LimitError):
    """A refusal to which the solver adds the model's name and how far it got."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(reason)
        self.advice = advice


def require_memory(size: float, what: str) -> None:
    if size > MAX_BYTES:
        raise TooLargeError(
            f"the model is too large: {what} would take more than {MAX_BYTES / 1e9:g} GB of memory"
        )


def one_thread() -> AbstractContextManager[Any]:
    """Keep BLAS to one thread. Between our short products the others only spin."""
    limiter: AbstractContextManager[Any] = _thread_pools().limit(limits=1, user_api="blas")
    return limiter


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def rough(number: Fraction) -> float:
    """A positive number as a double for use in an estimate, however large it is."""
    return float(min(number, Fraction(sys.float_info.max)))
