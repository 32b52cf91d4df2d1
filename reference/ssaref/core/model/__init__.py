"""Propensity systems: species, channels, interventions and their formulas."""

from ssaref.core.model.assignments import Assignment, Intervention
from ssaref.core.model.system import Amounts, Channel, Model, Species, State, Values, mass_action

__all__ = [
    "Amounts",
    "Assignment",
    "Channel",
    "Intervention",
    "Model",
    "Species",
    "State",
    "Values",
    "mass_action",
]
