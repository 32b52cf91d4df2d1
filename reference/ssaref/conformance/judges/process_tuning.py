"""Two settings of the Python process, without which judging would cost twice as much."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from ssaref.master.limits import one_thread


@contextmanager
def tuned_for_judging() -> Iterator[None]:
    """Pause the cycle collector, and keep BLAS to one thread.

    A reply holds millions of small lists, which the collector would scan over and over. Our matrix
    products are too small to share out, so further threads would only wait busily.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        with one_thread():
            yield
    finally:
        if was_enabled:
            gc.enable()
