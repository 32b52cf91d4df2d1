"""Many paths at once, each identical to the exact engine's. docs/ensemble.md has the method."""

from ssaref.fast.sampling import sample, sample_block

__all__ = ["sample", "sample_block"]
