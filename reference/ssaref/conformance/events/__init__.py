"""Judging event logs."""
