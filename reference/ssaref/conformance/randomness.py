"""The kit's own random choices."""

import numpy as np

DEFAULT_SEED = 1
# An arbitrary number. Without it, a simulator that uses NumPy with the same seed as the kit would
# draw the same numbers, and the tests assume that the two are independent.
_SALT = 0x9C1F_52D7_E40B_36A8_71C5_0D93_BE62_48FA


def kit_generator(seed: int, *stream: int) -> np.random.Generator:
    """The generators of one seed are independent of each other, if their streams differ."""
    return np.random.default_rng(np.random.SeedSequence([_SALT, seed], spawn_key=stream))
