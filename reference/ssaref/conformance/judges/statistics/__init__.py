"""Tests whose bounds on false alarms hold at any sample size. docs/statistics.md derives them."""
