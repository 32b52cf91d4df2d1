"""Judging sampled states."""
