"""Rationals, and real numbers that are refined until a question about them is settled."""
