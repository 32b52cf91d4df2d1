"""The probes: the models of the suite. To add one, add it to a list in one of these modules."""

from ssaref.conformance.cases.probes.extremes import EXTREMES, SCALES
from ssaref.conformance.cases.probes.probe import Probe
from ssaref.conformance.cases.probes.procedure import BUDGETS, PROCEDURE
from ssaref.conformance.cases.probes.rate_laws import RATES

# From the simplest to the most extreme. Every effort runs them all.
PROBES: list[Probe] = [*PROCEDURE, *BUDGETS, *SCALES, *RATES, *EXTREMES]

__all__ = ["PROBES", "Probe"]
