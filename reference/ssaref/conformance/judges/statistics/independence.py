"""Two tests of independence: autocorrelation at every lag, and runs that repeat."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from math import inf

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Flags, Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.statistics.evidence import Signal, at_most, count_evidence, strongest
from ssaref.conformance.symptoms import Symptom
from ssaref.core.draws import MIX_MULTIPLIERS

Fingerprints = NDArray[np.uint64]

# Only this many tosses or runs are kept, so that memory is bounded.
MOST_KEPT = 2**20

# Runs with random 32-bit seeds now and then coincide, so any run may repeat with this probability.
_LEAST_RUN_PROBABILITY = 2.0**-30


def lag_signal(tosses: Floats, describe: Callable[[int], Symptom], bias: float = 0.0) -> Signal:
    """Test, for every lag, that coin tosses so far apart agree half of the time.

    A toss is an observation reduced to high (1) or low (−1), or 0 if rounding hides which. `bias`
    bounds how unfair the coin may be. `describe` gives the symptom for a lag.
    """
    size = len(tosses)
    if size < 2:
        return Signal(-inf, 1, lambda: describe(0))
    # The FFT gives the autocorrelation at all lags at once. Only the most extreme is tested,
    # by an exact count, so single precision will do.
    length = 1 << (2 * size - 1).bit_length()
    spectrum = np.fft.rfft(tosses.astype(np.float32), length)
    products = np.fft.irfft(spectrum * spectrum.conj(), length)[1:size]
    lag = 1 + int(np.argmax(products**2 / np.arange(size - 1, 0, -1)))
    paired = tosses[lag:] * tosses[:-lag]
    pairs, unread = len(paired), float(np.sum(paired == 0))
    agree = float(np.sum(paired > 0)) + unread / 2
    evidence = count_evidence(agree, pairs / 2, pairs, pairs * bias, unread / 2)
    observed = f"{agree / pairs:.4f} of {pairs:,} pairs"
    # Tosses that all lean one way agree at every lag. That is a wrong law, and not dependence.
    precedence = -1 if 0 < 2 * agree / pairs - 1 < 2 * tosses.mean() ** 2 else 0
    return Signal(
        evidence, MOST_KEPT, lambda: replace(describe(lag), observed=observed), precedence
    )


def fingerprints(rows: Floats) -> Fingerprints:
    """A 64-bit hash of each row. Chance collisions are far rarer than the repeats allowed."""
    words = np.ascontiguousarray(rows + 0.0).view(np.uint64)  # Adding 0 turns −0.0 into 0.0.
    # The sum is mixed too, so that a sum of several rows' hashes is also a good hash.
    return mixed(mixed(words ^ _salts(words.shape[1])).sum(axis=1, dtype=np.uint64))


@lru_cache(maxsize=16)
def _salts(count: int) -> Fingerprints:
    return np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64)


def mixed(words: Fingerprints) -> Fingerprints:
    """Scramble each word, one to one."""
    for multiplier in MIX_MULTIPLIERS:
        words = (words ^ (words >> np.uint64(32))) * np.uint64(multiplier)
    return words ^ (words >> np.uint64(29))


def repeat_signal(
    hashes: Fingerprints, log_probabilities: Floats, has_moved: Flags, measure: str
) -> Signal:
    """Test that runs repeat no more often than the bounds on their probabilities allow.

    Runs in which nothing happened do not count as repeats: other tests explain those better.
    """
    is_new = np.zeros(len(hashes), dtype=bool)
    is_new[np.unique(hashes, return_index=True)[1]] = True
    bounds = np.maximum(np.exp(np.minimum(log_probabilities, 0)), _LEAST_RUN_PROBABILITY)
    most = float(np.minimum(np.cumsum(bounds * (is_new & has_moved))[:-1], 1).sum())
    repeats = int(np.sum(~is_new & has_moved))
    subject = f"the runs, of {len(hashes):,}, that repeat an earlier one"
    found = Symptom(causes.SHARED_RUNS, subject, f"at most {most:.3g} on average", measure=measure)
    signal = strongest(at_most(repeats, most), lambda _: found)
    # Many repeats upset every other test, so come first. A few may only be due to a wrong law.
    return replace(signal, precedence=1 if repeats > max(len(hashes) / 3, 10 * most) else -1)
