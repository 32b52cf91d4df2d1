"""Coupled networks that are generated from the seed of a check. See docs/suite.md."""
