"""The models of the suite."""

from ssaref.conformance.cases.probes.extremes import EXTREMES, SCALES
from ssaref.conformance.cases.probes.probe import Probe
from ssaref.conformance.cases.probes.procedure import BUDGETS, PROCEDURE
from ssaref.conformance.cases.probes.rate_laws import RATES

# From the plainest to the most exotic. Every effort runs them all.
PROBES: list[Probe] = [*PROCEDURE, *BUDGETS, *SCALES, *RATES, *EXTREMES]

__all__ = ["PROBES", "Probe"]
