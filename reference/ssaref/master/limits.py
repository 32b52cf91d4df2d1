"""The limits on work and memory, and the refusals that they lead to. [implements CME-5]"""

from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from ssaref.core.errors import LimitError

# The unit of work is one multiply-add of a sparse product. Other operations are priced to match.
MAX_WORK = 10**11
CALL_WORK = 2_000  # One call into NumPy.
# The arrays of a step may take this much memory, and so may the result, and a table made from it.
MAX_BYTES = 10**9
MAX_COUNT = 2**62
BLOCK_BYTES = 2**24  # Where work can be done in blocks, each takes about this much memory.

_thread_pools = cache(ThreadpoolController)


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


def one_thread() -> Any:
    """Keep BLAS to one thread. Our products are short, so more threads only waste CPU time."""
    return _thread_pools().limit(limits=1, user_api="blas")
