"""Putting a design through the kit."""

from functools import cache
from types import SimpleNamespace

import numpy as np

import ssaref
from tests.catalogue.simulator import Design, Simulator


def check(design, modes, **options):
    """The kit's report. The kit forks the simulator, which is far quicker than starting Python."""
    _load_kernels()
    simulator = Simulator(design)
    return ssaref.check([getattr(simulator, mode) for mode in modes], **options)


@cache
def _load_kernels():
    """Once, ahead of the forks."""
    birth = SimpleNamespace(reactants=[0], products=[1], propensity="1", constant=None)
    request = SimpleNamespace(species=["X"], initial=[0], channels=[birth]), np.arange(2.0), 1, 1
    Simulator(Design()).draw_samples(*request)
    Simulator(Design()).solve_rate_equations(*request)
