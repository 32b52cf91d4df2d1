"""Rationals, and real numbers that are computed as precisely as each question needs."""
