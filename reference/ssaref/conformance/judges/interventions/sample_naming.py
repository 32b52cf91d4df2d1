"""Naming what is wrong in samples, by the variant of the model whose runs look like them."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ssaref.array_types import Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.interventions.variants import (
    Variant,
    best_fit,
    in_words,
    variants_for_samples,
)
from ssaref.conformance.judges.samples.oracle import common_step, exact_time, tested_points
from ssaref.conformance.symptoms import Cause
from ssaref.core.errors import LimitError, SsarefError
from ssaref.core.model import Model
from ssaref.fast.blocks import Job, block_exactly

_MOST_RUNS, _FEWEST_RUNS = 150, 12
_MOST_EVENTS = 6000  # for each variant, since the exact engine runs them
_CLOSE = 4.5  # standard errors


class _Moments(NamedTuple):
    """Of each count at each time, and of its square."""

    means: Floats
    variances: Floats
    runs: int

    @staticmethod
    def of(samples: Floats, centre: Floats) -> "_Moments":
        powers = np.stack([samples - centre, (samples - centre) ** 2], axis=1)
        return _Moments(powers.mean(axis=0), powers.var(axis=0), len(samples))

    def distance(self, other: "_Moments") -> float:
        """The largest difference between two means, in standard errors."""
        spread = np.maximum(self.variances, other.variances) * (1 / self.runs + 1 / other.runs)
        return float((np.abs(self.means - other.means) / np.sqrt(spread + 1e-12)).max())


def name_samples(
    model: Model, times: Floats, samples: Floats, likely: Sequence[Cause]
) -> tuple[Cause, str]:
    """The cause of a variant that fits. `samples` is NaN where it shows nothing."""
    if fitting := _fitting(model, times, samples, likely):
        return fitting[0].cause, f"; the samples fit the model if {in_words(fitting)}"
    return causes.INTERVENED_LAW, ""


def _fitting(
    model: Model, times: Floats, samples: Floats, likely: Sequence[Cause]
) -> list[Variant]:
    shown = np.flatnonzero(~np.isnan(samples[0, -1]))
    if not len(shown):
        return []
    points = tested_points(len(times), len(shown))
    grid = [Fraction(0), *map(exact_time, times[points])]
    observed = samples[:, points][:, :, shown]
    centre = observed.mean(axis=0)
    moments = _Moments.of(observed, centre)

    def distance(other: Model) -> float:
        with suppress(SsarefError):  # A variant may be ill posed.
            runs = _exact_runs(other, grid)
            if len(runs) >= _FEWEST_RUNS:
                return moments.distance(_Moments.of(runs[:, 1:, shown], centre))
        return np.nan

    # So few runs can name only a fault that they show.
    if not (own := distance(model)) > _CLOSE:
        return []
    step = common_step(times)
    variants = variants_for_samples(model, exact_time(step) if step else None)
    return best_fit(variants, likely, lambda each: distance(each.model) < min(_CLOSE, own / 1.5))


class _EnoughError(Exception):
    pass


def _exact_runs(model: Model, grid: list[Fraction]) -> Floats:
    job, runs, events = Job(model, grid, 0), [], 0

    def watch(_: int, taken: int) -> None:
        nonlocal events
        if (events := events + taken) > _MOST_EVENTS:
            raise _EnoughError

    with suppress(_EnoughError):
        for run in range(_MOST_RUNS):
            counts = block_exactly(job, 2**62 + run, 1, watch).counts
            if counts.dtype == object:
                raise LimitError("a count passes 64 bits")
            runs.append(counts[0])
    return np.array(runs, np.float64)
