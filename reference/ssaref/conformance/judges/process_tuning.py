"""Two settings of the process that would otherwise double the cost of judging."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from ssaref.master.limits import one_thread


@contextmanager
def tuned_for_judging() -> Iterator[None]:
    """Pause the cycle collector, and keep BLAS to one thread.

    A reply is millions of small lists, which Python would scan over and over. Our matrix products
    are too thin to share, so further threads only spin.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        with one_thread():
            yield
    finally:
        if was_enabled:
            gc.enable()
