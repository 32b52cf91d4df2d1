"""Tests whose false-alarm bounds hold at every sample size. docs/statistics.md derives them."""
