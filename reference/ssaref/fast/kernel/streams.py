"""The seeded source of `ssaref.core.draws`, with one stream in each lane. [implements RAND-5]"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.analysis.domains.doubles import UNIT
from ssaref.core.draws import DROPPED_WORDS, GAMMA, MIX_MULTIPLIERS, WORD
from ssaref.fast.kernel.elementary import ONE_BITS
from ssaref.fast.kernel.jit import inlined
from ssaref.fast.kernel.packs import LANES, Pack, as_floats, load, opaque, set_cell, store

Stream = tuple[Any, Any, Any, Any]  # a, b, c and the counter.
Streams = NDArray[np.uint64]  # A row for each of those.
STREAM_ROWS = 4
V_WORDS, U_WORDS, WORD_ROWS = range(3)

# Numba would turn a mixture of signed and unsigned words into floats.
_GAMMAS = tuple(np.uint64(multiple * GAMMA % WORD) for multiple in (1, 2, 3))
_NINTH = np.uint64(pow(9, -1, WORD))
_MULTIPLIERS = tuple(map(np.uint64, MIX_MULTIPLIERS))


@inlined
def _mix(z: Any) -> Any:
    z = (z ^ (z >> np.uint64(30))) * _MULTIPLIERS[0]
    z = (z ^ (z >> np.uint64(27))) * _MULTIPLIERS[1]
    return z ^ (z >> np.uint64(31))


@inlined
def _rotated(word: Any) -> Any:
    return word << np.uint64(24) | word >> np.uint64(40)


@inlined
def _next_word(state: Stream) -> tuple[Any, Stream]:
    """A word and the state after it, for one stream or for a pack of them."""
    a, b, c, counter = state
    word = a + b + counter
    a, b = b ^ (b >> np.uint64(11)), c + (c << np.uint64(3))
    return word, (a, b, _rotated(c) + word, counter + np.uint64(1))


@inlined
def _earlier(state: Stream) -> Stream:
    """The state before the latest word. Each of the generator's operations can be undone."""
    b, c, counter = state[0], state[1] * _NINTH, state[3] - np.uint64(1)
    for shift in (11, 22, 44):
        b ^= b >> np.uint64(shift)
    return state[2] - _rotated(c) - b - counter, b, c, counter


@inlined
def set_stream(streams: Streams, lane: int, state: Stream) -> None:
    streams[0, lane], streams[1, lane], streams[2, lane], streams[3, lane] = state


@inlined
def start_stream(streams: Streams, lane: int, seed: np.uint64, run: np.uint64) -> None:
    a, b = _mix(seed + _GAMMAS[0]), _mix(run + _GAMMAS[1])
    state = a, b, _mix(a + b + _GAMMAS[2]), np.uint64(1)
    for _ in range(DROPPED_WORDS):
        state = _next_word(state)[1]
    set_stream(streams, lane, state)


@inlined
def _uniform(word: Pack) -> Pack:
    """(2m + 1)/2⁵³ for the top 52 bits m. It is a double, so the subtraction is exact."""
    return as_floats(word >> 12 | ONE_BITS) - (1 - UNIT)


@inlined
def next_pair(streams: Streams) -> tuple[Pack, Pack]:
    """V and U in every lane."""
    state = load(streams, 0), load(streams, 1), load(streams, 2), load(streams, 3)
    first, state = _next_word(state)
    second, state = _next_word(state)
    for row in range(STREAM_ROWS):
        store(streams, row, state[row])
    return _uniform(first), _uniform(second)


@inlined
def get_stream(streams: Streams, lane: int) -> Stream:
    return streams[0, lane], streams[1, lane], streams[2, lane], streams[3, lane]


@inlined
def give_back_pair(streams: Streams, lane: int) -> None:
    set_stream(streams, lane, _earlier(_earlier(get_stream(streams, lane))))


@inlined
def fill_words(state: Stream, words: Streams) -> Stream:
    """Put one stream's next LANES pairs of words into two rows. Return its state after them."""
    for step in range(LANES):
        # If LLVM sees that the counter is a loop variable, it makes the loop twice as long.
        first, state = _next_word((*state[:3], opaque(state[3])))
        second, state = _next_word(state)
        set_cell(words, V_WORDS, step, first)
        set_cell(words, U_WORDS, step, second)
    return state


@inlined
def pairs_in(words: Streams) -> tuple[Pack, Pack]:
    """The values of V and of U that `fill_words` left."""
    return _uniform(load(words, V_WORDS)), _uniform(load(words, U_WORDS))
