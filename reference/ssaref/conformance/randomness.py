"""The kit's own random choices."""

import numpy as np

DEFAULT_SEED = 1
# Arbitrary. Without it, the kit would draw the very numbers of a simulator seeded with 1.
_SALT = 0x9C1F_52D7_E40B_36A8_71C5_0D93_BE62_48FA


def kit_generator(seed: int, *purpose: int) -> np.random.Generator:
    """A generator that shares its numbers with no simulator, and with none for another purpose."""
    return np.random.default_rng(np.random.SeedSequence([_SALT, seed], spawn_key=purpose))
