"""The sources of draws."""

from fractions import Fraction as F
from itertools import islice

import numpy as np
import pytest

import ssaref
from ssaref.core import draws
from tests.support import build

ARRIVALS = build({"X": 0}, ("-> X", 2))
GAMMA = 0x9E3779B97F4A7C15


def split_mix(state):
    """One output of SplitMix64, in NumPy's wrapping arithmetic."""
    z = np.array([(state + GAMMA) % 2**64], np.uint64)
    z = (z ^ (z >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> 27)) * np.uint64(0x94D049BB133111EB)
    return int((z ^ (z >> 31))[0])


@pytest.mark.parametrize(("seed", "run"), [(0, 0), (1, 0), (0, 1), (42, 7), (2**64 - 1, 2**64 - 1)])
def test_the_seeded_source_is_numpys_sfc64(seed, run):
    """[RAND-5]"""
    assert split_mix(0) == 0xE220A8397B1DCDAF  # SplitMix64's well-known first output.
    a, b = split_mix(seed), split_mix(run + GAMMA)
    generator = np.random.SFC64()
    words = np.array([a, b, split_mix(a + b + 2 * GAMMA), 1], np.uint64)
    generator.state = generator.state | {"state": {"state": words}}
    uniforms = [F(2 * (int(word) >> 12) + 1, 2**53) for word in generator.random_raw(212)[12:]]
    pairs = islice(draws.seeded(seed, run), 100)
    assert [value for e, u in pairs for value in (e.v, u)] == uniforms


def test_the_default_run_is_the_first():
    assert next(draws.seeded(5)) == next(draws.seeded(5, 0))
    assert next(draws.seeded_pairs(5)) == next(draws.seeded_pairs(5, 0))
    assert next(draws.seeded_lots(5)) == next(draws.seeded_lots(5, 0))


def test_the_extreme_words_are_not_0_or_1(monkeypatch):
    """[RAND-3]"""
    monkeypatch.setattr(draws, "seeded_words", lambda seed, run: iter([0, 2**64 - 1]))
    assert next(draws.seeded_pairs(0)) == (F(1, 2**53), 1 - F(1, 2**53))


def test_nearby_streams_share_no_word():
    """[RAND-6]"""
    streams = [draws.seeded_words(seed, run) for seed in range(12) for run in range(12)]
    assert len({word for stream in streams for word in islice(stream, 100)}) == 144 * 100


def test_given_uniforms():
    """ln 2 = 0.69314718055994530941..., and V = 1 waits 0. [RAND-2] [RAND-3]"""
    path = ssaref.simulate(ARRIVALS, 1, draws={"V": [1, "1/4", 0.1], "U": [0, 0, 0]})
    assert [event.time.text() for event in path.events] == ["0", "0.69314718055994531"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([(-1, 0)], "draw 1: E is -1, but must be at least 0"),
        ([(9, 0), (1, 1.5)], "draw 2: U is 3/2, but must be from 0 to 1"),
        ([(1, "-1e-9")], "U is -1/1000000000"),
        ([(float("inf"), 0)], "E: 'inf' is not a number"),
        ([(1, float("nan"))], "U: 'nan' is not a number"),
        ({"V": [0], "U": [0]}, "V is 0, but must be above 0 and at most 1"),
        ({"V": [2], "U": [0]}, "V is 2"),
        ({"V": [1], "U": [2]}, ": U is 2"),
        ({"V": [1, 1], "U": [0]}, "draw 2: needs both V and U"),
        ({"V": [1]}, "need the columns E and U, or else V and U"),
        ({"E": [1], "V": [1], "U": [1]}, "need the columns"),
        ([1, 0], r"must be a pair \(E, U\)"),
        ([(1, 0, 0)], "must be a pair"),
        (3, "must be a file, pairs or named columns"),
    ],
)
def test_bad_draws_are_refused_even_if_spare(given, cause):
    """[RAND-1] [RAND-3]"""
    with pytest.raises(ssaref.InputError, match=cause):
        ssaref.trace(ARRIVALS, 1, draws=given)
