"""The sources of draws: given (E, U), given (V, U), given (U1, U2), and seeded."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any, TypeVar

from ssaref.core.errors import InputError
from ssaref.core.exact.rationals import brief_text
from ssaref.core.exact.times import NegativeLog, Wait

Draw = tuple[Wait, Fraction]  # (E, U), for a step of the direct method
TrialDraw = tuple[Fraction, Fraction]  # (U1, U2), for a trial of the random-sequential method
Pair = TypeVar("Pair")

WORD = 2**64
GAMMA = 0x9E3779B97F4A7C15
MIX_MULTIPLIERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
DROPPED_WORDS = 12


def from_exponential(e: Fraction, u: Fraction) -> Draw:
    """A given (E, U). [implements RAND-1]"""
    if e < 0:
        raise InputError(f"E is {brief_text(e)}, but must be at least 0")
    return e, _uniform("U", u)


def from_uniform(v: Fraction, u: Fraction) -> Draw:
    """A given (V, U), where E = −ln V. [implements RAND-2, RAND-3]"""
    if not 0 < v <= 1:
        raise InputError(f"V is {brief_text(v)}, but must be above 0 and at most 1")
    return Fraction(0) if v == 1 else NegativeLog(v), _uniform("U", u)


def for_trial(u1: Fraction, u2: Fraction) -> TrialDraw:
    """A given (U1, U2). [implements SEQ-2]"""
    return _uniform("U1", u1), _uniform("U2", u2)


# For each method, the names that a pair of given draws may have, and the check of such a pair.
FORMS: dict[str, dict[tuple[str, str], Callable[[Fraction, Fraction], Any]]] = {
    "direct": {("E", "U"): from_exponential, ("V", "U"): from_uniform},
    "sequential": {("U1", "U2"): for_trial},
}


def _uniform(name: str, value: Fraction) -> Fraction:
    if not 0 <= value <= 1:
        raise InputError(f"{name} is {brief_text(value)}, but must be from 0 to 1")
    return value


def given(pairs: Iterable[Pair], source: str = "draws") -> Iterator[Pair]:
    """Each pair once, in order; asking for one more is an error. [implements RAND-4]"""
    count = 0
    for pair in pairs:
        count += 1
        yield pair
    raise InputError(f"{source}: too few draws: the run needs more than the {count} given")


def seeded(seed: int, run: int = 0) -> Iterator[Draw]:
    """The (−ln V, U) pairs of one run. [implements RAND-2, RAND-5]"""
    return ((NegativeLog(v), u) for v, u in seeded_pairs(seed, run))


def seeded_pairs(seed: int, run: int = 0) -> Iterator[TrialDraw]:
    """Successive uniforms in pairs, none of them 0 or 1. [implements RAND-3, RAND-5, SEQ-2]"""
    uniforms = map(_from_word, seeded_words(seed, run))
    return zip(uniforms, uniforms, strict=True)


def seeded_lots(seed: int, run: int = 0) -> Iterator[Fraction]:
    """Uniforms that break ties of priority, from a stream of their own. [implements INT-5]"""
    return map(_from_word, seeded_words(seed, run, offset=4))


def _from_word(word: int) -> Fraction:
    return Fraction(2 * (word >> 12) + 1, 2**53)


def seeded_words(seed: int, run: int, offset: int = 3) -> Iterator[int]:
    """The output of SFC64. Each (seed, run) starts it differently. [implements RAND-5, RAND-6]"""
    a, b = _mix(seed + GAMMA), _mix(run + 2 * GAMMA)
    c = _mix(a + b + offset * GAMMA)
    counter, mask = 1, WORD - 1
    while True:
        word = (a + b + counter) & mask
        a, b, c = b ^ (b >> 11), (c + (c << 3)) & mask, ((c << 24 | c >> 40) + word) & mask
        if counter > DROPPED_WORDS:
            yield word
        counter += 1


def _mix(z: int) -> int:
    """The SplitMix64 finaliser, which is one-to-one on 64-bit words."""
    z %= WORD
    z = (z ^ (z >> 30)) * MIX_MULTIPLIERS[0] % WORD
    z = (z ^ (z >> 27)) * MIX_MULTIPLIERS[1] % WORD
    return z ^ (z >> 31)
