"""The seeded source, with one stream in each lane. It mirrors `ssaref.draws`. [RAND-5]"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.draws import DROPPED_WORDS, GAMMA, MIX_MULTIPLIERS, WORD
from ssaref.fast.elementary import ONE_BITS, UNIT
from ssaref.fast.packs import Pack, as_floats, inlined, load, store

Streams = NDArray[np.uint64]  # The rows are a, b, c and the counter.
STREAM_ROWS = 4

# Numba would turn a mixture of signed and unsigned words into floats.
_GAMMAS = tuple(np.uint64(multiple * GAMMA % WORD) for multiple in (1, 2, 3))
_MULTIPLIERS = tuple(map(np.uint64, MIX_MULTIPLIERS))


@inlined
def _mix(z: Any) -> Any:
    z = (z ^ (z >> np.uint64(30))) * _MULTIPLIERS[0]
    z = (z ^ (z >> np.uint64(27))) * _MULTIPLIERS[1]
    return z ^ (z >> np.uint64(31))


@inlined
def _next_word(a: Any, b: Any, c: Any, counter: Any) -> tuple[Any, Any, Any, Any, Any]:
    """A word and the state after it, for one stream or for a pack of them."""
    word = a + b + counter
    rotated = c << np.uint64(24) | c >> np.uint64(40)
    a, b = b ^ (b >> np.uint64(11)), c + (c << np.uint64(3))
    return word, a, b, rotated + word, counter + np.uint64(1)


@inlined
def start_stream(streams: Streams, lane: int, seed: np.uint64, run: np.uint64) -> None:
    a, b = _mix(seed + _GAMMAS[0]), _mix(run + _GAMMAS[1])
    c, counter = _mix(a + b + _GAMMAS[2]), np.uint64(1)
    for _ in range(DROPPED_WORDS):
        _, a, b, c, counter = _next_word(a, b, c, counter)
    streams[0, lane], streams[1, lane], streams[2, lane], streams[3, lane] = a, b, c, counter


@inlined
def _uniform(word: Pack) -> Pack:
    """(2m + 1)/2⁵³ for the top 52 bits m. It is a double, so the subtraction is exact."""
    return as_floats(word >> 12 | ONE_BITS) - (1 - UNIT)


@inlined
def next_pair(streams: Streams) -> tuple[Pack, Pack]:
    """V and U in every lane."""
    a, b, c, counter = load(streams, 0), load(streams, 1), load(streams, 2), load(streams, 3)
    first, a, b, c, counter = _next_word(a, b, c, counter)
    second, a, b, c, counter = _next_word(a, b, c, counter)
    store(streams, 0, a)
    store(streams, 1, b)
    store(streams, 2, c)
    store(streams, 3, counter)
    return _uniform(first), _uniform(second)
