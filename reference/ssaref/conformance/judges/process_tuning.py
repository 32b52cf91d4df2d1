"""Two settings of the Python process, without which judging would cost twice as much."""

from collections.abc import Iterator
from contextlib import contextmanager

from ssaref.collector import collector_paused
from ssaref.master.limits import one_thread


@contextmanager
def tuned_for_judging() -> Iterator[None]:
    """Pause the cycle collector, and keep BLAS to one thread.

    A reply holds millions of small lists, which the collector would scan over and over. Our matrix
    products are too small to share out, so further threads would only wait busily.
    """
    with collector_paused(), one_thread():
        yield
