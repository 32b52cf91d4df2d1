"""Many paths at once, each identical to the exact engine's. docs/ensemble.md has the method."""

from ssaref.fast.output.data_arrays import ensemble
from ssaref.fast.sampling import sample_block

__all__ = ["ensemble", "sample_block"]
