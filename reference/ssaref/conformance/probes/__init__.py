"""The models of the suite."""

from ssaref.conformance.probes.extremes import EXTREMES, SCALES
from ssaref.conformance.probes.probe import Probe
from ssaref.conformance.probes.procedure import BUDGETS, PROCEDURE
from ssaref.conformance.probes.rates import RATES

# From the plainest to the most exotic. Every effort runs them all.
PROBES: list[Probe] = [*PROCEDURE, *BUDGETS, *SCALES, *RATES, *EXTREMES]

__all__ = ["PROBES", "Probe"]
