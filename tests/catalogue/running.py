"""Running `ssaref.check` on a design."""

from contextlib import nullcontext
from functools import cache
from types import SimpleNamespace

import numpy as np

import ssaref
from tests.catalogue import mistakes
from tests.catalogue.intervening import Intervening
from tests.catalogue.simulator import Design, Simulator
from tests.support import no_shrinking

# No request below the deep effort asks for this many, so only a path that never ends gets there.
MOST_EVENTS = 6 * 10**6
_HANG_SECONDS = 3


class MissedError(AssertionError):
    """The kit says that a faulty simulator conforms."""


def check(design, modes, shrinks=True, **options):
    """The kit's report. The kit forks the simulator, which is far quicker than starting Python."""
    if isinstance(design, Intervening):
        options["interventions"] = True
    else:
        load_kernels()
    simulator = design.build(MOST_EVENTS)
    if isinstance(design, Design) and design.on_absorption is mistakes.hang:
        options["timeout"] = _HANG_SECONDS
    with nullcontext() if shrinks else no_shrinking():
        return ssaref.check([getattr(simulator, mode) for mode in modes], **options)


@cache
def load_kernels():
    """Load the compiled code once, so that each fork need not."""
    birth = SimpleNamespace(reactants=[0], products=[1], propensity="1", constant=None)
    request = SimpleNamespace(species=["X"], initial=[0], channels=[birth]), np.arange(2.0), 1, 1
    Simulator(Design()).draw_samples(*request)
    Simulator(Design()).solve_rate_equations(*request)
