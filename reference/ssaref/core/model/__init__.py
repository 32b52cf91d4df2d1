"""Propensity systems: species, channels and the formulas of their rates."""

from ssaref.core.model.system import Amounts, Channel, Model, Species, State, mass_action

__all__ = ["Amounts", "Channel", "Model", "Species", "State", "mass_action"]
