"""Judging a path against the exact engine on the same draws."""
