"""Two tests of independence: coin tosses at every lag, and runs that repeat."""

from collections.abc import Callable
from dataclasses import replace
from math import inf

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.statistics.evidence import (
    Signal,
    at_most,
    count_evidence,
    figure,
    strongest,
)
from ssaref.conformance.symptoms import Symptom
from ssaref.core.draws import MIX_MULTIPLIERS

Fingerprints = NDArray[np.uint64]

# Only this many tosses or runs are kept, so that memory is bounded.
MOST_KEPT = 2**20

# Runs seeded from random 32-bit numbers do now and then coincide. That much is allowed.
_LEAST_RUN_PROBABILITY = 2.0**-30


def lag_signal(
    tosses: Floats, describe: Callable[[int, float, float], Symptom], bias: float = 0.0
) -> Signal:
    """Whether fair coin tosses agree with those some fixed distance earlier, half of the time.

    A toss is 1 or −1, or 0 if it could not be read. `bias` bounds how unfair the coin may be.
    `describe` gets the lag, the number that agree and the number of pairs.
    """
    size = len(tosses)
    if size < 2:
        return Signal(-inf, 1, lambda: describe(0, 0, 0))
    length = 1 << (2 * size - 1).bit_length()
    spectrum = np.fft.rfft(tosses, length)
    products = np.fft.irfft(spectrum * spectrum.conj(), length)[1:size]
    lag = 1 + int(np.argmax(products**2 / np.arange(size - 1, 0, -1)))
    paired = tosses[lag:] * tosses[:-lag]
    pairs, unread = len(paired), float(np.sum(paired == 0))
    agree = float(np.sum(paired > 0)) + unread / 2
    evidence = count_evidence(agree, pairs / 2, pairs, pairs * bias, unread / 2)
    return Signal(evidence, MOST_KEPT, lambda: describe(lag, agree, pairs))


def fingerprints(rows: Floats) -> Fingerprints:
    """A 64-bit hash of each row. Chance collisions are far rarer than the repeats allowed."""
    words = np.ascontiguousarray(rows + 0.0).view(np.uint64)  # Adding 0 turns −0.0 into 0.0.
    salts = np.random.default_rng(0).integers(2**64, size=words.shape[1], dtype=np.uint64)
    # The sum is mixed too, so that hashes can in turn be added up without losing their rows.
    return _mixed(_mixed(words ^ salts).sum(axis=1, dtype=np.uint64))


def _mixed(words: Fingerprints) -> Fingerprints:
    for multiplier in MIX_MULTIPLIERS:
        words = (words ^ (words >> np.uint64(32))) * np.uint64(multiplier)
    return words ^ (words >> np.uint64(29))


def repeat_signal(
    prints: Fingerprints, log_probabilities: Floats, has_moved: NDArray[np.bool_], measure: str
) -> Signal:
    """Whether more runs repeat an earlier one than should, given bounds on their probabilities.

    Runs in which nothing happened are not counted as repeats: other tests explain those better.
    """
    is_new = np.zeros(len(prints), dtype=bool)
    is_new[np.unique(prints, return_index=True)[1]] = True
    bounds = np.maximum(np.exp(np.minimum(log_probabilities, 0)), _LEAST_RUN_PROBABILITY)
    most = float(np.minimum(np.cumsum(bounds * (is_new & has_moved))[:-1], 1).sum())

    def describe(_: int, observed: float, __: float) -> Symptom:
        subject = f"the runs, of {figure(len(prints))}, that repeat an earlier one"
        expected = f"at most {most:.3g} on average"
        return Symptom(causes.SHARED_RUNS, subject, expected, figure(observed), measure=measure)

    repeats = int(np.sum(~is_new & has_moved))
    signal = strongest(at_most(repeats, most), describe)
    # Wholesale repeats upset every other test. A few may only reflect a wrong law.
    return replace(signal, precedence=1 if repeats > max(len(prints) / 3, 10 * most) else -1)
