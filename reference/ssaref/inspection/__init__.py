"""Inspecting a model: its reachable states and its edge cases."""

from ssaref.inspection.inspecting import inspect
from ssaref.inspection.records import Inspection

__all__ = ["Inspection", "inspect"]
