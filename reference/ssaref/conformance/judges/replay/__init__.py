"""Judging a path by running the exact engine on the same draws."""
