"""Whether sampled runs, and the steps of a run, are independent. [checks RAND-6, LAW-3]"""

import numpy as np
from numpy.typing import NDArray

from ssaref.analysis.structure import any_in_row
from ssaref.array_types import Flags, Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.samples.oracle import RunTraits
from ssaref.conformance.judges.statistics.evidence import Signal
from ssaref.conformance.judges.statistics.independence import (
    MOST_KEPT,
    Fingerprints,
    fingerprints,
    lag_signal,
    repeat_signal,
)
from ssaref.conformance.symptoms import Symptom

_MOVED = 'runs := [str(run) for run in reply["samples"] if run != run[:1] * len(run)]'
_REPEATS = f"len({_MOVED}) - len(set(runs))"


class SampleIndependence:
    """It keeps the oracles' first coin tosses, and a fingerprint of each of the first runs."""

    def __init__(self) -> None:
        self.toss_count, self.run_count, self.bias = 0, 0, 0.0
        self.tosses: list[NDArray[np.int8]] = []
        self.first_tosses: list[Floats] = []
        self.whole_runs: list[tuple[Fingerprints, Floats, Flags]] = []

    def add(self, samples: Floats, traits: RunTraits) -> None:
        """Runs that share a grid, with what an oracle has made of them."""
        tosses, self.bias, logs = traits
        self.add_tosses(tosses.ravel())
        if self.run_count < MOST_KEPT and tosses.size:
            self.first_tosses.append(tosses[:, 0].copy())
            has_moved = any_in_row((samples != samples[:, :1]).reshape(len(samples), -1))
            hashes = fingerprints(samples.reshape(len(samples), -1))
            self.whole_runs.append((hashes, logs, has_moved))
        self.run_count += len(samples)

    def add_tosses(self, tosses: Floats) -> None:
        if self.toss_count < MOST_KEPT:
            self.tosses.append(tosses.astype(np.int8))
        self.toss_count += len(tosses)

    def signals(self, runs: int) -> list[Signal]:
        """`runs` is how many the tosses came from."""
        if not self.toss_count:
            return []
        width = max(self.toss_count // runs, 1)

        def describe(lag: int) -> Symptom:
            runs_apart = round(lag / width)
            between = f"runs {runs_apart:,} apart" if runs_apart else "two changes in one run"
            cause = causes.SHARED_RUNS if runs_apart else causes.MEMORY
            return Symptom(cause, f"how often {between} are both low or both high", "0.5")

        everything = np.concatenate(self.tosses, dtype=np.float64)[:MOST_KEPT]
        if not self.whole_runs:
            return [lag_signal(everything, describe, self.bias)]
        firsts = np.concatenate(self.first_tosses)[:MOST_KEPT]
        hashes, logs, has_moved = map(np.concatenate, zip(*self.whole_runs, strict=True))
        return [
            lag_signal(everything, describe, self.bias),
            lag_signal(firsts, lambda lag: describe(lag * width), self.bias),
            repeat_signal(hashes, logs, has_moved, _REPEATS),
        ]

    def not_tested(self) -> list[str]:
        note = f"Independence, past the first {MOST_KEPT:,} observations."
        return [note] * (self.toss_count > MOST_KEPT)
