"""Auditing a model: its reachable states and its edge cases."""
